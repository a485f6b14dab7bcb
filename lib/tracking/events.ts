/** What happened at a moment of a flight: changes of squawk, and ACAS advisories. Each station confirms them by itself. */
import { formatSquawk } from "../decode/report.ts";
import type { Advisory, ResolutionAdvisory, SquawkChange } from "../protocol/radio.ts";
import { formatTime, parseTime } from "../protocol/time.ts";
import type { Identity } from "./identity.ts";
import { newVote, ONE_SIGHTING_US, type Vote } from "./vote.ts";

const MAX_EVENTS = 64;
/** Reports of an advisory that are no further apart than this are of one encounter. */
const SAME_ADVISORY_US = 20e6;

interface HeardAdvisory {
  told: Omit<ResolutionAdvisory, "terminated">;
  firstUs: number;
  lastUs: number;
  /** When the advisory was last heard while it still applied. */
  activeUs: number;
}

/** One station's evidence. Plain data, saved as it is. */
export interface Events extends Pick<Identity, "squawk" | "squawkUs" | "squawks"> {
  vote: Vote;
  squawkChanges: [squawk: number, firstUs: number][];
  advisories: HeardAdvisory[];
}

export function newEvents(): Events {
  return { squawk: -1, squawkUs: 0, squawks: [], vote: newVote(), squawkChanges: [], advisories: [] };
}

/** Call this when `hearSquawk` has changed the station's squawk. */
export function noteSquawkChange({ squawk, squawkChanges, vote }: Events): void {
  if (squawkChanges.length < MAX_EVENTS) squawkChanges.push([squawk, vote.firstUs]);
}

/** An advisory needs two transmissions, so that one damaged frame makes no advisory, however often it is repeated. */
function isConfirmed({ firstUs, lastUs }: HeardAdvisory): boolean {
  return lastUs - firstUs >= ONE_SIGHTING_US;
}

/** An aircraft goes on reporting an advisory for some seconds after its end. Such a report confirms one, but begins none. */
export function noteAdvisory(
  events: Events,
  { terminated, ...told }: ResolutionAdvisory,
  timeUs: number,
): void {
  const isCurrent = ({ lastUs }: HeardAdvisory): boolean => Math.abs(timeUs - lastUs) <= SAME_ADVISORY_US;
  const advisories = events.advisories = events.advisories.filter((one) =>
    isConfirmed(one) || isCurrent(one)
  );
  const known = advisories.find((one) => isCurrent(one) && JSON.stringify(one.told) === JSON.stringify(told));
  if (known) {
    known.lastUs = Math.max(known.lastUs, timeUs);
    if (!terminated) known.activeUs = known.lastUs;
  } else if (!terminated && advisories.length < MAX_EVENTS) {
    advisories.push({ told, firstUs: timeUs, lastUs: timeUs, activeUs: timeUs });
  }
}

/** When a confirmed advisory was last heard to apply, or -Infinity. */
export function advisedUsOf({ advisories }: Events): number {
  return Math.max(...advisories.filter(isConfirmed).map(({ activeUs }) => activeUs));
}

function inTimeOrder<Event extends { timestamp: string }>(events: readonly Event[]): Event[] {
  return events.toSorted((a, b) => parseTime(a.timestamp) - parseTime(b.timestamp));
}

/** The changes that several stations or segments saw, as one list. */
export function joinSquawkChanges(changes: readonly SquawkChange[]): SquawkChange[] {
  return inTimeOrder(changes).filter(({ squawk }, at, sorted) => squawk !== sorted[at - 1]?.squawk);
}

/** The advisories that several stations or segments saw, as one list. Only some kinds of frame name the threat. */
export function joinAdvisories(advisories: readonly Advisory[]): Advisory[] {
  const joined: Advisory[] = [];
  for (const next of inTimeOrder(advisories)) {
    const same = joined.findLast(({ advisory, threat, last_heard }) =>
      advisory === next.advisory && (threat ?? next.threat) === (next.threat ?? threat) &&
      parseTime(next.timestamp) - parseTime(last_heard) <= SAME_ADVISORY_US
    );
    if (!same) joined.push({ ...next });
    else {
      const lastUs = Math.max(parseTime(same.last_heard), parseTime(next.last_heard));
      Object.assign(same, next, { timestamp: same.timestamp, last_heard: formatTime(lastUs) });
    }
  }
  return joined;
}

/** `identity` has the squawks that the flight as a whole has confirmed. */
export function squawkChangesOf(stations: readonly Events[], { squawks }: Identity): SquawkChange[] {
  return joinSquawkChanges(
    stations.flatMap(({ squawkChanges }) => squawkChanges)
      .filter(([squawk]) => squawks.some(([confirmed]) => confirmed === squawk))
      .map(([squawk, firstUs]) => ({ timestamp: formatTime(firstUs), squawk: formatSquawk(squawk) })),
  );
}

export function advisoriesOf(stations: readonly Events[]): Advisory[] {
  return joinAdvisories(
    stations.flatMap(({ advisories }) => advisories.filter(isConfirmed)).map((
      { told, firstUs, activeUs },
    ) => (
      { timestamp: formatTime(firstUs), last_heard: formatTime(activeUs), ...told }
    )),
  );
}

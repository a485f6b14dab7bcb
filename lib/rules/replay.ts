import { EMERGENCY_SQUAWKS, type FlightRecord, type FlightSummary, summaryOf } from "../protocol/flight.ts";
import { type Coordinates, SOURCE_TAGS } from "../protocol/frame.ts";
import { Source } from "../protocol/radio.ts";
import { formatTime, parseTime, US_PER_MS } from "../protocol/time.ts";
import type { Denials } from "../reference/asked.ts";
import { Changed } from "../tracking/observer.ts";
import { RuleEngine } from "./engine.ts";
import type { Firsts, RuleSubject } from "./facts.ts";
import type { Home } from "./home.ts";
import type { DryRunMatch } from "./replies.ts";
import type { RuleSet } from "./rule_set.ts";
import {
  DETAIL_FIELDS,
  ON_GROUND_FT,
  type PackedFlight,
  packFlight,
  POINT_FIELDS,
} from "../protocol/tracks.ts";
import { comparisonsIn, type Rule, usesCondition } from "./rule.ts";

type Replayed = { -readonly [Field in keyof RuleSubject]: RuleSubject[Field] };

/** What a record does not hold, and rules may ask about. */
export interface Circumstances extends Partial<Omit<Home, "station">> {
  /** What today's reference data says that the aircraft is not. Without it, the record's own silence counts as a no. */
  denials?: Denials;
  firsts?: Firsts;
  /** Where the station that first heard the flight stood. It wins over the station that rules run at. */
  heardAt?: Coordinates;
}

/** Is given the flight as the engine saw it when a rule matched. Returning true ends the replay. */
type OnMatch = (flight: Replayed, rule: Rule, engine: RuleEngine<Replayed>) => boolean;

/** A change of squawk, or a moment at which an advisory applied. */
type TimedChange = { timeUs: number } & ({ squawk: string | null } | { isAdvisory: true });

/** A transponder repeats an advisory about this often. A record has only the first and the last time. */
const ADVISORY_STEP_US = 1e6;

function advisoryEventsOf({ advisories = [] }: FlightSummary): TimedChange[] {
  return advisories.flatMap(({ timestamp, last_heard }) => {
    const [firstUs, lastUs] = [parseTime(timestamp), parseTime(last_heard)];
    const length = Math.max(1, Math.ceil((lastUs - firstUs) / ADVISORY_STEP_US));
    return Array.from({ length }, (_, step): TimedChange => (
      { timeUs: Math.min(lastUs, firstUs + (step + 1) * ADVISORY_STEP_US), isAdvisory: true }
    ));
  });
}

/** A record has the time of a declared emergency only where an emergency squawk went with it. */
function hasTimedEmergency({ squawk_changes = [] }: FlightSummary): boolean {
  return squawk_changes.some(({ squawk }) => EMERGENCY_SQUAWKS.includes(squawk));
}

/**
 * Feeds a flight's positions, velocities and `events` to an engine, in time order. True when `onMatch` has ended the
 * replay.
 */
function fly(
  { summary, positions, positionDetails, velocities }: PackedFlight,
  events: readonly TimedChange[],
  ruleSet: RuleSet,
  station: Coordinates | null,
  { denials, firsts = {}, heardAt, ...home }: Circumstances,
  onMatch: OnMatch,
): boolean {
  let isDone = false;
  const engine: RuleEngine<Replayed> = new RuleEngine<Replayed>({
    ...home,
    station: heardAt ?? station,
    nowMs: (flight) => Math.floor(flight.lastUs / US_PER_MS),
    firstsOf: () => firsts,
    onMatch(flight, rule): void {
      flight.matchedRules = [...flight.matchedRules, rule.identifier];
      isDone ||= onMatch(flight, rule, engine);
    },
  });
  engine.ruleSet = ruleSet;
  const flight = startOf(summary, ruleSet, denials);
  const take = (event: TimedChange): void => {
    if ("isAdvisory" in event) {
      flight.advisoryUs = event.timeUs;
      return;
    }
    flight.squawk = event.squawk;
    if (hasTimedEmergency(summary)) {
      flight.emergency = EMERGENCY_SQUAWKS.includes(event.squawk!) ? summary.emergency : null;
    }
  };
  let [position, velocity, event] = [0, 0, 0];
  if (events[0]?.timeUs <= flight.lastUs) take(events[event++]);
  engine.observe(flight, Changed.IDENTITY);
  while (!isDone) {
    const positionUs = position < positions.length ? positions[position] : Infinity;
    const velocityUs = velocity < velocities.length ? velocities[velocity] : Infinity;
    const timeUs = Math.min(positionUs, velocityUs, event < events.length ? events[event].timeUs : Infinity);
    if (timeUs === Infinity) break;
    flight.lastUs = timeUs;
    if (timeUs === positionUs) {
      const detail = position / POINT_FIELDS * DETAIL_FIELDS;
      flight.positionUs = timeUs;
      flight.latitude = positions[position + 1];
      flight.longitude = positions[position + 2];
      flight.onGround = positions[position + 3] === ON_GROUND_FT;
      flight.altitudeFt = flight.onGround ? NaN : positions[position + 3];
      flight.altitudeMslFt = positionDetails?.[detail] ?? NaN;
      flight.positionSource = positionDetails?.[detail + 1] || Source.ADSB;
      position += POINT_FIELDS;
      engine.observe(flight, Changed.POSITION);
    } else if (timeUs === velocityUs) {
      flight.velocityUs = timeUs;
      flight.speedKt = velocities[velocity + 1];
      flight.trackDeg = velocities[velocity + 2];
      flight.verticalFpm = velocities[velocity + 3];
      velocity += POINT_FIELDS;
      engine.observe(flight, Changed.VELOCITY);
    } else {
      take(events[event++]);
      engine.observe(flight, Changed.IDENTITY);
    }
  }
  flight.lastUs = parseTime(summary.last_message);
  if (!isDone) engine.observe(flight, 0);
  return isDone;
}

/** A record without `squawk_changes` does not say when each squawk was used, so each is tried along the whole track. */
export function replay(
  flight: PackedFlight,
  ruleSet: RuleSet,
  station: Coordinates | null,
  circumstances: Circumstances,
  onMatch: OnMatch,
): void {
  const { squawk_changes, squawks, squawk } = flight.summary;
  const timelines: TimedChange[][] = squawk_changes?.length
    ? [squawk_changes.map(({ timestamp, squawk }) => ({ timeUs: parseTime(timestamp), squawk }))]
    : [...new Set([...squawks, squawk])].map((squawk) => [{ timeUs: 0, squawk }]);
  const advisories = advisoryEventsOf(flight.summary);
  for (const timeline of timelines) {
    const events = [...timeline, ...advisories].sort((one, other) => one.timeUs - other.timeUs);
    if (fly(flight, events, ruleSet, station, circumstances, onMatch)) return;
  }
}

/** Whether the rule combines other conditions with a squawk or an emergency whose time the record does not have. */
function isUntimed(summary: FlightSummary, rule: Rule): boolean {
  const hasUntimedSquawks = !summary.squawk_changes?.length && summary.squawk !== null;
  const hasUntimedEmergency = summary.emergency !== null && !hasTimedEmergency(summary);
  return comparisonsIn(rule.conditions).length > 1 &&
    (hasUntimedSquawks && usesCondition(rule, "squawk", "emergency") ||
      hasUntimedEmergency && usesCondition(rule, "emergency"));
}

/** Replays an archived flight against a set of one rule, and describes the first match. */
export function firstMatch(
  record: FlightRecord,
  ruleSet: RuleSet,
  station: Coordinates | null,
  circumstances: Circumstances = {},
): DryRunMatch | null {
  let match: DryRunMatch | null = null;
  const orNull = (value: number): number | null => Number.isNaN(value) ? null : value;
  replay(packFlight(record), ruleSet, station, circumstances, (flight, rule, engine) => {
    const { closest } = engine.sightingOf(flight, rule);
    match = {
      flight: summaryOf(record),
      matched_at: formatTime(flight.lastUs),
      latitude: orNull(flight.latitude),
      longitude: orNull(flight.longitude),
      altitude: orNull(flight.altitudeFt),
      ...!flight.onGround && !Number.isNaN(flight.altitudeMslFt) && { altitude_msl: flight.altitudeMslFt },
      ...closest && { closest },
      ...isUntimed(record, rule) && { is_untimed: true },
    };
    return true;
  });
  return match;
}

/** The rules that a finished flight matches, in the order in which it would have matched them. */
export function rulesMatchedBy(flight: PackedFlight, ruleSet: RuleSet, { station, ...home }: Home): Rule[] {
  const matched = new Set<Rule>();
  if (ruleSet.rules.length > 0) {
    replay(flight, ruleSet, station, home, (_, rule) => {
      matched.add(rule);
      return matched.size === ruleSet.rules.length;
    });
  }
  return [...matched];
}

function startOf(record: FlightSummary, ruleSet: RuleSet, denials?: Denials): Replayed {
  const { aircraft } = record;
  return {
    icaoHex: aircraft.icao_hex,
    lastUs: parseTime(record.first_message),
    sourceMask: record.receiver_sources.reduce((mask, tag) => mask | 1 << SOURCE_TAGS.indexOf(tag), 0),
    ident: record.ident,
    squawk: null,
    emergency: hasTimedEmergency(record) ? null : record.emergency,
    latitude: NaN,
    longitude: NaN,
    altitudeFt: NaN,
    onGround: false,
    speedKt: NaN,
    trackDeg: NaN,
    verticalFpm: NaN,
    positionUs: NaN,
    altitudeMslFt: NaN,
    positionSource: NaN,
    velocityUs: NaN,
    advisoryUs: NaN,
    stationLatitude: NaN,
    stationLongitude: NaN,
    matchedRules: record.matched_rules.filter((identifier) => !ruleSet.byIdentifier.has(identifier)),
    // A record leaves out `military: false` and an empty list.
    aircraft: {
      ...denials ?? { watchlists: [], military: aircraft.data_sources?.length ? false : undefined },
      ...aircraft,
    },
    operator: record.operator,
    ruleCache: null,
  };
}

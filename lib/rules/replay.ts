import { type FlightRecord, type FlightSummary, summaryOf } from "../protocol/flight.ts";
import { type Coordinates, SOURCE_TAGS } from "../protocol/frame.ts";
import { formatTime, parseTime, US_PER_MS } from "../protocol/time.ts";
import { Changed } from "../tracking/observer.ts";
import { RuleEngine } from "./engine.ts";
import type { RuleSubject } from "./facts.ts";
import type { DryRunMatch } from "./replies.ts";
import type { RuleSet } from "./rule_set.ts";
import { ON_GROUND_FT, type PackedFlight, packFlight, POINT_FIELDS } from "../protocol/tracks.ts";
import { type Rule } from "./rule.ts";

type Replayed = { -readonly [Field in keyof RuleSubject]: RuleSubject[Field] };

/** The flight as the engine saw it when a rule matched. True ends the flight there. */
type OnMatch = (flight: Replayed, rule: Rule) => boolean;

/** `squawks` are in time order. */
function fly(
  { summary, positions, velocities }: PackedFlight,
  squawks: readonly (readonly [timeUs: number, squawk: string | null])[],
  ruleSet: RuleSet,
  station: Coordinates | null,
  onMatch: OnMatch,
): boolean {
  let isDone = false;
  const engine = new RuleEngine<Replayed>({
    station,
    nowMs: (flight) => Math.floor(flight.lastUs / US_PER_MS),
    onMatch(flight, rule): void {
      flight.matchedRules = [...flight.matchedRules, rule.identifier];
      isDone ||= onMatch(flight, rule);
    },
  });
  engine.ruleSet = ruleSet;
  const flight = startOf(summary, ruleSet);
  let [position, velocity, squawk] = [0, 0, 0];
  if (squawks[0]?.[0] <= flight.lastUs) flight.squawk = squawks[squawk++][1];
  engine.observe(flight, Changed.IDENTITY);
  while (!isDone) {
    const positionUs = positions[position] ?? Infinity;
    const velocityUs = velocities[velocity] ?? Infinity;
    const timeUs = Math.min(positionUs, velocityUs, squawks[squawk]?.[0] ?? Infinity);
    if (timeUs === Infinity) break;
    flight.lastUs = timeUs;
    if (timeUs === positionUs) {
      flight.latitude = positions[position + 1];
      flight.longitude = positions[position + 2];
      flight.onGround = positions[position + 3] === ON_GROUND_FT;
      flight.altitudeFt = flight.onGround ? NaN : positions[position + 3];
      position += POINT_FIELDS;
    } else if (timeUs === velocityUs) {
      flight.speedKt = velocities[velocity + 1];
      flight.trackDeg = velocities[velocity + 2];
      flight.verticalFpm = velocities[velocity + 3];
      velocity += POINT_FIELDS;
    } else {
      flight.squawk = squawks[squawk++][1];
      engine.observe(flight, Changed.IDENTITY);
      continue;
    }
    engine.observe(flight, Changed.POSITION | Changed.VELOCITY);
  }
  flight.lastUs = parseTime(summary.last_message);
  if (!isDone) engine.observe(flight, 0);
  return isDone;
}

/** A record without `squawk_changes` does not say when each squawk was used, so each is tried along the whole track. */
function replay(flight: PackedFlight, ruleSet: RuleSet, station: Coordinates | null, onMatch: OnMatch): void {
  const { squawk_changes, squawks, squawk } = flight.summary;
  const timelines = squawk_changes?.length
    ? [squawk_changes.map(({ timestamp, squawk }) => [parseTime(timestamp), squawk] as const)]
    : [...new Set([...squawks, squawk])].map((squawk) => [[-Infinity, squawk] as const]);
  for (const timeline of timelines) if (fly(flight, timeline, ruleSet, station, onMatch)) return;
}

/** Flies an archived flight past a set of one rule. */
export function firstMatch(
  record: FlightRecord,
  ruleSet: RuleSet,
  station: Coordinates | null,
): DryRunMatch | null {
  let match: DryRunMatch | null = null;
  const orNull = (value: number): number | null => Number.isNaN(value) ? null : value;
  replay(packFlight(record), ruleSet, station, (flight) => {
    match = {
      flight: summaryOf(record),
      matched_at: formatTime(flight.lastUs),
      latitude: orNull(flight.latitude),
      longitude: orNull(flight.longitude),
      altitude: orNull(flight.altitudeFt),
    };
    return true;
  });
  return match;
}

/** The rules that a finished flight matches, in the order in which it would have matched them. */
export function rulesMatchedBy(flight: PackedFlight, ruleSet: RuleSet, station: Coordinates | null): Rule[] {
  const matched = new Set<Rule>();
  if (ruleSet.rules.length > 0) {
    replay(flight, ruleSet, station, (_, rule) => matched.add(rule).size === ruleSet.rules.length);
  }
  return [...matched];
}

function startOf(record: FlightSummary, ruleSet: RuleSet): Replayed {
  const { aircraft } = record;
  return {
    icaoHex: aircraft.icao_hex,
    lastUs: parseTime(record.first_message),
    sourceMask: record.receiver_sources.reduce((mask, tag) => mask | 1 << SOURCE_TAGS.indexOf(tag), 0),
    ident: record.ident,
    squawk: null,
    emergency: record.emergency,
    latitude: NaN,
    longitude: NaN,
    altitudeFt: NaN,
    onGround: false,
    speedKt: NaN,
    trackDeg: NaN,
    verticalFpm: NaN,
    stationLatitude: NaN,
    stationLongitude: NaN,
    matchedRules: record.matched_rules.filter((identifier) => !ruleSet.byIdentifier.has(identifier)),
    // A record leaves out `military: false` and an empty list.
    aircraft: { watchlists: [], ...(aircraft.data_sources?.length ? { military: false } : {}), ...aircraft },
    operator: record.operator,
    ruleCache: null,
  };
}

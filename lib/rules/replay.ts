import type { FlightRecord } from "../protocol/flight.ts";
import { summaryOf } from "../protocol/flight.ts";
import { type Coordinates, SOURCE_TAGS } from "../protocol/frame.ts";
import { formatTime, parseTime, US_PER_MS } from "../protocol/time.ts";
import { Changed } from "../tracking/observer.ts";
import { RuleEngine } from "./engine.ts";
import type { RuleSubject } from "./facts.ts";
import type { DryRunMatch } from "./replies.ts";
import type { RuleSet } from "./rule_set.ts";

type Replayed = { -readonly [Field in keyof RuleSubject]: RuleSubject[Field] };

/**
 * Flies an archived flight past a set of one rule. A record does not say when each squawk was used,
 * so each is tried along the whole track.
 */
export function firstMatch(
  record: FlightRecord,
  ruleSet: RuleSet,
  station: Coordinates | null,
): DryRunMatch | null {
  let match: DryRunMatch | null = null;
  const orNull = (value: number): number | null => Number.isNaN(value) ? null : value;
  const engine = new RuleEngine<Replayed>({
    station,
    nowMs: (flight) => Math.floor(flight.lastUs / US_PER_MS),
    onMatch(flight): void {
      match = {
        flight: summaryOf(record),
        matched_at: formatTime(flight.lastUs),
        latitude: orNull(flight.latitude),
        longitude: orNull(flight.longitude),
        altitude: orNull(flight.altitudeFt),
      };
    },
  });
  engine.ruleSet = ruleSet;

  const steps = [...record.positions, ...record.velocities]
    .map((entry) => ({ timeUs: parseTime(entry.timestamp), entry })).sort((one, other) =>
      one.timeUs - other.timeUs
    );
  const squawks = new Set([...record.squawks, record.squawk]);
  for (const squawk of squawks) {
    const flight = startOf(record, squawk, ruleSet);
    engine.observe(flight, Changed.IDENTITY);
    for (const { timeUs, entry } of steps) {
      if (match) return match;
      flight.lastUs = timeUs;
      if ("latitude" in entry) {
        flight.latitude = entry.latitude;
        flight.longitude = entry.longitude;
        flight.altitudeFt = entry.altitude ?? NaN;
        flight.onGround = entry.on_ground === true;
      } else {
        flight.speedKt = entry.velocity ?? NaN;
        flight.trackDeg = entry.heading ?? NaN;
        flight.verticalFpm = entry.vertical_speed ?? NaN;
      }
      engine.observe(flight, Changed.POSITION | Changed.VELOCITY);
    }
    flight.lastUs = parseTime(record.last_message);
    if (!match) engine.observe(flight, 0);
    if (match) break;
  }
  return match;
}

function startOf(record: FlightRecord, squawk: string | null, ruleSet: RuleSet): Replayed {
  const { aircraft } = record;
  return {
    icaoHex: aircraft.icao_hex,
    lastUs: parseTime(record.first_message),
    sourceMask: record.receiver_sources.reduce((mask, tag) => mask | 1 << SOURCE_TAGS.indexOf(tag), 0),
    ident: record.ident,
    squawk,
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

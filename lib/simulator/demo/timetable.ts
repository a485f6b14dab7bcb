/**
 * Every flight of the demo, past and to come. Invariant: a flight follows from the station and the time alone. So the
 * history, the live sky and a later start all agree on that flight.
 */
import { US_PER_HOUR, US_PER_MINUTE, US_PER_MS, US_PER_SECOND } from "../../protocol/time.ts";
import { type FlightKind, isLightAircraft } from "../airspace.ts";
import type { Identity } from "../identity.ts";
import type { Waypoint } from "../path.ts";
import { Random } from "../random.ts";
import type { PlannedFlight, TrafficOptions } from "../traffic.ts";
import { TrueFlight } from "../truth.ts";
import { type Airframe, type Lane, LANES, TYPES } from "./lanes.ts";
import type { Region } from "./region.ts";

/** A lane's flights are drawn for one shift at a time, so that any moment can be reached without those before it. */
const SHIFT_US = 8 * US_PER_HOUR;
/** Longer than the silence that ends a flight, since one airframe may end a shift and begin the next. */
const REST_US = 6 * US_PER_MINUTE;
const LONGEST_US = 2 * US_PER_HOUR;
const SHARES = { goAround: 0.02, emergency: 0.002, advisory: 0.004 };

/** The lanes change shifts at different times, so the sky is never empty. */
function shiftStartUs({ number }: Lane, shift: number): number {
  return shift * SHIFT_US - number * 14 * US_PER_MINUTE;
}

function shiftAt(lane: Lane, timeUs: number): number {
  return Math.floor((timeUs - shiftStartUs(lane, 0)) / SHIFT_US);
}

export class Timetable {
  constructor(readonly region: Region) {}

  /** For a `Traffic` that sends the frames of these flights. */
  trafficOptions(): TrafficOptions {
    // A shift's paths take megabytes, so only each lane's next flight is kept, and the shift is drawn again after it.
    const coming = LANES.map(() => ({ untilUs: -Infinity, next: undefined as PlannedFlight | undefined }));
    return {
      aircraft: LANES.length,
      centre: this.region.centre,
      flightIn: (number, timeUs) => {
        if (timeUs >= coming[number].untilUs) {
          const lane = LANES[number];
          const shift = shiftAt(lane, timeUs);
          const next = this.#flightsOf(lane, shift).find(({ endUs }) => timeUs < endUs);
          coming[number] = { untilUs: next?.endUs ?? shiftStartUs(lane, shift + 1), next };
        }
        const { next } = coming[number];
        return next && next.flight.pathStartUs <= timeUs ? next : null;
      },
    };
  }

  /**
   * The flights that both begin and end within the span, in groups, with the latest shifts first. `onDrawn` is called
   * with every flight of those shifts, and so also with the flights that cross the span's ends.
   */
  *flightsWithin(
    fromUs: number,
    toUs: number,
    onDrawn?: (flight: PlannedFlight) => void,
  ): Generator<PlannedFlight[]> {
    for (let shift = shiftAt(LANES.at(-1)!, toUs); shift >= shiftAt(LANES[0], fromUs); shift--) {
      for (const lane of LANES) {
        if (shift > shiftAt(lane, toUs) || shift < shiftAt(lane, fromUs)) continue;
        const flights = this.#flightsOf(lane, shift);
        if (onDrawn) flights.forEach(onDrawn);
        yield flights.filter(({ flight, endUs }) => flight.pathStartUs >= fromUs && endUs <= toUs);
      }
    }
  }

  #flightsOf(lane: Lane, shift: number): PlannedFlight[] {
    const { centre, weather } = this.region;
    const random = new Random(Math.imul(shift * LANES.length + lane.number, 0x9e3779b1));
    const airspace = this.region.airspace(random);
    const closeUs = shiftStartUs(lane, shift + 1) - REST_US;
    const flights: PlannedFlight[] = [];
    for (let beginUs = shiftStartUs(lane, shift); beginUs < closeUs;) {
      if (lane.isByDayOnly && !random.chance(this.#demandAt(beginUs))) {
        beginUs += 30 * US_PER_MINUTE;
        continue;
      }
      const usual = random.pick(lane.kinds);
      const kind = usual === "arrival" && random.chance(SHARES.goAround) ? "go_around" : usual;
      const path = airspace.plan(kind);
      const lengthUs = Math.min(LONGEST_US, Math.floor(path.at(-1)!.seconds) * US_PER_SECOND);
      // A patrol is lost in mid-air in any case, and so may be cut short.
      const endUs = kind === "patrol" ? Math.min(beginUs + lengthUs, closeUs) : beginUs + lengthUs;
      if (endUs > closeUs) break;
      // Even and odd airframes take turns, so that none begins a flight just as its last one ends.
      const pair = Math.floor(random.fraction() ** 3 * lane.airframes.length / 2);
      const identity = this.#identityOf(
        lane,
        lane.airframes[pair * 2 + flights.length % 2],
        kind,
        path,
        random,
      );
      const flight = new TrueFlight(identity, kind, path, beginUs, centre, weather);
      flight.hasAdsb = !lane.isMlat;
      const halfwayUs = (beginUs + endUs) / 2;
      if (random.chance(SHARES.emergency)) flight.emergencyUs = halfwayUs;
      if (lane.airline && random.chance(SHARES.advisory)) {
        const advisory = random.pick(["climb", "descend"] as const);
        flight.advisory = { advisory, beginUs: halfwayUs, endUs: halfwayUs + 20 * US_PER_SECOND };
      }
      flights.push({ flight, endUs });
      beginUs = endUs + random.integer(5_000, 40_000) * US_PER_MS;
    }
    return flights;
  }

  /** The chance that a lane which flies only by day has a flight, by the sun's time at the station. */
  #demandAt(timeUs: number): number {
    const hour = (timeUs / US_PER_HOUR + this.region.centre.longitude / 15) % 24;
    if (hour < 6 || hour >= 22) return 0;
    return hour >= 11 && hour < 16 ? 0.5 : 0.95;
  }

  #identityOf(lane: Lane, airframe: Airframe, kind: FlightKind, path: Waypoint[], random: Random): Identity {
    const { region } = this;
    let callsign = airframe.registration.replace("-", "");
    if (lane.tactical) callsign = `${lane.tactical}${random.integer(11, 49)}`;
    if (lane.airline) callsign = region.callsignOf(lane, region.stopAt(path[0]), region.stopAt(path.at(-1)!));
    return {
      address: airframe.address,
      callsign,
      squawk: isLightAircraft(kind) ? "7000" : random.integer(0o2001, 0o6777).toString(8),
      category: TYPES[airframe.type][2],
      gillham: false,
    };
  }
}

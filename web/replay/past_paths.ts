/** Where every aircraft was at any moment, worked out from the flights' paths. Pure. */
import { isEmergency, TRAIL_SECONDS } from "../../lib/protocol/console.ts";
import { indexAt } from "../../lib/protocol/held.ts";
import { LONGEST_LEG_MS, type PathPoint, type SkyFlight } from "../../lib/protocol/history.ts";
import { bearingDeg, distanceNm, METRES_PER_NM, wrapDeg } from "../../lib/protocol/sphere.ts";
import { MS_PER_MINUTE, US_PER_MS } from "../../lib/protocol/time.ts";
import { unwrapped, worldX, worldY } from "../map/geometry.ts";
import { type Altitude, type Mark, type Plane, shownAltitudeAt, traitsOf } from "../map/plane.ts";
import type { TrackPoint } from "../map/trails.ts";

const TRAIL_MS = TRAIL_SECONDS * 1000;
/** An aircraft stays on the map for this long after its path stops, so that a lone position can be seen too. */
const LINGER_MS = 10_000;
/** A shorter leg, such as a parked aircraft's, does not show which way the aircraft points. */
const LEAST_LEG_M = 10;
/** Aircraft report altitudes in these steps, so a finer figure between two reports would be made up. */
const ALTITUDE_STEP_FT = 25;

/** A point of a path, with the leg that leads to it. */
interface Waypoint extends TrackPoint {
  timeMs: number;
  /** The same time, as `indexAt` takes it. */
  fromUs: number;
  position: PathPoint;
  flight: SkyFlight;
  trackDegrees: number | null;
}

/** `positions` are in the order of time. */
function waypointsOf(positions: Pick<Waypoint, "timeMs" | "position" | "flight">[]): Waypoint[] {
  const points: Waypoint[] = [];
  let longitude = positions[0].position.longitude;
  for (const point of positions) {
    const { timeMs, position } = point;
    const last = points.at(-1);
    // A point on the border of two loaded spans of time comes with both spans.
    if (last?.timeMs === timeMs) continue;
    const isJoined = last !== undefined && timeMs - last.timeMs <= LONGEST_LEG_MS;
    const hasMoved = isJoined && distanceNm(last.position, position) * METRES_PER_NM >= LEAST_LEG_M;
    longitude = unwrapped(position.longitude, longitude);
    points.push({
      ...point,
      fromUs: timeMs * US_PER_MS,
      x: worldX(longitude),
      y: worldY(position.latitude),
      altitude: shownAltitudeAt(position),
      leg: isJoined ? undefined : "unheard",
      trackDegrees: hasMoved
        ? (bearingDeg(last.position, position) + 360) % 360
        : isJoined
        ? last.trackDegrees
        : null,
    });
  }
  return points;
}

function squawkAt({ squawk, squawk_changes: changes }: SkyFlight, timeMs: number): string | null {
  if (!changes?.length) return squawk;
  return changes.findLast(({ timestamp }) => Date.parse(timestamp) <= timeMs)?.squawk ?? null;
}

function markOf({ matched_rules, aircraft }: SkyFlight, squawk: string | null): Mark {
  if (isEmergency({ squawk })) return "emergency";
  return matched_rules.length > 0 ? "rule" : aircraft.military ? "military" : null;
}

function planeAt(points: Waypoint[], timeMs: number): Plane | null {
  const index = indexAt(points, timeMs * US_PER_MS);
  const from = points[index];
  const to = points[index + 1]?.leg === undefined ? points[index + 1] ?? from : from;
  if (!from || (to === from && timeMs - from.timeMs > LINGER_MS)) return null;
  const legMs = to.timeMs - from.timeMs;
  const share = legMs && (timeMs - from.timeMs) / legMs;
  const between = <Other extends Altitude>(one: number | Other, other?: Altitude): number | Other =>
    typeof one === "number" && typeof other === "number" ? one + (other - one) * share : one;
  const [start, end] = [from.position, to.position];
  const altitude = start.on_ground ? "ground" : between(start.altitude, end.altitude);
  // A climb is measured between two heights of one kind.
  const kind = start.altitude === null || end.altitude === null ? "altitude_msl" : "altitude";
  const climbFt = start.on_ground || end.on_ground ? NaN : (end[kind] ?? NaN) - (start[kind] ?? NaN);
  const { flight } = from;
  const { icao_hex: hex, registration } = flight.aircraft;
  const squawk = squawkAt(flight, timeMs);
  const heardAtSeconds = (legMs > 0 ? timeMs : from.timeMs) / 1000;
  return {
    hex,
    name: flight.ident ?? registration ?? hex,
    latitude: between<never>(start.latitude, end.latitude),
    longitude: wrapDeg(between<never>(start.longitude, unwrapped(end.longitude, start.longitude))),
    altitude: typeof altitude === "number"
      ? Math.round(altitude / ALTITUDE_STEP_FT) * ALTITUDE_STEP_FT
      : altitude,
    speedKt: end.velocity,
    trackDegrees: to.trackDegrees,
    verticalFtPerMinute: legMs > 0 && !Number.isNaN(climbFt) ? climbFt * MS_PER_MINUTE / legMs : null,
    ...traitsOf(flight),
    squawk,
    mark: markOf(flight, squawk),
    stations: flight.receivers,
    heardAtSeconds,
    positionAtSeconds: heardAtSeconds,
    source: start.source ?? "adsb",
    altitudeMslFt: between(start.altitude_msl ?? null, end.altitude_msl),
  };
}

export class PastPaths {
  /** The paths by ICAO address, because a flight in progress gets another identifier when it is archived. */
  readonly #paths = new Map<string, Waypoint[]>();

  /** A flight may come several times, with a part of its path each time. */
  constructor(flights: readonly SkyFlight[]) {
    for (const [hex, ofAircraft] of Map.groupBy(flights, (flight) => flight.aircraft.icao_hex)) {
      const positions = ofAircraft.flatMap((flight) =>
        flight.positions.map((position) => ({ timeMs: Date.parse(position.timestamp), position, flight }))
      );
      this.#paths.set(hex, waypointsOf(positions.sort((one, other) => one.timeMs - other.timeMs)));
    }
  }

  planesAt(timeMs: number): Plane[] {
    return [...this.#paths.values()].map((points) => planeAt(points, timeMs)).filter((plane) =>
      plane !== null
    );
  }

  flightAt(hex: string, timeMs: number): SkyFlight | null {
    const points = this.#paths.get(hex) ?? [];
    return points[Math.max(0, indexAt(points, timeMs * US_PER_MS))]?.flight ?? null;
  }

  /** The last minutes of an aircraft's path, back to its latest gap at most. */
  trailAt(hex: string, timeMs: number): TrackPoint[] {
    const points = this.#paths.get(hex) ?? [];
    const last = indexAt(points, timeMs * US_PER_MS);
    const startMs = timeMs - TRAIL_MS;
    let first = last;
    while (first > 0 && !points[first].leg && points[first].timeMs > startMs) first--;
    const trail = points.slice(Math.max(0, first), last + 1).map(({ x, y, altitude }) => ({
      x,
      y,
      altitude,
    }));
    // The trail's oldest point is interpolated, so that the trail's end moves as smoothly as the aircraft does.
    if (first < last && points[first].timeMs < startMs) {
      const share = (startMs - points[first].timeMs) / (points[first + 1].timeMs - points[first].timeMs);
      for (const axis of ["x", "y"] as const) trail[0][axis] += (trail[1][axis] - trail[0][axis]) * share;
    }
    return trail;
  }
}

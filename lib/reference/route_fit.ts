/** Route lists are often out of date, so a route counts only when the track fits one of its legs. */
import type { Coordinates } from "../protocol/frame.ts";
import { distanceNm, EARTH_RADIUS_NM, RADIANS, travel } from "../protocol/sphere.ts";

const MIN_CORRIDOR_NM = 150;
const CORRIDOR_SHARE = 0.3;
const OVERSHOOT_NM = 50;
/** Closer to an airport, aircraft fly in every direction. */
const TERMINAL_NM = 60;
const NEAR_NM = 25;
const ON_AIRPORT_NM = 10;
const LOW_FT = 10_000;
/** A shorter track shows no direction. */
const MIN_DISPLACEMENT_NM = 1;
const MAX_EN_ROUTE_ANGLE_DEG = 70;
/** More than a missed approach gains. */
const CLEAR_CLIMB_FT = 5_000;
const SLIGHT_CLIMB_FT = 300;

export interface TrackPoint extends Coordinates {
  altitude: number | null;
  on_ground?: boolean;
}

interface Leg<Stop> {
  origin: Stop;
  destination: Stop;
}

type Vector = readonly [number, number, number];

function vectorOf({ latitude, longitude }: Coordinates): Vector {
  const [north, east] = [latitude * RADIANS, longitude * RADIANS];
  return [Math.cos(north) * Math.cos(east), Math.cos(north) * Math.sin(east), Math.sin(north)];
}

function dot(a: Vector, b: Vector): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

function cross(a: Vector, b: Vector): Vector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

function unit(vector: Vector): Vector {
  const length = Math.hypot(...vector);
  return [vector[0] / length, vector[1] / length, vector[2] / length];
}

/** A track, measured against one leg's great circle. */
class Comparison<Stop extends Coordinates> {
  readonly #first: TrackPoint;
  readonly #last: TrackPoint;
  readonly #lengthNm: number;
  readonly #middle: Vector;
  readonly #sideways: Vector;
  readonly #forward: Vector;

  constructor(readonly leg: Leg<Stop>, private readonly track: readonly TrackPoint[]) {
    [this.#first, this.#last] = [track[0], track.at(-1)!];
    const [a, b] = [vectorOf(leg.origin), vectorOf(leg.destination)];
    this.#lengthNm = distanceNm(leg.origin, leg.destination);
    this.#middle = unit([a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
    this.#sideways = unit(cross(a, b));
    this.#forward = cross(this.#sideways, this.#middle);
  }

  get fits(): boolean {
    const { origin, destination } = this.leg;
    if (this.#lengthNm < MIN_DISPLACEMENT_NM) {
      return this.track.every((point) => distanceNm(point, origin) <= MIN_CORRIDOR_NM);
    }
    if (!this.track.every((point) => this.#isInCorridor(point))) return false;
    const ends = [this.#first, this.#last];
    const fromAirportsNm = (point: TrackPoint): number =>
      Math.min(distanceNm(point, origin), distanceNm(point, destination));
    if (ends.some((point) => point.on_ground && fromAirportsNm(point) > ON_AIRPORT_NM)) return false;
    if (ends.every((point) => fromAirportsNm(point) > TERMINAL_NM)) {
      return !(this.angleDeg > MAX_EN_ROUTE_ANGLE_DEG);
    }
    const gainedNm = (stop: Stop): number => distanceNm(this.#first, stop) - distanceNm(this.#last, stop);
    if (gainedNm(origin) > NEAR_NM && gainedNm(destination) < -NEAR_NM) return false;
    // The return flight takes off at the destination, and lands at the origin.
    const reversed = this.#leaves(destination, origin, CLEAR_CLIMB_FT) ||
      this.#reaches(origin, destination, CLEAR_CLIMB_FT);
    return !reversed;
  }

  /** At how many of its two airports the flight was seen to climb away, or to descend. */
  get airportsSeen(): number {
    const { origin, destination } = this.leg;
    return Number(this.#leaves(origin, destination, SLIGHT_CLIMB_FT)) +
      Number(this.#reaches(destination, origin, SLIGHT_CLIMB_FT));
  }

  /** Between the track and the leg. NaN when the track shows no direction. */
  get angleDeg(): number {
    const [from, to] = [this.#place(this.#first), this.#place(this.#last)];
    const [aheadNm, asideNm] = [to.alongNm - from.alongNm, Math.abs(to.asideNm - from.asideNm)];
    return Math.hypot(aheadNm, asideNm) < MIN_DISPLACEMENT_NM ? NaN : Math.atan2(asideNm, aheadNm) / RADIANS;
  }

  #leaves(stop: Stop, other: Stop, climbFt: number): boolean {
    return isBelow(this.#first, this.#last, climbFt) && isNear(this.#first, stop, other);
  }

  #reaches(stop: Stop, other: Stop, descentFt: number): boolean {
    return isBelow(this.#last, this.#first, descentFt) && isNear(this.#last, stop, other);
  }

  #isInCorridor(point: TrackPoint): boolean {
    const { alongNm, asideNm } = this.#place(point);
    return Math.abs(alongNm) <= this.#lengthNm / 2 + OVERSHOOT_NM &&
      Math.abs(asideNm) <= Math.max(MIN_CORRIDOR_NM, CORRIDOR_SHARE * this.#lengthNm);
  }

  /** From the middle of the leg. */
  #place(point: Coordinates): { alongNm: number; asideNm: number } {
    const vector = vectorOf(point);
    return {
      alongNm: Math.atan2(dot(vector, this.#forward), dot(vector, this.#middle)) * EARTH_RADIUS_NM,
      asideNm: Math.asin(dot(vector, this.#sideways)) * EARTH_RADIUS_NM,
    };
  }
}

function isNear(point: TrackPoint, stop: Coordinates, other: Coordinates): boolean {
  return distanceNm(point, stop) <= Math.min(NEAR_NM, distanceNm(point, other));
}

function isBelow(low: TrackPoint, high: TrackPoint, byFt: number): boolean {
  if (low.on_ground || high.on_ground) return !high.on_ground;
  return low.altitude !== null && high.altitude !== null && low.altitude < LOW_FT &&
    high.altitude - low.altitude >= byFt;
}

/** The one leg of a route that the track fits. Null when none does, or several do equally well. */
export function legFlown<Stop extends Coordinates>(
  stops: readonly Stop[],
  track: readonly TrackPoint[],
): Leg<Stop> | null {
  if (track.length === 0) return null;
  const legs = stops.slice(1).map((destination, at) => ({ origin: stops[at], destination }));
  const distinct = new Map(legs.map((leg) => [JSON.stringify(leg), leg]));
  const fitting = [...distinct.values()].map((leg) => new Comparison(leg, track)).filter(({ fits }) => fits);
  const mostSeen = Math.max(...fitting.map(({ airportsSeen }) => airportsSeen));
  const [best, next] = fitting.filter(({ airportsSeen }) => airportsSeen === mostSeen).sort((a, b) =>
    a.angleDeg - b.angleDeg
  );
  if (!next) return best?.leg ?? null;
  return best.angleDeg <= 30 && next.angleDeg - best.angleDeg >= 15 ? best.leg : null;
}

/** The last minute of a flight, reckoned back from its latest values. Unknown ones are NaN. */
export function lastMinuteOf(
  now: TrackPoint,
  speedKt: number,
  trackDeg: number,
  verticalFpm: number,
): TrackPoint[] {
  if (now.on_ground || Number.isNaN(speedKt + trackDeg)) return [now];
  const altitude = now.altitude === null ? null : now.altitude - (verticalFpm || 0);
  return [{ ...travel(now, trackDeg + 180, speedKt / 60), altitude }, now];
}

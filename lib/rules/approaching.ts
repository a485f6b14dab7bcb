/** The condition `approaching`. */
import type { Coordinates } from "../protocol/frame.ts";
import { lookAt, METRES_PER_NM, RADIANS, type Sight, travel } from "../protocol/sphere.ts";
import { Course, TURN_SECONDS } from "./course.ts";
import { Axis, type Envelope, type Reading, UNKNOWN } from "./envelope.ts";
import type { Facts } from "./facts.ts";
import { clearanceDegOf, FAR, FAR_DEG, HOLDS, keepNear, type Predicate, UNKNOWN_GAP } from "./predicates.ts";
import { METRES_PER_SECOND_PER_KT } from "../tracking/distance.ts";

/** A place is out of reach if the aircraft would miss it by `SPARE_M` even when flying `SPARE_KT` faster. */
const SPARE_KT = 40;
const SPARE_M = 1_000;
/**
 * A course misses the circle by some margin. Each value may change by enough to use up this share of the margin
 * before the course is tested again. The shares add up to less than 1, so the course cannot enter the circle
 * unnoticed.
 */
const SHARES = { position: 0.45, track: 0.25, speed: 0.1, turn: 0.1 };
/** Slower than this, an aircraft hovers or drifts, and its track says little of where it will be in some minutes. */
const HOVER_KT = 10;

// These three are reused by every test, so that a frame allocates nothing. `lookFrom` and `passBy` fill them.
const course = new Course();
const position: Coordinates = { latitude: NaN, longitude: NaN };
const sight: Sight = { bearingDeg: NaN, distanceNm: NaN };

/** The point of a course that is nearest to a place. */
export interface Pass extends Coordinates {
  /** The time from the aircraft's latest position to this point. */
  seconds: number;
}

/** Holds when the course comes within `radiusM` of a point, or of the station, in the next seconds. */
export class Approaching implements Predicate {
  readonly cost = 4;
  /** Why `gap` last found the condition false, and by how many metres. `keepFalse` goes by both. */
  #reason: "no place" | "no position" | "out of reach" | "no course" | "course" = "no place";
  #marginM = 0;

  constructor(
    readonly point: Coordinates | null,
    private readonly radiusM: number,
    private readonly withinSeconds: number,
    private readonly negated: boolean,
  ) {}

  gap(facts: Facts, reading: Reading): number {
    const place = this.point ?? facts.station;
    this.#reason = place === null ? "no place" : "no position";
    if (place === null) return Infinity;
    if (reading[Axis.LATITUDE] === UNKNOWN) return UNKNOWN_GAP;
    const awayM = lookFrom(reading, place).distanceNm * METRES_PER_NM;
    this.#reason = "out of reach";
    this.#marginM = awayM - this.radiusM - this.#reachM(Math.max(0, reading[Axis.SPEED]) + SPARE_KT);
    if (this.#marginM > SPARE_M && !this.negated) {
      return clearanceDegOf(this.#marginM / METRES_PER_NM) / FAR_DEG;
    }
    this.#reason = "no course";
    if (reading[Axis.TURN] === UNKNOWN) return UNKNOWN_GAP;
    this.#reason = "course";
    const missM = passBy(reading, this.withinSeconds) - this.radiusM;
    this.#marginM = Math.abs(missM);
    const entersCircle = missM <= 0;
    return entersCircle !== this.negated ? HOLDS : FAR / 2;
  }

  keepFalse(envelope: Envelope, reading: Reading): void {
    const marginM = this.#marginM;
    const speedKt = Math.max(0, reading[Axis.SPEED]);
    if (this.#reason === "no position") keepNear(envelope, reading, 0);
    else if (this.#reason === "no course") envelope.narrow(Axis.TURN, -Infinity, UNKNOWN);
    else if (this.#reason === "out of reach") {
      keepNear(envelope, reading, clearanceDegOf(marginM / METRES_PER_NM));
      envelope.narrow(Axis.SPEED, -Infinity, speedKt + SPARE_KT);
    } else if (this.#reason === "course") {
      // No point of a course moves further than its length times the angle by which its legs turn.
      const metresPerDeg = this.#reachM(speedKt) * RADIANS;
      keepNear(envelope, reading, clearanceDegOf(SHARES.position * marginM / METRES_PER_NM));
      keepWithin(envelope, reading, Axis.TRACK, SHARES.track * marginM / metresPerDeg);
      keepWithin(envelope, reading, Axis.TURN, SHARES.turn * marginM / metresPerDeg / TURN_SECONDS);
      keepWithin(envelope, reading, Axis.SPEED, SHARES.speed * marginM / this.#reachM(1));
    }
  }

  /** Null unless the condition holds. The nearest point can come some time after the course has entered the circle. */
  passOf(facts: Facts, reading: Reading): Pass | null {
    if (this.gap(facts, reading) !== HOLDS) return null;
    if (reading[Axis.SPEED] < HOVER_KT) return { seconds: 0, ...position };
    const crossingSeconds = this.radiusM / (reading[Axis.SPEED] * METRES_PER_SECOND_PER_KT);
    passBy(reading, this.withinSeconds + crossingSeconds);
    const { seconds, eastM, northM } = course.nearest;
    return {
      seconds,
      ...travel(position, Math.atan2(eastM, northM) / RADIANS, Math.hypot(eastM, northM) / METRES_PER_NM),
    };
  }

  #reachM(speedKt: number): number {
    return speedKt * METRES_PER_SECOND_PER_KT * this.withinSeconds;
  }
}

function lookFrom(reading: Reading, place: Coordinates): Sight {
  position.latitude = reading[Axis.LATITUDE];
  position.longitude = reading[Axis.LONGITUDE];
  return lookAt(position, place, sight);
}

/** How near, in metres, the course comes to the place that `lookFrom` was last called with. */
function passBy(reading: Reading, withinSeconds: number): number {
  const awayM = sight.distanceNm * METRES_PER_NM, bearing = sight.bearingDeg * RADIANS;
  return course.set(reading[Axis.SPEED], reading[Axis.TRACK], reading[Axis.TURN])
    .passBy(awayM * Math.sin(bearing), awayM * Math.cos(bearing), withinSeconds);
}

function keepWithin(envelope: Envelope, reading: Reading, axis: number, room: number): void {
  // With no margin and no speed, `room` is 0 / 0, and counts as 0.
  envelope.narrow(axis, reading[axis] - (room || 0), reading[axis] + (room || 0));
}

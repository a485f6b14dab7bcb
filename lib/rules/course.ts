/** Where an aircraft will fly if it keeps its speed, and its present turn for a while. Pure. */
import { RADIANS, wrapDeg } from "../protocol/sphere.ts";
import { US_PER_SECOND } from "../protocol/time.ts";
import { METRES_PER_SECOND_PER_KT } from "../tracking/distance.ts";

/** A turn is taken to go on for this long, and the aircraft then to fly straight. Few turns last much longer. */
export const TURN_SECONDS = 30;
const LEG_SECONDS = 5;
const TURN_LEGS = TURN_SECONDS / LEG_SECONDS;

/** The rate of turn is measured over a span of between this time and twice this time. */
const TURN_SPAN_US = 2e6;
const LONGEST_TURN_SPAN_US = 15e6;
/** A slow aircraft's track wavers by this much, because its velocity is sent in whole knots. */
const WAVER_DEG_PER_SECOND = 0.3;
const STEEPEST_DEG_PER_SECOND = 8;

/**
 * Measures one flight's rate of turn from its track angles alone. A record has those too, so a dry run gets the same
 * rate.
 */
export class TurnMeter {
  degPerSecond = 0;
  #olderUs = NaN;
  #olderDeg = NaN;
  #newerUs = NaN;
  #newerDeg = NaN;

  note(timeUs: number, trackDeg: number): void {
    if (Number.isNaN(trackDeg)) return;
    // The negated test is also true for the first track, when `#newerUs` is NaN.
    if (!(timeUs - this.#newerUs < TURN_SPAN_US)) {
      this.#olderUs = this.#newerUs;
      this.#olderDeg = this.#newerDeg;
      this.#newerUs = timeUs;
      this.#newerDeg = trackDeg;
    }
    const spanUs = timeUs - this.#olderUs;
    const rate = wrapDeg(trackDeg - this.#olderDeg) * US_PER_SECOND / spanUs;
    const isTurning = spanUs <= LONGEST_TURN_SPAN_US && Math.abs(rate) > WAVER_DEG_PER_SECOND;
    this.degPerSecond = isTurning ? Math.sign(rate) * Math.min(Math.abs(rate), STEEPEST_DEG_PER_SECOND) : 0;
  }
}

/** A course on the plane around the aircraft, in metres east and north. Many rules ask about one course in turn. */
export class Course {
  /** What `passBy` found: the time from now, the aircraft's place then, and its distance from the place asked about. */
  readonly nearest = { seconds: 0, eastM: 0, northM: 0, distanceM: 0 };
  /** For each leg: the metres east and north that a second brings. The last leg has no end. */
  readonly #legs = new Float64Array(2 * (TURN_LEGS + 1));
  #speedKt = NaN;
  #trackDeg = NaN;
  #turnDegPerSecond = NaN;

  set(speedKt: number, trackDeg: number, turnDegPerSecond: number): this {
    if (
      speedKt === this.#speedKt && trackDeg === this.#trackDeg && turnDegPerSecond === this.#turnDegPerSecond
    ) return this;
    this.#speedKt = speedKt;
    this.#trackDeg = trackDeg;
    this.#turnDegPerSecond = turnDegPerSecond;
    for (let leg = 0; leg <= TURN_LEGS; leg++) {
      const heading = (trackDeg + turnDegPerSecond * Math.min(leg + 0.5, TURN_LEGS) * LEG_SECONDS) * RADIANS;
      this.#legs[2 * leg] = Math.sin(heading) * speedKt * METRES_PER_SECOND_PER_KT;
      this.#legs[2 * leg + 1] = Math.cos(heading) * speedKt * METRES_PER_SECOND_PER_KT;
    }
    return this;
  }

  /**
   * Finds the course's nearest point to a place within the next seconds, puts it in `nearest`, and returns its
   * distance.
   */
  passBy(eastM: number, northM: number, withinSeconds: number): number {
    const { nearest } = this;
    let leastSquare = Infinity;
    for (let leg = 0, x = 0, y = 0; leg <= TURN_LEGS && leg * LEG_SECONDS < withinSeconds; leg++) {
      const stepX = this.#legs[2 * leg], stepY = this.#legs[2 * leg + 1];
      const leftSeconds = withinSeconds - leg * LEG_SECONDS;
      const legSeconds = leg < TURN_LEGS ? Math.min(LEG_SECONDS, leftSeconds) : leftSeconds;
      const abeamSeconds = ((eastM - x) * stepX + (northM - y) * stepY) / (stepX * stepX + stepY * stepY) ||
        0;
      const seconds = Math.max(0, Math.min(legSeconds, abeamSeconds));
      const atX = x + stepX * seconds, atY = y + stepY * seconds;
      const square = (eastM - atX) ** 2 + (northM - atY) ** 2;
      if (square < leastSquare) {
        leastSquare = square;
        nearest.seconds = leg * LEG_SECONDS + seconds;
        nearest.eastM = atX;
        nearest.northM = atY;
      }
      x += stepX * legSeconds;
      y += stepY * legSeconds;
    }
    return nearest.distanceM = Math.sqrt(leastSquare);
  }
}

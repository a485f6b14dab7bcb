import type { Movement } from "../protocol/flight.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { bearingDeg, distanceNm, travel, wrapDeg } from "../protocol/sphere.ts";

interface Motion extends Coordinates {
  altitudeFt: number;
  speedKt: number;
  trackDeg: number;
  /** As the aircraft reports it. */
  onGround: boolean;
}

/** An aircraft moves in a straight line from one waypoint to the next. */
export interface Waypoint extends Motion {
  seconds: number;
  /** The aircraft is on a runway, although it reports that it is airborne. */
  hidesGround?: boolean;
  /** What happens at this moment. */
  movement?: Omit<Movement, "timestamp">;
}

export interface State extends Motion {
  verticalFpm: number;
}

/** The speed and the altitude at the end of a leg; they change evenly along it. */
type Goal = { speedKt?: number; altitudeFt?: number };

/** The state at `seconds`, which lies between the two waypoints. */
export function interpolate(from: Waypoint, to: Waypoint, seconds: number): State {
  const share = (seconds - from.seconds) / (to.seconds - from.seconds);
  return {
    latitude: from.latitude + (to.latitude - from.latitude) * share,
    longitude: wrapDeg(from.longitude + wrapDeg(to.longitude - from.longitude) * share),
    altitudeFt: from.altitudeFt + (to.altitudeFt - from.altitudeFt) * share,
    speedKt: from.speedKt + (to.speedKt - from.speedKt) * share,
    trackDeg: wrapDeg(from.trackDeg + wrapDeg(to.trackDeg - from.trackDeg) * share - 180) + 180,
    verticalFpm: (to.altitudeFt - from.altitudeFt) / (to.seconds - from.seconds) * 60,
    onGround: from.onGround && to.onGround,
  };
}

/** Draws a path leg by leg, so that positions, speeds and tracks always agree with each other. */
export class Pilot {
  readonly path: Waypoint[] = [];
  #onGround: boolean;
  #hidesGround = false;

  constructor(start: Motion) {
    this.#onGround = start.onGround;
    this.#add(0, start, start.altitudeFt, start.speedKt, start.trackDeg);
  }

  get now(): Waypoint {
    return this.path[this.path.length - 1];
  }

  liftOff(): this {
    this.#onGround = this.#hidesGround = false;
    return this;
  }

  touchDown(isReported = true): this {
    this.#onGround = this.now.onGround = isReported;
    this.#hidesGround = this.now.hidesGround = !isReported;
    return this;
  }

  /** Keeps the track, or turns evenly by `turnDeg`. */
  go(seconds: number, goal: Goal = {}, turnDeg = 0): this {
    return this.#leg(seconds, goal, turnDeg, null);
  }

  /** Turns towards a place and goes there. */
  goTo(place: Coordinates, goal: Goal = {}): this {
    this.#turnTowards(place);
    const meanKt = (this.now.speedKt + (goal.speedKt ?? this.now.speedKt)) / 2;
    return this.#leg(distanceNm(this.now, place) / meanKt * 3_600, goal, 0, place);
  }

  #turnTowards(place: Coordinates): void {
    const degreesPerSecond = this.#onGround ? 15 : this.now.speedKt > 300 ? 1.5 : 3;
    // A place inside the turning circle would be circled for ever.
    for (let turnedDeg = 0; turnedDeg < 360; turnedDeg += 15) {
      const offDeg = wrapDeg(bearingDeg(this.now, place) - this.now.trackDeg);
      if (Math.abs(offDeg) < 1) return;
      const turnDeg = Math.max(-15, Math.min(15, offDeg));
      this.go(Math.abs(turnDeg) / degreesPerSecond, {}, turnDeg);
    }
  }

  #leg(seconds: number, goal: Goal, turnDeg: number, place: Coordinates | null): this {
    const start = this.now;
    const gainKt = (goal.speedKt ?? start.speedKt) - start.speedKt;
    const climbFt = (goal.altitudeFt ?? start.altitudeFt) - start.altitudeFt;
    const steps = Math.ceil(Math.max(seconds / 60, Math.abs(turnDeg) / 15, Math.abs(gainKt) / 10));
    for (let step = 1; step <= steps && seconds > 0.001; step++) {
      const from = this.now;
      const speedKt = start.speedKt + gainKt * step / steps;
      const trackDeg = place ? bearingDeg(from, place) : from.trackDeg;
      const lengthNm = (from.speedKt + speedKt) / 2 * seconds / steps / 3_600;
      const to = travel(from, trackDeg + turnDeg / steps / 2, lengthNm);
      const altitudeFt = start.altitudeFt + climbFt * step / steps;
      this.#add(from.seconds + seconds / steps, to, altitudeFt, speedKt, trackDeg + turnDeg / steps);
    }
    return this;
  }

  #add(seconds: number, place: Coordinates, altitudeFt: number, speedKt: number, trackDeg: number): void {
    const { latitude, longitude } = place;
    this.path.push({
      seconds,
      latitude,
      longitude,
      altitudeFt,
      speedKt,
      trackDeg,
      onGround: this.#onGround,
      hidesGround: this.#hidesGround,
      movement: undefined,
    });
  }
}

/** Finds where one side of a valley meets the ground at an airport. Pure. */
import { metresBetween } from "../../protocol/sphere.ts";
import type { Runway } from "../runways.ts";
import {
  APPROACH,
  DEPARTURE,
  firstWithin,
  type Fit,
  fitOf,
  heightErrorFt,
  heightFtOf,
  isSteepFor,
  lowestFtOf,
  placeErrorM,
  STEP_FT,
  WORST_BAROMETRIC_ERROR_FT,
} from "./slopes.ts";
import { BOTTOM_FT, type Sample, SILENCE_SECONDS, type Valley } from "./valleys.ts";

/** An aircraft that is no higher than this above a runway has touched it, by its true or its barometric height. */
const [TOUCH_FT, BAROMETRIC_TOUCH_FT] = [75, 350];
const RUNWAY_HALF_WIDTH_M = 80;
/** How far from a runway an airport reaches, and how far a helicopter can set down from one and be at the airport. */
export const [AIRPORT_M, PAD_M] = [3_000, 600];
/**
 * A helicopter can report the ground while it hovers, since some transponders go by speed. Above this, the report is
 * false.
 */
const HIGHEST_GROUND_FT = 300;
/**
 * The fastest approach of a light aircraft. Faster aircraft seldom touch and go, and are in line with their runways for
 * miles.
 */
export const FASTEST_TRAINER_MPS = 62;
const TAXIING_MPS = 12;
/** A side that ends in the air must have come down by this much, and must not have been level for longer than this. */
const [LEAST_DESCENT_FT, LEVEL_SECONDS] = [100, 20];
const SHORTEST_ROLL_SECONDS = 12;
/**
 * An aeroplane that is lost while it turns to land, or found as it turns away, is this low and near. `usualFeet` stands in
 * for a barometric height, which is too unsure to give the time.
 */
const CIRCUIT = {
  feet: 700,
  barometricFeet: 500,
  usualFeet: 450,
  joiningFeet: 850,
  metres: 3_000,
  changeFt: 200,
};

export interface Contact {
  airport: string;
  runway?: string;
  seconds: number;
  isHeard: boolean;
  fit: Fit | null;
}

function hasTrueHeight({ mslFt }: Sample): boolean {
  return !Number.isNaN(mslFt);
}

function secondsBetween(one: Sample, other: Sample): number {
  return Math.abs(other.seconds - one.seconds);
}

function speedMpsOf(one: Sample, other: Sample): number {
  return metresBetween(one, other) / secondsBetween(one, other);
}

export function isOver(runway: Runway, sample: Sample): boolean {
  const { alongM, asideM } = runway.offsetOf(sample);
  return asideM <= RUNWAY_HALF_WIDTH_M + placeErrorM(sample) && alongM >= 0 && alongM <= runway.lengthM;
}

/** Whether the lowest part of the samples has a stretch at the pace of taxiing. */
function taxies(samples: readonly Sample[]): boolean {
  const limitFt = lowestFtOf(samples) + BOTTOM_FT;
  let from: Sample | undefined;
  for (const sample of samples.filter(({ levelFt }) => levelFt <= limitFt)) {
    from ??= sample;
    if (secondsBetween(from, sample) < SHORTEST_ROLL_SECONDS) continue;
    if (speedMpsOf(from, sample) < TAXIING_MPS) return true;
    from = sample;
  }
  return false;
}

function endsGoingDown(side: readonly Sample[], feet: number): boolean {
  return isSteepFor(side, feet) && secondsBetween(firstWithin(side, STEP_FT), side.at(-1)!) <= LEVEL_SECONDS;
}

/** One side of a valley. The climb is read back in time, so that the climb too ends at the bottom. */
export class Side {
  readonly #samples: Sample[];
  /** The side, and then the other side where the aircraft was heard in the air throughout. */
  readonly #around: Sample[];
  /** The sample on the ground that is next to the side. */
  readonly #ground: Sample | undefined;
  readonly #isEndOfTrack: boolean;

  /** `direction` is 1 for the descent and -1 for the climb. The side must have a sample. */
  constructor(
    { descent, ground, climb, isUnheard }: Valley,
    private readonly direction: 1 | -1,
    private readonly runways: readonly Runway[],
    private readonly isRotorcraft: boolean,
  ) {
    const [own, other] = direction > 0 ? [descent, climb] : [climb, descent];
    this.#samples = own;
    this.#ground = ground.at(direction > 0 ? 0 : -1);
    this.#around = this.#ground || isUnheard ? own : [...own, ...other.toReversed()];
    this.#isEndOfTrack = !this.#ground && other.length === 0;
  }

  get #last(): Sample {
    return this.#samples.at(-1)!;
  }

  get #isHeardDown(): boolean {
    return this.#ground !== undefined && secondsBetween(this.#ground, this.#last) <= SILENCE_SECONDS;
  }

  contact(): Contact | null {
    const ground = this.#ground;
    const envelope = this.direction > 0 ? APPROACH : DEPARTURE;
    const fit = fitOf(this.#samples, this.runways, envelope, ground !== undefined);
    // A helicopter that is lost short of a runway may be bound for any lawn.
    const reachM = ground ? AIRPORT_M : this.isRotorcraft ? PAD_M : Infinity;
    if (!fit || fit.runway.distanceM(ground ?? this.#last) > reachM) {
      return this.#besideRunway() ?? this.#inCircuit();
    }
    const { runway } = fit;
    const ident = this.direction > 0 ? runway.ident : runway.oppositeIdent;
    const place = { airport: runway.airport, runway: fit.isSure ? ident : undefined, fit };
    if (this.#isHeardDown && !this.#isGroundBelieved(runway)) return null;
    // Many transponders report the ground only below some speed, so the height tells the moment better.
    const down = this.#touch(fit) ?? (this.#isHeardDown ? ground : undefined);
    if (down) return { ...place, seconds: down.seconds, isHeard: true };
    if (!ground && (!endsGoingDown(this.#samples, LEAST_DESCENT_FT) || this.#mayBePassing(fit))) return null;
    const aheadSeconds = Math.min(
      Math.max(0, envelope.usualTouchM(runway.lengthM) - fit.alongM) / fit.speedMps,
      ground ? secondsBetween(ground, fit.sample) : Infinity,
    );
    return { ...place, seconds: fit.sample.seconds + this.direction * aheadSeconds, isHeard: false };
  }

  /** A light aircraft at the height of the circuit may be joining it, and one that is high over the runway may fly on. */
  #mayBePassing({ runway, sample, alongM, speedMps }: Fit): boolean {
    if (this.direction < 0 || speedMps > FASTEST_TRAINER_MPS) return false;
    return heightFtOf(sample, runway) > (alongM > 0 ? BAROMETRIC_TOUCH_FT : CIRCUIT.joiningFeet);
  }

  /**
   * A report of the ground can be false. Without a true height, the aircraft must at least have descended to the
   * runway.
   */
  #isGroundBelieved(runway: Runway): boolean {
    const heightFt = heightFtOf(this.#last, runway);
    if (hasTrueHeight(this.#last) && !Number.isNaN(heightFt)) return heightFt <= HIGHEST_GROUND_FT;
    return !(heightFt > WORST_BAROMETRIC_ERROR_FT) && isSteepFor(this.#samples, LEAST_DESCENT_FT);
  }

  /**
   * The first sample at which the aircraft was on the runway. Without a true height, all that shows a touch is a descent
   * that ends on the runway, or a level run along it. An aircraft that taxies is down, even if its height is a little off.
   */
  #touch({ runway, speedMps }: Fit): Sample | undefined {
    const samples = this.#around;
    const lowestFt = lowestFtOf(samples);
    const low = samples.filter((sample) => sample.levelFt <= lowestFt + STEP_FT && isOver(runway, sample));
    if (low.length === 0 || runway.distanceM(this.#last) > AIRPORT_M) return undefined;
    if (this.#isHeardDown || taxies(samples)) {
      return low.find((sample) => heightFtOf(sample, runway) <= TOUCH_FT + heightErrorFt(sample));
    }
    const hasRolled = low.length > 2 && secondsBetween(low[0], low.at(-1)!) >= SHORTEST_ROLL_SECONDS;
    const isHeardThroughout = samples.length > this.#samples.length;
    if (isHeardThroughout && !hasRolled && speedMps > FASTEST_TRAINER_MPS) return undefined;
    const barometricFt = isHeardThroughout || hasRolled ? BAROMETRIC_TOUCH_FT : -Infinity;
    return low.find((sample) =>
      heightFtOf(sample, runway) <= (hasTrueHeight(sample) ? TOUCH_FT : barometricFt)
    );
  }

  /** The contact of a helicopter, or of an aircraft whose approach or climb was not heard. */
  #besideRunway(): Contact | null {
    const [ground, last] = [this.#ground, this.#last];
    const down = ground ?? last;
    const [runway] = this.runways.toSorted((one, other) => one.distanceM(down) - other.distanceM(down));
    if (runway.distanceM(down) > PAD_M) return null;
    const place = { airport: runway.airport, fit: null };
    const heightFt = heightFtOf(last, runway);
    if (ground) {
      const isHovering = !this.#isGroundBelieved(runway) ||
        heightFt > HIGHEST_GROUND_FT + heightErrorFt(last);
      return this.#isHeardDown && isHovering
        ? null
        : { ...place, seconds: ground.seconds, isHeard: this.#isHeardDown };
    }
    const isDown = hasTrueHeight(last) && heightFt <= TOUCH_FT &&
      (this.#isEndOfTrack || taxies(this.#around));
    return isDown ? { ...place, seconds: firstWithin(this.#samples, STEP_FT).seconds, isHeard: true } : null;
  }

  /**
   * The contact of a light aircraft that was lost or found in the circuit. Such an aircraft is in line with its runway
   * only for the last 500 ft.
   */
  #inCircuit(): Contact | null {
    const last = this.#last;
    const near = this.runways.filter((runway) => runway.distanceM(last) <= CIRCUIT.metres);
    const isAlone = near.length > 0 && near.every(({ airport }) => airport === near[0].airport);
    if (!isAlone || !this.#isEndOfTrack || this.isRotorcraft || last.isCoarse) return null;
    const isOverhead = this.direction > 0 && near.some((runway) => isOver(runway, last));
    if (isOverhead || !endsGoingDown(this.#samples, CIRCUIT.changeFt)) return null;
    const heightFt = heightFtOf(last, near[0]);
    const isLow = heightFt >= -heightErrorFt(last) &&
      heightFt <= (hasTrueHeight(last) ? CIRCUIT.feet : CIRCUIT.barometricFeet);
    const [higher, lately] = [CIRCUIT.changeFt, BOTTOM_FT].map((feet) => firstWithin(this.#samples, feet));
    const isClosing = near.some((runway) => runway.distanceM(last) < runway.distanceM(lately));
    if (!isLow || !isClosing || !(speedMpsOf(lately, last) <= FASTEST_TRAINER_MPS)) return null;
    const aboveFt = hasTrueHeight(last) ? Math.max(0, heightFt) : CIRCUIT.usualFeet;
    const aheadSeconds = aboveFt * secondsBetween(higher, last) / CIRCUIT.changeFt;
    return {
      airport: near[0].airport,
      seconds: last.seconds + this.direction * aheadSeconds,
      isHeard: false,
      fit: null,
    };
  }
}

/** Says what a flight did in one valley of its track. docs/logbook.md has the rules in words. Pure. */
import type { Movement } from "../../protocol/flight.ts";
import { METRES_PER_FOOT } from "../../protocol/sphere.ts";
import { formatTime, US_PER_MS } from "../../protocol/time.ts";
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
} from "./slopes.ts";
import { metresBetween, type Sample, SILENCE_SECONDS, type Valley } from "./valleys.ts";

/** An aircraft that is no higher than this above a runway has touched it, as well as its height can tell. */
const TOUCH_FT = 75;
const RUNWAY_HALF_WIDTH_M = 80;
/** How far from a runway an airport reaches, and how far a helicopter can set down from one and be at the airport. */
const [AIRPORT_M, PAD_M] = [3_000, 600];
/** A transponder that goes by its speed reports being on the ground when it hovers. */
const HIGHEST_GROUND_FT = 300;
/** A slower passage along the runway is a landing and a take-off. A faster one in a silence stayed in the air. */
const [ROLLING_MPS, FLYING_MPS] = [12, 25];
/** Faster aircraft seldom touch and go, so a passage of one that was not heard could be either. */
const FASTEST_TRAINER_MPS = 62;
const STEEPEST_TRAINER_CLIMB = 0.2;
const [LOST_AFTER_FT, GO_AROUND_FT] = [100, 250];
const LEVEL_SECONDS = 20;
const SHORTEST_STOP_SECONDS = 60;
/** A transponder that reports being airborne for longer than this after its lowest altitude is rolling already. */
const LONGEST_FLARE_SECONDS = 30;

/** Where and when one side of a valley meets the ground. */
interface Contact {
  airport: string;
  runway?: string;
  seconds: number;
  isHeard: boolean;
  fit: Fit | null;
}

function movementOf(kind: Movement["kind"], { airport, runway, seconds, isHeard }: Contact): Movement {
  const timestamp = formatTime(Math.round(seconds * 1000) * US_PER_MS);
  return { kind, timestamp, airport, ...runway && { runway }, ...!isHeard && { estimated: true } };
}

/** The first sample at which the aircraft was on the runway, for a transponder that does not report the ground. */
function touchOf(samples: readonly Sample[], { runway }: Fit): Sample | undefined {
  const lowestFt = lowestFtOf(samples);
  return samples.find((sample) => {
    if (sample.levelFt > lowestFt + STEP_FT) return false;
    const { alongM, asideM } = runway.offsetOf(sample);
    if (asideM > RUNWAY_HALF_WIDTH_M + placeErrorM(sample) || alongM < 0 || alongM > runway.lengthM) {
      return false;
    }
    // Without a true height, all that shows a touch is that the descent went on until the runway.
    return heightFtOf(sample, runway) <= (Number.isNaN(sample.mslFt) ? heightErrorFt(sample) : TOUCH_FT);
  });
}

class Judge {
  /** The airborne samples, in time order. */
  readonly #airborne: Sample[];

  constructor(private readonly valley: Valley, private readonly runways: readonly Runway[]) {
    this.#airborne = [...valley.descent, ...valley.climb.toReversed()];
  }

  movements(): Movement[] {
    const { descent, climb, ground, isUnheard } = this.valley;
    const [arrival, departure] = [
      this.#contact(descent, ground[0], 1),
      this.#contact(climb, ground.at(-1), -1),
    ];
    const stop = [
      ...arrival ? [movementOf("landing", arrival)] : [],
      ...departure ? [movementOf("takeoff", departure)] : [],
    ];
    if (descent.length === 0 || climb.length === 0) return stop;
    const [low, high] = [firstWithin(descent, STEP_FT), firstWithin(climb, STEP_FT)];
    const seconds = high.seconds - low.seconds;
    const offsets = [low, high].map((sample) => arrival?.fit?.runway.offsetOf(sample).alongM ?? NaN);
    const isThrough = offsets[1] - offsets[0] >= ROLLING_MPS * seconds;
    if (ground.length > 0 || arrival?.isHeard || departure?.isHeard) {
      return isThrough ? [movementOf("touch_and_go", arrival!)] : stop;
    }
    if (!isUnheard) return this.#goAround();
    if (isThrough) return departure ? this.#unheardPassage(arrival!, departure) : [];
    return seconds >= SHORTEST_STOP_SECONDS && metresBetween(low, high) < FLYING_MPS * seconds ? stop : [];
  }

  /** `direction` is 1 for the descent and -1 for the climb. `ground` is the sample on the ground next to the side. */
  #contact(side: Sample[], ground: Sample | undefined, direction: 1 | -1): Contact | null {
    if (side.length === 0) return null;
    const envelope = direction > 0 ? APPROACH : DEPARTURE;
    const last = side.at(-1)!;
    const fitted = fitOf(side, this.runways, envelope, ground !== undefined);
    const fit = ground && fitted && fitted.runway.distanceM(ground) > AIRPORT_M ? null : fitted;
    const isHeardDown = ground !== undefined && Math.abs(ground.seconds - last.seconds) <= SILENCE_SECONDS;
    if (!fit) return this.#contactBesideRunway(side, ground, isHeardDown);
    const { runway } = fit;
    const place = {
      airport: runway.airport,
      runway: fit.isSure ? direction > 0 ? runway.ident : runway.oppositeIdent : undefined,
      fit,
    };
    const touch = touchOf(direction > 0 ? this.#airborne : this.#airborne.toReversed(), fit);
    // A touch beyond a silence is the other side's.
    const ownTouch = touch && (side.includes(touch) || !ground && !this.valley.isUnheard) ? touch : undefined;
    if (isHeardDown && !(ownTouch && Math.abs(ground.seconds - ownTouch.seconds) > LONGEST_FLARE_SECONDS)) {
      return { ...place, seconds: ground.seconds, isHeard: true };
    }
    if (ownTouch && runway.distanceM(last) <= AIRPORT_M) {
      return { ...place, seconds: ownTouch.seconds, isHeard: true };
    }
    const wasGoingDown = isSteepFor(side, LOST_AFTER_FT) &&
      Math.abs(last.seconds - firstWithin(side, STEP_FT).seconds) <= LEVEL_SECONDS;
    if (!ground && !wasGoingDown) return null;
    const aheadSeconds = Math.max(0, envelope.usualTouchM(runway.lengthM) - fit.alongM) / fit.speedMps;
    const untilGroundSeconds = ground ? Math.abs(ground.seconds - fit.sample.seconds) : Infinity;
    return {
      ...place,
      seconds: fit.sample.seconds + direction * Math.min(aheadSeconds, untilGroundSeconds),
      isHeard: false,
    };
  }

  /** For a helicopter, and for an aircraft whose approach or climb was not heard. */
  #contactBesideRunway(side: Sample[], ground: Sample | undefined, isHeardDown: boolean): Contact | null {
    const last = side.at(-1)!;
    const down = ground ?? last;
    const [runway] = this.runways.toSorted((one, other) => one.distanceM(down) - other.distanceM(down));
    if (runway.distanceM(down) > PAD_M) return null;
    const heightFt = Number.isNaN(last.mslFt) ? NaN : heightFtOf(last, runway);
    const isEndOfTrack = this.valley.descent.length === 0 || this.valley.climb.length === 0;
    const isDown = ground
      ? !(isHeardDown && heightFt > HIGHEST_GROUND_FT)
      : isEndOfTrack && heightFt <= TOUCH_FT;
    const isHeard = isHeardDown || !ground;
    const seconds = ground?.seconds ?? firstWithin(side, STEP_FT).seconds;
    return isDown ? { airport: runway.airport, seconds, isHeard, fit: null } : null;
  }

  /** The aircraft was heard throughout, and did not touch. */
  #goAround(): Movement[] {
    const { descent, climb } = this.valley;
    const fit = fitOf(descent, this.runways, APPROACH, false);
    const lowest = descent.at(-1)!;
    const isGoAround = fit && isSteepFor(descent, GO_AROUND_FT) &&
      climb[0].levelFt >= lowest.levelFt + GO_AROUND_FT &&
      fit.runway.distanceM(lowest) <= Math.max(AIRPORT_M, -fit.alongM);
    if (!isGoAround) return [];
    const { airport, ident } = fit.runway;
    return [
      movementOf("go_around", {
        airport,
        runway: fit.isSure ? ident : undefined,
        seconds: lowest.seconds,
        isHeard: true,
        fit,
      }),
    ];
  }

  /** The station lost the aircraft on its approach, and heard it again climbing along the runway. */
  #unheardPassage(arrival: Contact, departure: Contact): Movement[] {
    const { runway, speedMps } = arrival.fit!;
    const regained = this.valley.climb.at(-1)!;
    const lost = this.valley.descent.at(-1)!;
    const { alongM } = runway.offsetOf(regained);
    const heightFt = heightFtOf(regained, runway) -
      (Number.isNaN(regained.mslFt) ? heightErrorFt(regained) / 2 : 0);
    const climbedM = Math.max(0, heightFt) * METRES_PER_FOOT / STEEPEST_TRAINER_CLIMB;
    if (alongM - climbedM < APPROACH.usualTouchM(runway.lengthM)) {
      return [movementOf("go_around", { ...arrival, seconds: (lost.seconds + regained.seconds) / 2 })];
    }
    const isTrainer = speedMps <= FASTEST_TRAINER_MPS && departure.airport === arrival.airport;
    return isTrainer ? [movementOf("touch_and_go", arrival)] : [];
  }
}

/** `runways` must not be empty. */
export function movementsIn(valley: Valley, runways: readonly Runway[]): Movement[] {
  return new Judge(valley, runways).movements();
}

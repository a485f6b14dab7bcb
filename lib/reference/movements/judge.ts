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
/** A passage along the runway at less than this share of the approach's speed is a landing and a take-off. */
const ROLLING_SHARE = 0.5;
/** An aircraft that got on faster than this in a silence stayed in the air. */
const FLYING_MPS = 25;
/** Faster aircraft seldom touch and go, so a passage of one that was not heard could be either. */
const FASTEST_TRAINER_MPS = 62;
const STEEPEST_TRAINER_CLIMB = 0.2;
const [LOST_AFTER_FT, GO_AROUND_FT] = [100, 250];
const [LEVEL_SECONDS, SHORTEST_ROLL_SECONDS] = [20, 12];
const [SHORTEST_STOP_SECONDS, SURE_STOP_SECONDS] = [60, 280];
/** An aeroplane that is lost while it turns to land, or found as it turns away, is this low and near. */
const CIRCUIT = { feet: 700, metres: 3_000, changeFt: 200 };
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

/**
 * The first sample at which the aircraft was on the runway, for a transponder that does not report the ground. Without a
 * true height, all that shows a touch is a descent that ends on the runway, or a level run along the runway.
 */
function touchOf(
  samples: readonly Sample[],
  { runway }: Fit,
  isHeardThroughout: boolean,
): Sample | undefined {
  const lowestFt = lowestFtOf(samples);
  const low = samples.filter((sample) => {
    if (sample.levelFt > lowestFt + STEP_FT) return false;
    const { alongM, asideM } = runway.offsetOf(sample);
    return asideM <= RUNWAY_HALF_WIDTH_M + placeErrorM(sample) && alongM >= 0 && alongM <= runway.lengthM;
  });
  const hasRolled = low.length > 2 && Math.abs(low.at(-1)!.seconds - low[0].seconds) >= SHORTEST_ROLL_SECONDS;
  return low.find((sample) =>
    Number.isNaN(sample.mslFt)
      ? (isHeardThroughout || hasRolled) && heightFtOf(sample, runway) <= heightErrorFt(sample)
      : heightFtOf(sample, runway) <= TOUCH_FT
  );
}

function endsGoingDown(side: readonly Sample[], feet: number): boolean {
  return isSteepFor(side, feet) &&
    Math.abs(side.at(-1)!.seconds - firstWithin(side, STEP_FT).seconds) <= LEVEL_SECONDS;
}

class Judge {
  constructor(
    private readonly valley: Valley,
    private readonly runways: readonly Runway[],
    private readonly isRotorcraft: boolean,
  ) {}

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
    const isThrough = offsets[1] - offsets[0] >= ROLLING_SHARE * (arrival?.fit?.speedMps ?? NaN) * seconds;
    if (ground.length > 0 || arrival?.isHeard || departure?.isHeard) {
      return isThrough ? [movementOf("touch_and_go", arrival!)] : stop;
    }
    if (!isUnheard) return this.#goAround();
    if (isThrough) return this.#unheardPassage(arrival!, departure);
    // With only one side to go by, the silence could as well hold a touch-and-go.
    const hasStopped = arrival && departure ? seconds >= SHORTEST_STOP_SECONDS : seconds >= SURE_STOP_SECONDS;
    return hasStopped && metresBetween(low, high) < FLYING_MPS * seconds ? stop : [];
  }

  /** `direction` is 1 for the descent and -1 for the climb. `ground` is the sample on the ground next to the side. */
  #contact(side: Sample[], ground: Sample | undefined, direction: 1 | -1): Contact | null {
    if (side.length === 0) return null;
    const envelope = direction > 0 ? APPROACH : DEPARTURE;
    const last = side.at(-1)!;
    const fitted = fitOf(side, this.runways, envelope, ground !== undefined);
    // A helicopter that is lost short of a runway may be bound for any lawn.
    const reachM = ground ? AIRPORT_M : this.isRotorcraft ? PAD_M : Infinity;
    const fit = fitted && fitted.runway.distanceM(ground ?? last) <= reachM ? fitted : null;
    const isHeardDown = ground !== undefined && Math.abs(ground.seconds - last.seconds) <= SILENCE_SECONDS;
    if (!fit) {
      return this.#contactBesideRunway(side, ground, isHeardDown) ?? this.#contactInCircuit(side, direction);
    }
    const { runway } = fit;
    const place = {
      airport: runway.airport,
      runway: fit.isSure ? direction > 0 ? runway.ident : runway.oppositeIdent : undefined,
      fit,
    };
    const isHeardThroughout = !ground && !this.valley.isUnheard && !this.#isEndOfTrack;
    const other = direction > 0 ? this.valley.climb : this.valley.descent;
    const touch = touchOf(
      isHeardThroughout ? [...side, ...other.toReversed()] : side,
      fit,
      isHeardThroughout,
    );
    if (isHeardDown && !(touch && Math.abs(ground.seconds - touch.seconds) > LONGEST_FLARE_SECONDS)) {
      return { ...place, seconds: ground.seconds, isHeard: true };
    }
    if (touch && runway.distanceM(last) <= AIRPORT_M) {
      return { ...place, seconds: touch.seconds, isHeard: true };
    }
    if (!ground && !endsGoingDown(side, LOST_AFTER_FT)) return null;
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
    const isDown = ground
      ? !(isHeardDown && heightFt > HIGHEST_GROUND_FT)
      : this.#isEndOfTrack && heightFt <= TOUCH_FT;
    const isHeard = isHeardDown || !ground;
    const seconds = ground?.seconds ?? firstWithin(side, STEP_FT).seconds;
    return isDown ? { airport: runway.airport, seconds, isHeard, fit: null } : null;
  }

  get #isEndOfTrack(): boolean {
    const { descent, ground, climb } = this.valley;
    return ground.length === 0 && (descent.length === 0 || climb.length === 0);
  }

  /** For a light aircraft, which is in line with its runway only for the last 500 ft. */
  #contactInCircuit(side: Sample[], direction: 1 | -1): Contact | null {
    const last = side.at(-1)!;
    const near = this.runways.filter((runway) => runway.distanceM(last) <= CIRCUIT.metres);
    const isAlone = near.length > 0 && near.every(({ airport }) => airport === near[0].airport);
    if (!isAlone || !this.#isEndOfTrack || this.isRotorcraft || Number.isNaN(last.mslFt)) return null;
    const heightFt = heightFtOf(last, near[0]);
    if (!(heightFt >= 0 && heightFt <= CIRCUIT.feet) || !endsGoingDown(side, CIRCUIT.changeFt)) return null;
    const earlier = firstWithin(side, CIRCUIT.changeFt);
    const seconds = last.seconds +
      direction * heightFt * Math.abs(last.seconds - earlier.seconds) / CIRCUIT.changeFt;
    return { airport: near[0].airport, seconds, isHeard: false, fit: null };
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
  #unheardPassage(arrival: Contact, departure: Contact | null): Movement[] {
    const { runway, speedMps } = arrival.fit!;
    const regained = this.valley.climb.at(-1)!;
    const lost = this.valley.descent.at(-1)!;
    const { alongM, asideM } = runway.offsetOf(regained);
    if (asideM > PAD_M) return [];
    const heightFt = heightFtOf(regained, runway) -
      (Number.isNaN(regained.mslFt) ? heightErrorFt(regained) / 2 : 0);
    const climbedM = Math.max(0, heightFt) * METRES_PER_FOOT / STEEPEST_TRAINER_CLIMB;
    if (alongM - climbedM < APPROACH.usualTouchM(runway.lengthM)) {
      return [movementOf("go_around", { ...arrival, seconds: (lost.seconds + regained.seconds) / 2 })];
    }
    const isTrainer = speedMps <= FASTEST_TRAINER_MPS && departure?.airport === arrival.airport;
    return isTrainer ? [movementOf("touch_and_go", arrival)] : [];
  }
}

/** `runways` must not be empty. */
export function movementsIn(valley: Valley, runways: readonly Runway[], isRotorcraft: boolean): Movement[] {
  return new Judge(valley, runways, isRotorcraft).movements();
}

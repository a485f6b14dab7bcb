/** Says what a flight did in one valley of its track. docs/logbook.md has the rules in words. Pure. */
import type { Movement } from "../../protocol/flight.ts";
import { METRES_PER_FOOT, metresBetween } from "../../protocol/sphere.ts";
import { formatTime, US_PER_MS } from "../../protocol/time.ts";
import type { Runway } from "../runways.ts";
import { AIRPORT_M, type Contact, FASTEST_TRAINER_MPS, isOver, PAD_M, Side } from "./contacts.ts";
import { APPROACH, firstWithin, fitOf, heightErrorFt, heightFtOf, isSteepFor, STEP_FT } from "./slopes.ts";
import type { Valley } from "./valleys.ts";

/** A passage along the runway at less than this share of the approach's speed is a landing and a take-off. */
const ROLLING_SHARE = 0.5;
/** An aircraft that covered ground faster than this during a silence stayed in the air. */
const FLYING_MPS = 25;
const STEEPEST_TRAINER_CLIMB = 0.2;
const GO_AROUND_FT = 250;
const [SHORTEST_STOP_SECONDS, SURE_STOP_SECONDS] = [60, 280];

function movementOf(kind: Movement["kind"], { airport, runway, seconds, isHeard }: Contact): Movement {
  const timestamp = formatTime(Math.round(seconds * 1000) * US_PER_MS);
  return { kind, timestamp, airport, ...runway && { runway }, ...!isHeard && { estimated: true } };
}

/** Looks for a go-around, where the aircraft was heard throughout and was not seen to touch. */
function goAround({ descent, climb }: Valley, runways: readonly Runway[]): Movement[] {
  const fit = fitOf(descent, runways, APPROACH, false);
  if (!fit) return [];
  const { runway, isSure, alongM, speedMps } = fit;
  const lowest = descent.at(-1)!;
  const isGoAround = isSteepFor(descent, GO_AROUND_FT) && climb[0].levelFt >= lowest.levelFt + GO_AROUND_FT &&
    runway.distanceM(lowest) <= Math.max(AIRPORT_M, -alongM);
  const mayHaveTouched = speedMps <= FASTEST_TRAINER_MPS && isOver(runway, lowest) &&
    heightFtOf(lowest, runway) <= heightErrorFt(lowest);
  if (!isGoAround || mayHaveTouched) return [];
  const place = { airport: runway.airport, runway: isSure ? runway.ident : undefined, fit };
  return [movementOf("go_around", { ...place, seconds: lowest.seconds, isHeard: true })];
}

/**
 * Tells a go-around from a touch-and-go, where the station lost the aircraft on its approach and next heard its climb
 * along the runway.
 */
function unheardPassage({ descent, climb }: Valley, arrival: Contact, departure: Contact | null): Movement[] {
  const { runway, speedMps } = arrival.fit!;
  const [lost, regained] = [descent.at(-1)!, climb.at(-1)!];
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

/** `runways` must not be empty. */
export function movementsIn(valley: Valley, runways: readonly Runway[], isRotorcraft: boolean): Movement[] {
  const { descent, climb, ground, isUnheard } = valley;
  const arrival = descent.length > 0 ? new Side(valley, 1, runways, isRotorcraft).contact() : null;
  const departure = climb.length > 0 ? new Side(valley, -1, runways, isRotorcraft).contact() : null;
  const stop = [
    ...arrival ? [movementOf("landing", arrival)] : [],
    ...departure ? [movementOf("takeoff", departure)] : [],
  ];
  if (descent.length === 0 || climb.length === 0) return stop;
  const [low, high] = [firstWithin(descent, STEP_FT), firstWithin(climb, STEP_FT)];
  const seconds = high.seconds - low.seconds;
  const fit = arrival?.fit;
  const isThrough = fit &&
    fit.runway.offsetOf(high).alongM - fit.runway.offsetOf(low).alongM >=
      ROLLING_SHARE * fit.speedMps * seconds;
  // A climb's fit is too loose to show a touch where the approach, which was heard too, shows none.
  if (ground.length > 0 || arrival?.isHeard || departure?.isHeard && (isUnheard || !isThrough)) {
    return isThrough ? [movementOf("touch_and_go", arrival!)] : stop;
  }
  if (!isUnheard) return goAround(valley, runways);
  if (isThrough) return unheardPassage(valley, arrival!, departure);
  // With only one side to go by, the silence could as well hold a touch-and-go.
  const hasStopped = seconds >= (arrival && departure ? SHORTEST_STOP_SECONDS : SURE_STOP_SECONDS);
  return hasStopped && metresBetween(low, high) < FLYING_MPS * seconds ? stop : [];
}

import type { Movement } from "../protocol/flight.ts";
import { bearingDeg, distanceNm, RADIANS, travel } from "../protocol/sphere.ts";
import { type Airport, beside, runwayIdent } from "./airports.ts";
import { Pilot } from "./path.ts";
import type { Random } from "./random.ts";

/** The shape of a rectangular circuit. Heights are above the airport. */
interface Circuit {
  heightFt: number;
  /** How far past the threshold the first turn begins. */
  upwindNm: number;
  /** The time that each of the four turns takes. */
  turnSeconds: number;
  /** The least and the most time on the crosswind leg, which sets the circuit's width. */
  crosswindSeconds: readonly [number, number];
  /** Where the last turn ends: how far before the threshold, and how high. */
  finalNm: number;
  finalFt: number;
}

interface Performance {
  liftOffKt: number;
  circuitKt: number;
  climbFpm: number;
  /** The length of the final approach, for an aircraft that comes from elsewhere. */
  finalNm: number;
  circuit: Circuit;
}

export const JET: Performance = {
  liftOffKt: 145,
  circuitKt: 210,
  climbFpm: 2_400,
  finalNm: 8,
  circuit: {
    heightFt: 3_000,
    upwindNm: 3,
    turnSeconds: 40,
    crosswindSeconds: [30, 60],
    finalNm: 7,
    finalFt: 2_275,
  },
};
export const PISTON: Performance = {
  liftOffKt: 60,
  circuitKt: 90,
  climbFpm: 700,
  finalNm: 2,
  circuit: {
    heightFt: 1_000,
    upwindNm: 1.2,
    turnSeconds: 20,
    crosswindSeconds: [10, 20],
    finalNm: 1.05,
    finalFt: 500,
  },
};

/** A slope of three degrees. */
const DESCENT_FT_PER_NM = 318;
const TAXI_KT = 14;
/** How far past the threshold an aircraft touches down. */
const TOUCHDOWN_NM = 0.15;
/** A go-around's descent flattens over this height, and its climb steepens over the same. */
const ROUND_OUT_FT = 15;
const ROUND_OUT_SECONDS = 3;

/** How one class of aircraft uses one airport. Each method adds to a path, and marks the movements that it flies. */
export class Procedures {
  constructor(
    private readonly airport: Airport,
    private readonly aircraft: Performance,
    private readonly random: Random,
  ) {}

  /** From a stand along the taxiway to the runway, and along the runway to the lift-off. */
  takeOff(): Pilot {
    const { airport, aircraft, random } = this;
    const standNm = random.between(0.3, 0.9);
    const pilot = new Pilot({
      ...beside(airport, standNm, 0.25),
      altitudeFt: airport.elevationFt,
      speedKt: 0,
      trackDeg: airport.runwayDeg - 90,
      onGround: true,
    });
    pilot.go(random.between(20, 60)).goTo(beside(airport, standNm, 0.1), { speedKt: TAXI_KT })
      .goTo(beside(airport, 0, 0.1)).goTo(beside(airport, 0, 0.015)).goTo(beside(airport, 0.06))
      .goTo(beside(airport, 0.06 + aircraft.liftOffKt / 180), { speedKt: aircraft.liftOffKt });
    return this.#mark(pilot, "takeoff").liftOff();
  }

  /** A take-off, and a climb straight ahead. */
  depart(): Pilot {
    const { airport, aircraft } = this;
    const altitudeFt = airport.elevationFt + aircraft.climbFpm * 1.25;
    return this.takeOff().go(75, { altitudeFt, speedKt: aircraft.circuitKt });
  }

  /** From anywhere down to a base leg, and to the start of the final approach. */
  approach(pilot: Pilot): Pilot {
    const { airport, aircraft: { finalNm, circuitKt } } = this;
    const [left, right] = [-1, 1].map((side) => beside(airport, -finalNm * 1.3, side * finalNm * 0.5));
    const base = distanceNm(pilot.now, left) < distanceNm(pilot.now, right) ? left : right;
    const finalFt = airport.elevationFt + finalNm * DESCENT_FT_PER_NM;
    const baseFt = finalFt + finalNm * 100;
    const descentNm = Math.max(finalNm, (pilot.now.altitudeFt - baseFt) / DESCENT_FT_PER_NM);
    if (distanceNm(pilot.now, base) > descentNm + 10) {
      pilot.goTo(travel(base, bearingDeg(base, pilot.now), descentNm));
    }
    return pilot.goTo(base, { altitudeFt: baseFt, speedKt: circuitKt })
      .goTo(beside(airport, -finalNm), { altitudeFt: finalFt, speedKt: this.#approachKt });
  }

  /** From a climb along the runway's line, once round to the final approach. `side` is -1 for left turns, 1 for right. */
  circuit(pilot: Pilot, side: number): Pilot {
    const { airport, aircraft: { circuit, circuitKt, climbFpm } } = this;
    const { turnSeconds, finalNm } = circuit;
    const topFt = airport.elevationFt + circuit.heightFt;
    const climbedFt = (seconds: number): number =>
      Math.min(topFt, pilot.now.altitudeFt + climbFpm * seconds / 60);
    const climb = (seconds: number, turnDeg: number): Pilot =>
      pilot.go(seconds, { altitudeFt: climbedFt(seconds) }, turnDeg);

    const upwindEnd = beside(airport, circuit.upwindNm);
    const climbKt = (this.#approachKt + circuitKt) / 2;
    const upwindSeconds = distanceNm(pilot.now, upwindEnd) / ((pilot.now.speedKt + climbKt) / 2) * 3_600;
    pilot.goTo(upwindEnd, { altitudeFt: climbedFt(upwindSeconds), speedKt: climbKt });
    climb(turnSeconds, side * 90);
    climb(this.random.between(...circuit.crosswindSeconds), 0);
    climb(turnSeconds, side * 90);

    const offRunwayDeg = bearingDeg(airport.threshold, pilot.now) - airport.runwayDeg;
    const asideNm = distanceNm(airport.threshold, pilot.now) * Math.sin(offRunwayDeg * RADIANS);
    pilot.goTo(beside(airport, 0, asideNm), { altitudeFt: topFt, speedKt: circuitKt })
      .goTo(beside(airport, -finalNm, asideNm), { speedKt: this.#approachKt });

    // The base leg ends one radius from the runway's line, so that the last turn rolls out on that line.
    const radiusNm = this.#approachKt * turnSeconds / 3_600 / (Math.PI / 2);
    const thirdFt = (circuit.heightFt - circuit.finalFt) / 3;
    return pilot.go(turnSeconds, { altitudeFt: topFt - thirdFt }, side * 90)
      .goTo(beside(airport, -finalNm - radiusNm, side * radiusNm), { altitudeFt: topFt - 2 * thirdFt })
      .go(turnSeconds, { altitudeFt: airport.elevationFt + circuit.finalFt }, side * 90);
  }

  /** Down the final approach to the runway's line and the glide path, at a height above the airport. */
  descendTo(pilot: Pilot, heightFt: number): Pilot {
    const { airport, aircraft: { circuit, liftOffKt } } = this;
    const shareLeft = heightFt / circuit.finalFt;
    return pilot.goTo(beside(airport, TOUCHDOWN_NM - shareLeft * (circuit.finalNm + TOUCHDOWN_NM)), {
      altitudeFt: airport.elevationFt + heightFt,
      speedKt: liftOffKt * (0.95 + 0.2 * shareLeft),
    });
  }

  /** Down the final approach to `lowestFt` above the airport, and into a climb. */
  goAround(pilot: Pilot, lowestFt: number): Pilot {
    const altitudeFt = this.airport.elevationFt + lowestFt;
    this.descendTo(pilot, lowestFt + ROUND_OUT_FT).go(ROUND_OUT_SECONDS, { altitudeFt });
    return this.#mark(pilot, "go_around").go(ROUND_OUT_SECONDS, { altitudeFt: altitudeFt + ROUND_OUT_FT });
  }

  /** Down the final approach, and along the runway to the next lift-off. */
  touchAndGo(pilot: Pilot, reportsGround: boolean): Pilot {
    const { liftOffKt } = this.aircraft;
    this.#mark(this.descendTo(pilot, 0), "touch_and_go").touchDown(reportsGround);
    return pilot.go(this.random.between(5, 9), { speedKt: liftOffKt * 0.75 })
      .go(this.random.between(6, 9), { speedKt: liftOffKt }).liftOff();
  }

  /** Down the final approach, and off the runway to a stand. */
  land(pilot: Pilot): Pilot {
    const { airport, random } = this;
    const exitNm = TOUCHDOWN_NM + this.aircraft.liftOffKt / 150;
    const standNm = random.between(0.1, exitNm - 0.2);
    return this.#mark(this.descendTo(pilot, 0), "landing").touchDown()
      .goTo(beside(airport, exitNm), { speedKt: TAXI_KT }).goTo(beside(airport, exitNm, 0.1))
      .goTo(beside(airport, standNm, 0.1)).goTo(beside(airport, standNm, 0.25), { speedKt: 0 })
      .go(random.between(20, 60));
  }

  get #approachKt(): number {
    return this.aircraft.liftOffKt * 1.15;
  }

  #mark(pilot: Pilot, kind: Movement["kind"]): Pilot {
    pilot.now.movement = { kind, airport: this.airport.ident, runway: runwayIdent(this.airport.runwayDeg) };
    return pilot;
  }
}

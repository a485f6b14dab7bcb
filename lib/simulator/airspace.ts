import type { Coordinates } from "../protocol/frame.ts";
import { Pilot, type Waypoint } from "./path.ts";
import type { Random } from "./random.ts";
import { bearingDeg, distanceNm, travel } from "../protocol/sphere.ts";

export const FLIGHT_KINDS = [
  "arrival",
  "departure",
  "overflight",
  "regional",
  "light",
  "helicopter",
  "patrol",
] as const;
export type FlightKind = (typeof FLIGHT_KINDS)[number];

/** How far the station hears. */
export const RANGE_NM = 150;

interface Airport {
  /** Where the runway begins. */
  threshold: Coordinates;
  runwayDeg: number;
  elevationFt: number;
}

interface Performance {
  liftOffKt: number;
  circuitKt: number;
  climbFpm: number;
  finalNm: number;
}

const JET: Performance = { liftOffKt: 145, circuitKt: 210, climbFpm: 2_400, finalNm: 8 };
const PISTON: Performance = { liftOffKt: 60, circuitKt: 90, climbFpm: 700, finalNm: 2 };
/** A slope of three degrees. */
const DESCENT_FT_PER_NM = 318;
const TAXI_KT = 14;

/** A place `aheadNm` along the runway's line from its threshold, and `asideNm` to the right of that. */
function beside(airport: Airport, aheadNm: number, asideNm = 0): Coordinates {
  return travel(travel(airport.threshold, airport.runwayDeg, aheadNm), airport.runwayDeg + 90, asideNm);
}

/** A main airport at the centre, a regional one and an airfield, and the paths that aircraft take among them. */
export class Airspace {
  readonly #centre: Coordinates;
  readonly #random: Random;
  readonly #main: Airport;
  readonly #regional: Airport;
  readonly #airfield: Airport;

  constructor(centre: Coordinates, random: Random) {
    this.#centre = centre;
    this.#random = random;
    const airport = (distance: number): Airport => ({
      threshold: travel(centre, random.between(0, 360), distance),
      runwayDeg: random.integer(1, 36) * 10,
      elevationFt: random.integer(1, 20) * 25,
    });
    this.#main = airport(1);
    this.#regional = airport(random.between(85, 110));
    this.#airfield = airport(random.between(18, 30));
  }

  /** A new path of that kind, from the moment the station first hears the aircraft to the last. */
  plan(kind: FlightKind): Waypoint[] {
    return this[kind]().path;
  }

  private arrival(): Pilot {
    const pilot = this.#enter(this.#random.between(0, 360), this.#main.threshold);
    return this.#land(pilot, this.#main, JET);
  }

  private departure(): Pilot {
    const pilot = this.#takeOff(this.#main, JET);
    const exit = this.#edge(this.#random.between(0, 360));
    pilot.goTo(travel(pilot.now, bearingDeg(pilot.now, exit), 16), { altitudeFt: 10_000, speedKt: 280 });
    const topOfClimb = travel(pilot.now, bearingDeg(pilot.now, exit), 85);
    return pilot.goTo(topOfClimb, this.#cruise()).goTo(exit);
  }

  private overflight(): Pilot {
    const entryDeg = this.#random.between(0, 360);
    const exit = this.#edge(entryDeg + this.#random.between(100, 260));
    const turningPoint = travel(this.#centre, entryDeg, this.#random.between(40, 90));
    return this.#enter(entryDeg, turningPoint).goTo(turningPoint).goTo(exit);
  }

  private regional(): Pilot {
    const [from, to] = this.#random.chance(0.5) ? [this.#main, this.#regional] : [this.#regional, this.#main];
    const pilot = this.#takeOff(from, JET);
    const topOfClimb = travel(pilot.now, bearingDeg(pilot.now, to.threshold), 25);
    pilot.goTo(topOfClimb, { altitudeFt: this.#random.integer(11, 14) * 1_000, speedKt: 300 }).go(60);
    return this.#land(pilot, to, JET);
  }

  private light(): Pilot {
    const random = this.#random;
    const pilot = this.#takeOff(this.#airfield, PISTON);
    const outboundDeg = random.between(0, 360);
    const cruise = { altitudeFt: random.integer(2, 4) * 1_000 + 500, speedKt: random.between(95, 130) };
    pilot.goTo(travel(this.#airfield.threshold, outboundDeg, random.between(10, 14)), cruise);
    pilot.goTo(
      travel(this.#airfield.threshold, outboundDeg + random.between(40, 90), random.between(15, 22)),
    );
    return this.#land(pilot, this.#airfield, PISTON);
  }

  private helicopter(): Pilot {
    const random = this.#random;
    const pad = this.#somewhere(2, 12);
    const groundFt = this.#main.elevationFt;
    const trackDeg = random.between(0, 360);
    const pilot = new Pilot({ ...pad, altitudeFt: groundFt, speedKt: 0, trackDeg, onGround: true });
    pilot.go(30).liftOff().go(20, { altitudeFt: groundFt + 150, speedKt: 25 })
      .go(90, { altitudeFt: groundFt + random.integer(8, 14) * 100, speedKt: 110 });
    pilot.goTo(travel(pad, random.between(0, 360), random.between(8, 18))).go(30, { speedKt: 60 });
    const orbits = random.integer(1, 3);
    pilot.go(orbits * 120, {}, orbits * 360).go(30, { speedKt: 110 });
    pilot.goTo(travel(pad, bearingDeg(pad, pilot.now), 2)).goTo(pad, {
      altitudeFt: groundFt + 50,
      speedKt: 5,
    });
    return pilot.go(15, { altitudeFt: groundFt, speedKt: 0 }).touchDown().go(30);
  }

  /** A racetrack flown for hours: the longest flights that a station hears. */
  private patrol(): Pilot {
    const pilot = new Pilot({
      ...this.#somewhere(30, 90),
      altitudeFt: this.#random.integer(18, 26) * 1_000,
      speedKt: this.#random.between(260, 320),
      trackDeg: this.#random.between(0, 360),
      onGround: false,
    });
    for (let leg = this.#random.integer(30, 40); leg > 0; leg--) pilot.go(360).go(120, {}, 180);
    return pilot;
  }

  #edge(bearing: number): Coordinates {
    return travel(this.#centre, bearing, RANGE_NM * this.#random.between(0.9, 1));
  }

  #somewhere(nearestNm: number, farthestNm: number): Coordinates {
    return travel(this.#centre, this.#random.between(0, 360), this.#random.between(nearestNm, farthestNm));
  }

  #cruise(): { altitudeFt: number; speedKt: number } {
    return { altitudeFt: this.#random.integer(29, 39) * 1_000, speedKt: this.#random.between(400, 510) };
  }

  #enter(bearing: number, towards: Coordinates): Pilot {
    const entry = this.#edge(bearing);
    return new Pilot({ ...entry, ...this.#cruise(), trackDeg: bearingDeg(entry, towards), onGround: false });
  }

  /** From a stand along the taxiway to the runway, and up to circuit height. */
  #takeOff(airport: Airport, aircraft: Performance): Pilot {
    const standNm = this.#random.between(0.3, 0.9);
    const pilot = new Pilot({
      ...beside(airport, standNm, 0.25),
      altitudeFt: airport.elevationFt,
      speedKt: 0,
      trackDeg: airport.runwayDeg - 90,
      onGround: true,
    });
    pilot.go(this.#random.between(20, 60)).goTo(beside(airport, standNm, 0.1), { speedKt: TAXI_KT })
      .goTo(beside(airport, 0, 0.1)).goTo(beside(airport, 0, 0.015)).goTo(beside(airport, 0.06))
      .goTo(beside(airport, 0.06 + aircraft.liftOffKt / 180), { speedKt: aircraft.liftOffKt });
    const altitudeFt = airport.elevationFt + aircraft.climbFpm * 1.25;
    return pilot.liftOff().go(75, { altitudeFt, speedKt: aircraft.circuitKt });
  }

  /** Down to a base leg, along the glide path, and off the runway to a stand. */
  #land(pilot: Pilot, airport: Airport, aircraft: Performance): Pilot {
    const { finalNm, circuitKt, liftOffKt } = aircraft;
    const [left, right] = [-1, 1].map((side) => beside(airport, -finalNm * 1.3, side * finalNm * 0.5));
    const base = distanceNm(pilot.now, left) < distanceNm(pilot.now, right) ? left : right;
    const finalFt = airport.elevationFt + finalNm * DESCENT_FT_PER_NM;
    const baseFt = finalFt + finalNm * 100;
    const descentNm = Math.max(finalNm, (pilot.now.altitudeFt - baseFt) / DESCENT_FT_PER_NM);
    if (distanceNm(pilot.now, base) > descentNm + 10) {
      pilot.goTo(travel(base, bearingDeg(base, pilot.now), descentNm));
    }
    const exitNm = 0.15 + liftOffKt / 150;
    const standNm = this.#random.between(0.1, exitNm - 0.2);
    return pilot.goTo(base, { altitudeFt: baseFt, speedKt: circuitKt })
      .goTo(beside(airport, -finalNm), { altitudeFt: finalFt, speedKt: liftOffKt * 1.15 })
      .goTo(beside(airport, 0.15), { altitudeFt: airport.elevationFt, speedKt: liftOffKt * 0.95 }).touchDown()
      .goTo(beside(airport, exitNm), { speedKt: TAXI_KT }).goTo(beside(airport, exitNm, 0.1))
      .goTo(beside(airport, standNm, 0.1)).goTo(beside(airport, standNm, 0.25), { speedKt: 0 })
      .go(this.#random.between(20, 60));
  }
}

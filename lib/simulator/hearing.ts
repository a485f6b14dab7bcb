/** Where a station cannot hear. Nothing here draws a random number, so a limit changes no flight and no other frame. */
import type { Coordinates } from "../protocol/frame.ts";
import { bearingDeg, distanceNm } from "../protocol/sphere.ts";
import type { Airport } from "./airports.ts";
import type { State } from "./path.ts";
import type { Weather } from "./weather.ts";

/** Clockwise from one bearing to the other, each from 0 to 360 degrees from true north. */
export interface Sector {
  fromDeg: number;
  toDeg: number;
}

export interface HearingLimits {
  /** No frame is heard from these bearings, beyond 2 NM. */
  blindSector?: Sector;
  /** No frame is heard from lower than this above the nearest airport. Default 0, which is no floor. */
  floorFt?: number;
}

/** An aircraft this near is heard through any obstacle. */
const BLIND_BEYOND_NM = 2;

export class Hearing {
  constructor(
    private readonly limits: HearingLimits,
    private readonly station: Coordinates,
    private readonly airports: readonly Airport[],
    private readonly weather: Weather,
  ) {}

  reaches(state: State): boolean {
    return !this.#isInBlindSector(state) && !this.#isBelowFloor(state);
  }

  #isInBlindSector(state: State): boolean {
    if (this.limits.blindSector === undefined) return false;
    const { fromDeg, toDeg } = this.limits.blindSector;
    const widthDeg = toDeg >= fromDeg ? toDeg - fromDeg : toDeg - fromDeg + 360;
    const intoSectorDeg = (bearingDeg(this.station, state) - fromDeg + 720) % 360;
    return intoSectorDeg < widthDeg && distanceNm(this.station, state) > BLIND_BEYOND_NM;
  }

  #isBelowFloor(state: State): boolean {
    const { airports, weather, limits: { floorFt } } = this;
    if (!floorFt) return false;
    const heightMslFt = weather.heightMslFt(state.altitudeFt);
    const isLowOver = ({ elevationFt }: Airport): boolean =>
      heightMslFt - weather.heightMslFt(elevationFt) < floorFt;
    // Most aircraft are far above every airport, and then the nearest need not be found.
    if (!airports.some(isLowOver)) return false;
    const distancesNm = airports.map(({ threshold }) => distanceNm(state, threshold));
    return isLowOver(airports[distancesNm.indexOf(Math.min(...distancesNm))]);
  }
}

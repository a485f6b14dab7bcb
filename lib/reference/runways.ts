/** Runways as they are stored, and the geometry of one. Pure. */
import type { Coordinates } from "../protocol/frame.ts";
import { lookAt, METRES_PER_NM, RADIANS, type Sight } from "../protocol/sphere.ts";
import type { StoredRunway } from "./entries.ts";

/** How far from a place runways are looked for. No movement is judged from a point that lies further from its runway. */
const REACH_DEG = 0.12;

/** The field that holds the list of the runways whose first end lies in the same square of one degree. */
export function runwayField({ latitude, longitude }: Coordinates): string {
  return `square:${Math.floor(latitude)}:${(Math.floor(longitude) + 360) % 360}`;
}

/** The fields that have every runway within reach of the place. */
export function runwayFieldsAround({ latitude, longitude }: Coordinates): string[] {
  const eastDeg = Math.min(1, REACH_DEG / Math.cos(latitude * RADIANS));
  return [-REACH_DEG, REACH_DEG].flatMap((north) =>
    [-eastDeg, 0, eastDeg].map((east) =>
      runwayField({ latitude: latitude + north, longitude: longitude + east })
    )
  );
}

/** Where a place lies: how far down the runway from its beginning, and how far to either side of its line. */
export interface Offset {
  alongM: number;
  asideM: number;
}

/** A runway in one of its two directions. */
export class Runway {
  readonly airport: string;
  readonly ident: string;
  readonly oppositeIdent: string;
  readonly headingDeg: number;
  readonly lengthM: number;
  readonly start: Coordinates;
  readonly end: Coordinates;
  /** The elevations at the runway's beginning and its end. NaN when neither is known. */
  readonly #elevationsFt: [number, number];

  static bothWays([airport, one, other]: StoredRunway): Runway[] {
    return [new Runway([airport, one, other]), new Runway([airport, other, one])];
  }

  private constructor([airport, start, end]: StoredRunway) {
    [this.airport, this.ident, this.oppositeIdent] = [airport, start[0], end[0]];
    this.start = { latitude: start[1], longitude: start[2] };
    this.end = { latitude: end[1], longitude: end[2] };
    this.#elevationsFt = [start[3] ?? end[3] ?? NaN, end[3] ?? start[3] ?? NaN];
    const { bearingDeg, distanceNm } = this.#sightOf(this.end);
    [this.headingDeg, this.lengthM] = [bearingDeg, distanceNm * METRES_PER_NM];
  }

  offsetOf(place: Coordinates): Offset {
    const { bearingDeg, distanceNm } = this.#sightOf(place);
    const [awayM, angle] = [distanceNm * METRES_PER_NM, (bearingDeg - this.headingDeg) * RADIANS];
    return { alongM: awayM * Math.cos(angle), asideM: Math.abs(awayM * Math.sin(angle)) };
  }

  /** The distance from the nearest point of the runway's centre line. */
  distanceM(place: Coordinates): number {
    const { alongM, asideM } = this.offsetOf(place);
    return Math.hypot(Math.max(0, -alongM, alongM - this.lengthM), asideM);
  }

  elevationFtAt(alongM: number): number {
    const [startFt, endFt] = this.#elevationsFt;
    return startFt + (endFt - startFt) * Math.max(0, Math.min(1, alongM / this.lengthM));
  }

  #sightOf(place: Coordinates): Sight {
    return lookAt(this.start, place, { bearingDeg: NaN, distanceNm: NaN });
  }
}

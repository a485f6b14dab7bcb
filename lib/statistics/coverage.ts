/** What each of several stations adds to the others. Pure. */
import type { Coordinates } from "../protocol/frame.ts";
import { SECTOR_DEG } from "../protocol/radio.ts";
import { lookAt, METRES_PER_NM, RADIANS, travel } from "../protocol/sphere.ts";
import type { StationCoverage } from "../protocol/statistics.ts";

/** Each sector is tried at the middle of so many rings of equal area. */
const RINGS = 24;

export interface Outline {
  position: Coordinates | null;
  outlineM: readonly number[];
}

function covers({ position, outlineM }: Outline, place: Coordinates): boolean {
  if (!position) return false;
  const { bearingDeg, distanceNm } = lookAt(position, place, { bearingDeg: NaN, distanceNm: NaN });
  return distanceNm * METRES_PER_NM <= outlineM[Math.floor((bearingDeg + 360) % 360 / SECTOR_DEG)];
}

/**
 * The area that a station covers, and the part that no other does. Both are null for a station whose position is not
 * known.
 */
export function areasOf(
  { position, outlineM }: Outline,
  others: readonly Outline[],
): Pick<StationCoverage, "area_km2" | "sole_area_km2"> {
  if (!position) return { area_km2: null, sole_area_km2: null };
  let [areaKm2, soleKm2] = [0, 0];
  outlineM.forEach((rangeM, sector) => {
    const ringKm2 = (rangeM / 1000) ** 2 * SECTOR_DEG * RADIANS / 2 / RINGS;
    for (let ring = 0; ring < RINGS; ring++) {
      const awayNm = rangeM * Math.sqrt((ring + 0.5) / RINGS) / METRES_PER_NM;
      const place = travel(position, (sector + 0.5) * SECTOR_DEG, awayNm);
      areaKm2 += ringKm2;
      if (!others.some((other) => covers(other, place))) soleKm2 += ringKm2;
    }
  });
  return { area_km2: Math.round(areaKm2), sole_area_km2: Math.round(soleKm2) };
}

/** An area's corners as the editor has them: as text with one corner on each line. Pure. */
import type { ListedArea, LonLat } from "../../lib/rules/area.ts";
import { numberOf } from "../../lib/rules/checked.ts";
import { isDrawable } from "./usable.ts";

/** An imported border may have thousands of corners, and a handle for each would hide the map. */
export const MAX_EDITED_CORNERS = 300;

export function cornersText(corners: LonLat[]): string {
  return corners.map(([longitude, latitude]) => `${latitude}, ${longitude}`).join("\n");
}

export function readCorners(text: string): { corners: LonLat[]; error: string | null } {
  const corners: LonLat[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const [latitude, longitude, ...more] = line.trim().split(/[\s,;]+/).map(numberOf);
    if (!(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180) || more.length > 0) {
      return { corners, error: `line ${index + 1} must be a latitude and a longitude, such as 51.47, -0.46` };
    }
    corners.push([longitude, latitude]);
  }
  return { corners, error: null };
}

/** The rings of an area whose outline can be edited here, or null for any other area. */
export function editableRingsOf(area: ListedArea | undefined): LonLat[][] | null {
  if (!area || !isDrawable(area)) return [[]];
  const { geometry } = area;
  // A ring repeats its first corner at its end.
  return geometry.type === "Polygon" && geometry.coordinates[0].length - 1 <= MAX_EDITED_CORNERS
    ? geometry.coordinates
    : null;
}

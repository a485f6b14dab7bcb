/** What a stored area can be used for. Pure. */
import { checkArea, type ListedArea } from "../../lib/rules/area.ts";

/** An area that was found invalid in storage may have no shape to draw. */
export function isDrawable(area: ListedArea): boolean {
  return !area.problem || checkArea(area).ok;
}

/** Only a polygon has an inside, in which flights can be looked for. */
export function isSearchable(area: ListedArea): boolean {
  return !area.problem && area.geometry.type.endsWith("Polygon");
}

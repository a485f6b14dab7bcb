/**
 * Checks stored areas. A stored item is replaced and never changed, and `StoredDocument` keeps the same object for
 * an item that is the same, so whatever is worked out from a geometry holds for as long as that object lives.
 */
import { isFields } from "../protocol/json.ts";
import { type Area, checkAreaWith, checkGeometry, type Geometry, polygonsOf } from "./area.ts";
import type { Checked } from "./checked.ts";
import { Shape } from "./shape.ts";

const verdicts = new WeakMap<object, Checked<Geometry>>();
const shapes = new WeakMap<Geometry, Shape>();

/** As `checkArea`, for the flat form of a stored feature. Its geometry is checked only the first time. */
export function checkStoredArea(flat: unknown): Checked<Area> {
  return checkAreaWith(
    flat,
    (geometry) =>
      isFields(geometry) ? verdicts.getOrInsertComputed(geometry, verdictToKeep) : checkGeometry(geometry),
  );
}

/** The shape of a geometry that `checkStoredArea` gave, or null for a line or a point. */
export function shapeOf(geometry: Geometry): Shape | null {
  const polygons = polygonsOf(geometry);
  return polygons.length === 0 ? null : shapes.getOrInsertComputed(geometry, () => new Shape(polygons));
}

/**
 * A geometry that needed no tidying is kept in place of its checked copy, so that its points are not in memory
 * twice.
 */
function verdictToKeep(geometry: object): Checked<Geometry> {
  const checked = checkGeometry(geometry);
  const isTidy = checked.ok && JSON.stringify(checked.value) === JSON.stringify(geometry);
  return isTidy ? { ok: true, value: geometry as Geometry } : checked;
}

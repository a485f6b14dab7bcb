/** The place that a question is about: a circle, an area, or the part of an area within a circle. Pure. */
import type { Coordinates } from "../protocol/frame.ts";
import { coordinatesOf, EARTH_RADIUS_M, type Vector, vectorOf } from "../protocol/sphere.ts";
import type { Shape } from "../rules/shape.ts";

/** An area's edge is straight on the map and not on the globe, so the edge is followed in steps of this length. */
const EDGE_STEP_DEG = 0.25;
/** More than an edge can bulge within one step, and than a leg can sag below the ground. */
const SLACK_M = 200;

export interface Place {
  /** Distances and bearings are measured from here. */
  centre: Coordinates;
  /** Null for an area alone. */
  radiusM: number | null;
  area: { identifier: string; shape: Shape } | null;
  /** The place lies within this distance of `centre`, in a straight line through the Earth. */
  reachM: number;
}

export function circleAt(centre: Coordinates, radiusM: number, area: Place["area"] = null): Place {
  const reachM = 2 * EARTH_RADIUS_M * Math.sin(Math.min(Math.PI, radiusM / EARTH_RADIUS_M) / 2);
  return { centre, radiusM, area, reachM };
}

export function areaAlone(identifier: string, shape: Shape): Place {
  const outline: Vector[] = [];
  for (const [[west, south], [east, north]] of shape.edges()) {
    const steps = Math.ceil(Math.hypot(east - west, north - south) / EDGE_STEP_DEG);
    for (let step = 0; step < steps; step++) {
      const share = step / steps;
      outline.push(
        vectorOf({ latitude: south + (north - south) * share, longitude: west + (east - west) * share }),
      );
    }
  }
  // Each sum is twice the middle of the outline's box, and only the direction matters.
  const [x, y, z] = [0, 1, 2].map((axis) =>
    outline.reduce((least, point) => Math.min(least, point[axis]), Infinity) +
    outline.reduce((greatest, point) => Math.max(greatest, point[axis]), -Infinity)
  );
  const centre = coordinatesOf(x, y, z);
  const middle = vectorOf(centre);
  const reachM = SLACK_M + outline.reduce(
    (furthest, point) => Math.max(furthest, Math.hypot(...point.map((value, axis) => value - middle[axis]))),
    0,
  );
  // The outline of an area that spans much of the globe does not enclose the area.
  return {
    centre,
    radiusM: null,
    area: { identifier, shape },
    reachM: reachM > EARTH_RADIUS_M ? 3 * EARTH_RADIUS_M : reachM,
  };
}

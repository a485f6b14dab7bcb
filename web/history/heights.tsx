/** How high an aircraft was: above sea level where that is known, and else as a pressure altitude that is marked. */
import type { ComponentChildren } from "preact";
import { units } from "../app/display.ts";
import { Noted } from "../ui/table.tsx";
import type { Heights } from "./height_ranges.ts";

export function isPressureOnly({ on_ground, altitude, altitude_msl = null }: Heights): boolean {
  return !on_ground && altitude_msl === null && altitude !== null;
}

/** The height above `levelFt`. A height that comes from a pressure altitude is always marked as such. */
function heightAbove(heights: Heights, levelFt: number, pressureMark: string): ComponentChildren {
  const feet = heights.altitude_msl ?? heights.altitude;
  if (heights.on_ground) return "On the ground";
  if (feet === null) return "Not known";
  const text = units().text("height", feet - levelFt).replace(" ", "\u00a0");
  return isPressureOnly(heights) ? <Noted note={pressureMark}>≈{text}</Noted> : text;
}

/** For a place whose heading says "Above sea level". */
export function aboveSea(heights: Heights): ComponentChildren {
  return heightAbove(heights, 0, "pressure altitude");
}

export function aboveStation(heights: Heights, elevationFt: number): ComponentChildren {
  return heightAbove(heights, elevationFt, "from pressure");
}

/** For a place whose heading does not say what the height is measured from. */
export function notedHeight(heights: Heights): ComponentChildren {
  const isAboveSea = !heights.on_ground && typeof heights.altitude_msl === "number";
  return <Noted note={isAboveSea && "above sea level"}>{aboveSea(heights)}</Noted>;
}

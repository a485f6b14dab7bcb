import type { Theme } from "../app/theme.ts";
import type { Altitude } from "./plane.ts";

export const TOP_OF_SCALE_FT = 40_000;
const BANDS = 24;

/**
 * An altitude's place on the colour scale, from 0 to 1. Most hues go to low altitudes, where a few thousand feet
 * matter.
 */
export function placeOnScale(altitudeFt: number): number {
  return Math.sqrt(Math.min(1, Math.max(0, altitudeFt) / TOP_OF_SCALE_FT));
}

function scale(lightness: number, chroma: number): string[] {
  return Array.from(
    { length: BANDS + 1 },
    (_, band) => `oklch(${lightness} ${chroma} ${45 + band / BANDS * 265})`,
  );
}

export const SCALES: Record<Theme, string[]> = { light: scale(0.6, 0.16), dark: scale(0.78, 0.14) };
const GREYS: Record<Theme, string> = { light: "#6b7684", dark: "#9aa6b4" };

/** Grey on the ground, or when the altitude is unknown. */
export function altitudeColor(altitude: Altitude, theme: Theme): string {
  return typeof altitude === "number"
    ? SCALES[theme][Math.round(placeOnScale(altitude) * BANDS)]
    : GREYS[theme];
}

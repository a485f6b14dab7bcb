import type { Coordinates } from "../../lib/protocol/frame.ts";
import { RADIANS } from "../../lib/protocol/sphere.ts";

const MERCATOR_LIMIT_DEGREES = 85.0511;

/** Web Mercator, in which the world runs from 0 to 1. */
export function worldX(longitude: number): number {
  return longitude / 360 + 0.5;
}

export function worldY(latitude: number): number {
  const held = Math.max(-MERCATOR_LIMIT_DEGREES, Math.min(MERCATOR_LIMIT_DEGREES, latitude));
  return 0.5 - Math.atanh(Math.sin(held * RADIANS)) / (2 * Math.PI);
}

/** "51.478,-0.38", to about a metre. */
export function coordinatesText({ latitude, longitude }: Coordinates): string {
  return [latitude, longitude].map((degrees) => Number(degrees.toFixed(5))).join(",");
}

/** The same meridian, numbered so that a line from `near` does not go the long way round. */
export function unwrapped(longitude: number, near: number): number {
  return longitude + 360 * Math.round((near - longitude) / 360);
}

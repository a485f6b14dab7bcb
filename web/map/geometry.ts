import type { Coordinates } from "../../lib/protocol/frame.ts";
import { METRES_PER_DEG, RADIANS } from "../../lib/protocol/sphere.ts";

const MERCATOR_LIMIT_DEGREES = 85.0511;

/** A house is some tens of pixels wide at this zoom. */
export const MAX_ZOOM = 19;
export const TILE_PX = 512;

/** One tile of the built-in map. `left` and `top` are its corner, in pixels from the corner of the world. */
export interface Tile {
  pen: CanvasRenderingContext2D;
  zoom: number;
  /** The width of the whole world. */
  worldPx: number;
  left: number;
  top: number;
}

/** World coordinates are Web Mercator, scaled so that x and y each run from 0 to 1. */
export function worldX(longitude: number): number {
  return longitude / 360 + 0.5;
}

export function worldY(latitude: number): number {
  const held = Math.max(-MERCATOR_LIMIT_DEGREES, Math.min(MERCATOR_LIMIT_DEGREES, latitude));
  return 0.5 - Math.atanh(Math.sin(held * RADIANS)) / (2 * Math.PI);
}

export interface WorldPoint {
  x: number;
  y: number;
}

export function worldPointOf({ latitude, longitude }: Coordinates): WorldPoint {
  return { x: worldX(longitude), y: worldY(latitude) };
}

/** The width of the world at a zoom. */
export function worldPxAt(zoom: number): number {
  return 256 * 2 ** zoom;
}

/** The ground that one pixel covers at a latitude, when the world is `worldPx` wide. */
export function metresPerPx(worldPx: number, latitude: number): number {
  return 360 * METRES_PER_DEG * Math.cos(latitude * RADIANS) / worldPx;
}

export function longitudeAt(x: number): number {
  return (x - 0.5) * 360;
}

export function latitudeAt(y: number): number {
  return Math.atan(Math.sinh(Math.PI * (1 - 2 * y))) / RADIANS;
}

/** "51.478,-0.38", to about a metre. */
export function coordinatesText({ latitude, longitude }: Coordinates): string {
  return [latitude, longitude].map((degrees) => Number(degrees.toFixed(5))).join(",");
}

/** The longitude plus or minus whole turns, so that a line from the longitude `near` does not go the long way round. */
export function unwrapped(longitude: number, near: number): number {
  return longitude + 360 * Math.round((near - longitude) / 360);
}

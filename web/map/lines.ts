/** Draws trails and tracks on a canvas that lies over the map. */
import type { Theme } from "../app/theme.ts";
import { altitudeColor } from "./altitude_colors.ts";
import type { WorldPoint } from "./geometry.ts";
import type { TrackPoint } from "./trails.ts";

/** How each kind of leg of a whole track is drawn. */
const LEG_STROKES: [leg: TrackPoint["leg"], widthPx: number, dashPx: number[]][] = [
  [undefined, 2.5, []],
  ["relayed", 2.5, [5, 6]],
  ["unheard", 1, [1, 4]],
];

/**
 * The part of the world that the canvas shows. `left` and `top` are its corner, in pixels from the corner of the
 * world.
 */
export interface View {
  /** The width of the whole world. */
  worldPx: number;
  left: number;
  top: number;
  width: number;
  height: number;
  /** The width of the strip along each edge that lies outside the visible map, ready to be dragged into view. */
  marginPx?: number;
}

/**
 * Draws those legs of the lines that are of the kind `leg`. The legs are gathered by colour, so that thousands of
 * lines cost a few dozen strokes.
 */
export function drawLines(
  pen: CanvasRenderingContext2D,
  lines: TrackPoint[][],
  view: View,
  theme: Theme,
  leg?: TrackPoint["leg"],
): void {
  const paths = new Map<string, Path2D>();
  const middle = (view.left + view.width / 2) / view.worldPx;
  for (const points of lines) {
    if (points.length < 2) continue;
    const shift = Math.round(middle - points[points.length >> 1].x);
    let [x, y] = [(points[0].x + shift) * view.worldPx - view.left, points[0].y * view.worldPx - view.top];
    let path: Path2D | undefined;
    for (const point of points) {
      const toX = (point.x + shift) * view.worldPx - view.left;
      const toY = point.y * view.worldPx - view.top;
      if (Math.abs(toX - x) + Math.abs(toY - y) < 1.5) continue;
      if (point.leg !== leg) {
        [x, y, path] = [toX, toY, undefined];
        continue;
      }
      const color = altitudeColor(point.altitude, theme);
      const next = paths.get(color) ?? paths.set(color, new Path2D()).get(color)!;
      if (next !== path) next.moveTo(x, y);
      if (Math.abs(toX - x) < view.worldPx / 2) next.lineTo(toX, toY);
      else next.moveTo(toX, toY);
      [x, y, path] = [toX, toY, next];
    }
  }
  for (const [color, path] of paths) {
    pen.strokeStyle = color;
    pen.stroke(path);
  }
}

/** One flight's whole path, with each kind of leg in its own stroke. */
export function drawTrack(
  pen: CanvasRenderingContext2D,
  view: View,
  track: TrackPoint[],
  theme: Theme,
  weight = 1,
): void {
  pen.lineCap = "round";
  for (const [leg, widthPx, dashPx] of LEG_STROKES) {
    pen.lineWidth = widthPx * weight;
    pen.setLineDash(dashPx);
    drawLines(pen, [track], view, theme, leg);
  }
  pen.setLineDash([]);
}

/** Where a point in world coordinates lies on the canvas, in the copy of the world that is nearest. */
export function pixelOf({ x, y }: WorldPoint, view: View): [x: number, y: number] {
  const middle = (view.left + view.width / 2) / view.worldPx;
  return [(x + Math.round(middle - x)) * view.worldPx - view.left, y * view.worldPx - view.top];
}

/** Draws the tracks that a search has found, and finds the track under the pointer. */
import { type Theme, themeColor } from "../app/theme.ts";
import { altitudeColor } from "../map/altitude_colors.ts";
import type { WorldPoint } from "../map/geometry.ts";
import { drawLines, drawTrack, pixelOf, type View } from "../map/lines.ts";
import type { FoundTrack } from "./found_tracks.ts";

const MAX_UNCROWDED_TRACKS = 100;

/** Draws many tracks more faintly than a few, so that the busy routes stand out. */
export function drawTracks(
  pen: CanvasRenderingContext2D,
  view: View,
  tracks: FoundTrack[],
  theme: Theme,
): void {
  const isCrowded = tracks.length > MAX_UNCROWDED_TRACKS;
  const lines = tracks.map(({ points }) => points);
  pen.globalAlpha = isCrowded ? 0.4 : 0.7;
  pen.lineWidth = isCrowded ? 1 : 1.5;
  drawLines(pen, lines, view, theme);
  pen.setLineDash([4, 4]);
  drawLines(pen, lines, view, theme, "relayed");
  pen.setLineDash([]);
  pen.globalAlpha = 1;
  pen.strokeStyle = themeColor("map-land");
  for (const { spot } of tracks) {
    if (!spot) continue;
    pen.fillStyle = altitudeColor(spot.altitude, theme);
    pen.beginPath();
    pen.arc(...pixelOf(spot, view), isCrowded ? 2 : 4, 0, 2 * Math.PI);
    if (!isCrowded) pen.stroke();
    pen.fill();
  }
}

/**
 * Draws one track with a rim around it. The rim is made by filling the whole canvas, so no other track may be on that
 * canvas.
 */
export function drawMarked(
  pen: CanvasRenderingContext2D,
  view: View,
  { points }: FoundTrack,
  theme: Theme,
): void {
  drawTrack(pen, view, points, theme, 2.4);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = themeColor("text");
  pen.fillRect(0, 0, view.width, view.height);
  pen.globalCompositeOperation = "source-over";
  drawTrack(pen, view, points, theme, 1.2);
}

function distanceToLeg({ x, y }: WorldPoint, from: WorldPoint, to: WorldPoint): number {
  const [east, south] = [to.x - from.x, to.y - from.y];
  const [awayX, awayY] = [x - from.x - Math.round(x - from.x), y - from.y];
  const share = Math.max(0, Math.min(1, (awayX * east + awayY * south) / (east * east + south * south) || 0));
  return Math.sqrt((awayX - share * east) ** 2 + (awayY - share * south) ** 2);
}

/**
 * The nearest track within `reach`, measured to the track's closest point or to its line. `at` and `reach` are in
 * world coordinates.
 */
export function trackAt(
  tracks: FoundTrack[],
  at: WorldPoint,
  reach: number,
  part: "spot" | "line",
): FoundTrack | null {
  let nearest: FoundTrack | null = null;
  for (const track of tracks) {
    const points = part === "line" ? track.points : track.spot ? [track.spot] : [];
    for (let index = 0; index < points.length; index++) {
      const to = points[index];
      const distance = distanceToLeg(at, index === 0 || to.leg === "unheard" ? to : points[index - 1], to);
      if (distance < reach) [nearest, reach] = [track, distance];
    }
  }
  return nearest;
}

/** Loads the tracks of the flights that a search has found. */
import { useEffect, useState } from "preact/hooks";
import type { FlightPage, SkyFlight } from "../../lib/protocol/history.ts";
import { errorText } from "../app/api.ts";
import { type Theme, themeColor } from "../app/theme.ts";
import { altitudeColor } from "../map/altitude_colors.ts";
import { drawLines, drawTrack, pixelOf, type View } from "../map/scene.ts";
import { trackOf, type TrackPoint } from "../map/trails.ts";
import type { Filters } from "./search.ts";
import { skyPages } from "./sky_pages.ts";

/** More tracks or points than this would draw slowly, and show less than the heat map does. */
const [MAX_TRACKS, MAX_POINTS] = [5_000, 200_000];
const CROWD = 100;

export interface FoundTrack {
  flight: SkyFlight;
  points: TrackPoint[];
  /** The flight's closest point, in a search for a place. */
  spot?: TrackPoint;
}

export interface FoundTracks {
  tracks: FoundTrack[];
  state: "loading" | "whole" | "capped";
  warning?: string;
  error?: string;
}

const NONE: FoundTracks = { tracks: [], state: "loading" };

function foundTrackOf(flight: SkyFlight): FoundTrack {
  const { positions, closest } = flight;
  const spot = closest && trackOf([{ ...closest, altitude_msl: undefined }])[0];
  return { flight, points: trackOf(positions), spot };
}

async function* allTracks(query: Filters): AsyncGenerator<FoundTracks> {
  let tracks: FoundTrack[] = [];
  for await (const { flights, next, warning } of skyPages({ ...query, cursor: "" })) {
    tracks = [...tracks, ...flights.map(foundTrackOf)];
    const isFull = tracks.length >= MAX_TRACKS ||
      tracks.reduce((sum, { points }) => sum + points.length, 0) >= MAX_POINTS;
    yield { tracks, warning, state: next === null ? "whole" : isFull ? "capped" : "loading" };
    if (isFull) return;
  }
}

/**
 * The tracks of one page of the list. /api/sky answers in the list's order, but leaves out flights without positions
 * and always adds the flights in progress. So more are asked for than the page has.
 */
async function* listedTracks(query: Filters, page: FlightPage): AsyncGenerator<FoundTracks> {
  const lacking = new Set(page.flights.map(({ _id }) => _id));
  let [tracks, archivedCount]: [FoundTrack[], number] = [[], 0];
  for await (const { flights, next, warning } of skyPages({ ...query, limit: String(lacking.size + 50) })) {
    tracks = [...tracks, ...flights.filter(({ _id }) => lacking.delete(_id)).map(foundTrackOf)];
    archivedCount += flights.filter((flight) => !flight.in_progress).length;
    const isWhole = next === null || lacking.size === 0 || archivedCount >= page.flights.length;
    yield { tracks, warning, state: isWhole ? "whole" : "loading" };
    if (isWhole) return;
  }
}

/** Loads the tracks again whenever `page` changes. The result grows as the replies arrive. */
export function useFoundTracks(
  query: Filters,
  page: FlightPage | null,
  which: "listed" | "all",
): FoundTracks {
  const [loaded, setLoaded] = useState({ page, which, found: NONE });
  useEffect(() => {
    if (!page) return;
    let isWanted = true;
    let found = NONE;
    const load = async (): Promise<void> => {
      for await (found of which === "all" ? allTracks(query) : listedTracks(query, page)) {
        if (!isWanted) return;
        setLoaded({ page, which, found });
      }
    };
    load().catch((error) =>
      isWanted && setLoaded({ page, which, found: { ...found, error: errorText(error) } })
    );
    return () => void (isWanted = false);
  }, [page, which]);
  return loaded.page === page && loaded.which === which ? loaded.found : NONE;
}

/** Draws many tracks more faintly than a few, so that the busy routes stand out. */
export function drawTracks(
  pen: CanvasRenderingContext2D,
  view: View,
  tracks: FoundTrack[],
  theme: Theme,
): void {
  const isCrowded = tracks.length > CROWD;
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

type WorldPoint = Pick<TrackPoint, "x" | "y">;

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

/** Loads the tracks of the flights that a search has found. */
import { useEffect, useState } from "preact/hooks";
import type { FlightPage, SkyFlight } from "../../lib/protocol/history.ts";
import { errorText } from "../app/api.ts";
import { sumOf } from "../app/sum.ts";
import { trackOf, type TrackPoint } from "../map/trails.ts";
import type { Filters } from "./search.ts";
import { skyPages } from "./sky_pages.ts";

/** More tracks or points than this would draw slowly, and show less than the heat map does. */
const [MAX_TRACKS, MAX_POINTS] = [5_000, 200_000];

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
  const spot = closest && trackOf([{ ...closest, altitude_msl: closest.altitude_msl ?? undefined }])[0];
  return { flight, points: trackOf(positions), spot };
}

async function* allTracks(query: Filters): AsyncGenerator<FoundTracks> {
  let tracks: FoundTrack[] = [];
  for await (const { flights, next, warning } of skyPages({ ...query, cursor: "" })) {
    tracks = [...tracks, ...flights.map(foundTrackOf)];
    const isFull = tracks.length >= MAX_TRACKS ||
      sumOf(tracks, ({ points }) => points.length) >= MAX_POINTS;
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
  let tracks: FoundTrack[] = [];
  let archivedCount = 0;
  for await (const { flights, next, warning } of skyPages({ ...query, limit: String(lacking.size + 50) })) {
    const listed = flights.filter(({ _id }) => lacking.has(_id));
    for (const { _id } of listed) lacking.delete(_id);
    tracks = [...tracks, ...listed.map(foundTrackOf)];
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

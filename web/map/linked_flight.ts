import { useEffect, useRef } from "preact/hooks";
import type { LiveRecord } from "../../lib/protocol/flight.ts";
import { api, flightPath, hasStatus } from "../app/api.ts";
import { useLoad } from "../app/hooks.ts";
import { go, href } from "../app/router.ts";

const RETRY_MS = 2_000;
/** How often the archive is asked, since a flight that has just ended takes a moment to get there. */
const TRIES = 5;

/** Any error but 404 counts as archived, because the flight's page will meet the same error and show it. */
function isNotArchived(flightId: string): Promise<boolean> {
  return api(flightPath(flightId))
    .then(() => false, (error) => hasStatus(error, 404));
}

/**
 * Goes on to the page of the flight that a link named, once that flight is no longer the aircraft's flight in progress.
 * `found` is null until the processors have answered. While `isSkyWhole` is false, a missing processor may still hold
 * the flight. Returns whether the flight is being looked for in the archive.
 */
export function useLinkedFlight(
  flightId: string | null,
  found: { flight: LiveRecord | null } | null,
  isSkyWhole: boolean,
): boolean {
  const overId = found && found.flight?._id !== flightId ? flightId : null;
  const tries = useRef(0);
  useEffect(() => void (tries.current = 0), [overId]);
  const { data: isReady } = useLoad(
    overId,
    async () => {
      if (!await isNotArchived(overId!)) return true;
      if (!isSkyWhole) return false;
      tries.current++;
      return tries.current >= TRIES;
    },
    RETRY_MS,
  );
  useEffect(() => void (isReady && go(href("history", overId), "replace")), [isReady]);
  return overId !== null;
}

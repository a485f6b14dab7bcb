import { type Api, HttpError } from "../http/api.ts";
import { parseAddress } from "../protocol/frame.ts";
import { LIVE_FLIGHTS, LIVE_RECORD } from "../protocol/schemas/flight.ts";
import { unpackTracks } from "../protocol/tracks.ts";
import { finishFlight } from "../tracking/finish.ts";
import { closedSummaryOf } from "../tracking/summary.ts";
import type { Processor } from "./processor.ts";
import { type LivePath } from "../protocol/history.ts";
import { LIVE_PATH_QUERY, LIVE_PATHS } from "../protocol/schemas/history.ts";
import { slicer } from "../runtime/wait.ts";
import { livePathOf } from "./live_paths.ts";

export function mountLive(api: Api, processor: Processor): void {
  api.route(
    {
      method: "GET",
      path: "/api/aircraft/live",
      summary: "Flights in progress, with their latest values",
      reply: LIVE_FLIGHTS,
    },
    () => ({ aircraft: processor.liveFlights().map((flight) => flight.live()) }),
  );
  api.route(
    {
      method: "GET",
      path: "/api/console/own-paths",
      summary: "The paths of this processor's flights in progress",
      query: LIVE_PATH_QUERY,
      reply: LIVE_PATHS,
    },
    async ({ query }) => {
      const flights: LivePath[] = [];
      const pause = slicer();
      for (const flight of [...processor.openFlights()]) {
        const path = flight.open && livePathOf(processor, flight, query);
        if (path) flights.push(path);
        await pause();
      }
      return { flights, missing: [] };
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/aircraft/live/:icao_hex",
      summary: "One flight in progress, with its tracks",
      reply: LIVE_RECORD,
    },
    ({ params }) => {
      const flight = processor.liveFlight(parseAddress(params.icao_hex) ?? -1);
      if (!flight) throw new HttpError(404, `${params.icao_hex} has no flight in progress here`);
      const { reception } = closedSummaryOf(flight, "silence", processor.tracker.ttlUs);
      const whole = finishFlight({ ...flight.live(), reception }, processor.rawTracksOf(flight));
      return { ...whole.summary, ...unpackTracks(whole) };
    },
  );
}

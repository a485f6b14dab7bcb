import { FeedServer } from "../feeds/server.ts";
import { createWriter } from "../feeds/writers.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { US_PER_MS } from "../protocol/time.ts";
import type { SourceAddress } from "../runtime/settings/core.ts";
import { serveTraffic } from "./playback.ts";
import { DEFAULT_CENTRE, MAX_CENTRE_LATITUDE, MODE_S_KINDS, runwaysCsvOf, Traffic } from "./traffic.ts";

/** Serves a live sky around `station` on a free loopback port, until `signal` aborts. */
export function startDemoFeed(
  station: Coordinates | null,
  signal: AbortSignal,
): Promise<{ source: SourceAddress; station: Coordinates; runwaysCsv: string }> {
  const { latitude, longitude } = station ?? DEFAULT_CENTRE;
  const centre = {
    latitude: Math.max(-MAX_CENTRE_LATITUDE, Math.min(MAX_CENTRE_LATITUDE, latitude)),
    longitude,
  };
  const writer = createWriter("beast", { timeRecords: true });
  const server = new FeedServer(0, writer.heartbeat);
  // A new sky at each start: the same aircraft would jump back to where they were the last time.
  const seed = Date.now();
  const begin = (): Traffic =>
    new Traffic({
      aircraft: 60,
      seed,
      startUs: Date.now() * US_PER_MS,
      centre,
      kinds: [...MODE_S_KINDS, "circuit", "go_around", "circuit"],
      endingSoon: 8,
      emergencyShare: 0.01,
      mlatShare: 0.05,
      advisoryShare: 0.05,
    });
  // A bug in the feed surfaces as an unhandled rejection, which stops the role cleanly.
  void serveTraffic(server, begin, writer, 1, signal);
  return Promise.resolve({
    source: { host: server.host, port: server.port, tag: "1090" },
    station: centre,
    runwaysCsv: runwaysCsvOf({ seed, centre }),
  });
}

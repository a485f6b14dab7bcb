/** Simulated skies as recordings, with their truth. */
import { join } from "node:path";
import { createWriter } from "../../lib/feeds/writers.ts";
import { playTraffic } from "../../lib/simulator/playback.ts";
import { Traffic, type TrafficOptions } from "../../lib/simulator/traffic.ts";
import { tempFolder } from "./temp.ts";

/** Every sky has the same airports, whatever its seed. */
export async function recordSky(options: TrafficOptions & { durationSeconds: number }) {
  const folder = tempFolder();
  const [path, runways] = [join(folder, "sky.beast"), join(folder, "runways.csv")];
  const flights = [];
  const traffic = new Traffic({ siteSeed: 1, ...options, onFlightEnd: (flight) => flights.push(flight) });
  Deno.writeTextFileSync(runways, traffic.runwaysCsv());
  const write = (bytes) => Deno.writeFileSync(path, bytes, { append: true });
  await playTraffic(
    traffic,
    createWriter("beast", { timeRecords: true }),
    Infinity,
    write,
    new AbortController().signal,
  );
  return { path, runways, flights };
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { FlightRecord } from "../../lib/protocol/flight.ts";

/** The objects in a data folder's archive by key, read without the product's own reader. */
export function archivedObjects(dataDir: string, prefix = "flights"): Map<string, FlightRecord> {
  const folder = join(dataDir, "archive", prefix);
  const entries = existsSync(folder) ? [...Deno.readDirSync(folder)] : [];
  return new Map(
    entries.sort((a, b) => a.name < b.name ? -1 : 1).flatMap(({ name, isDirectory }) => {
      if (isDirectory) return [...archivedObjects(dataDir, `${prefix}/${name}`)];
      if (!name.endsWith(".json.gz")) return [];
      return [[
        `${prefix}/${name}`,
        JSON.parse(gunzipSync(Deno.readFileSync(join(folder, name))).toString()),
      ]];
    }),
  );
}

export function archivedFlights(dataDir: string): FlightRecord[] {
  return [...archivedObjects(dataDir).values()];
}

import { join } from "node:path";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import type { SharedState } from "../../lib/state/shared_state.ts";
import type { Settings } from "../../lib/runtime/settings/table.ts";

/** Short, so that flights reach the archive while someone is still looking. */
const DEMO_TTL_SECONDS = 20;

/** Starts a simulated feed, and returns settings under which nothing made up reaches a real archive or fleet. */
export async function demoSettings(
  settings: Settings,
  station: Coordinates | null,
  signal: AbortSignal,
  onRunways?: (csv: string) => void,
): Promise<Settings> {
  const { startDemoFeed } = await import("../../lib/simulator/demo.ts");
  const demo = await startDemoFeed(station, signal);
  onRunways?.(demo.runwaysCsv);
  return {
    ...settings,
    DATA_DIR: join(settings.DATA_DIR ?? "data", "demo"),
    RECEIVER_SOURCES: [demo.source],
    RECEIVER_NAME: settings.RECEIVER_NAME ?? "demo",
    LATITUDE: demo.station.latitude,
    LONGITUDE: demo.station.longitude,
    FLIGHT_TTL_SECONDS: settings.FLIGHT_TTL_SECONDS ?? DEMO_TTL_SECONDS,
    S3_BUCKET: undefined,
    REDIS_URL: undefined,
    REDIS_HOST: undefined,
    RABBITMQ_URL: undefined,
    RABBITMQ_HOST: undefined,
  };
}

/** The demo's airports are new at each start, and their runways replace those of the last. */
export async function loadDemoRunways(state: SharedState, dataDir: string, csv: string): Promise<void> {
  const { loadReference } = await import("../../lib/reference/load.ts");
  const path = join(dataDir, "runways.csv");
  await Deno.writeTextFile(path, csv);
  await loadReference(state, { kind: "runways", locations: [path], name: "demo" });
}

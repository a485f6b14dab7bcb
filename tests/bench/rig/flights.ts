import assert from "node:assert/strict";
import { join } from "node:path";
import type { FlightRecord } from "../../../lib/protocol/flight.ts";
import { archivedFlights } from "../../support/archive.ts";
import { runCommand } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";
import { STATION } from "./radio.ts";
import { Tape } from "./tape.ts";

export async function flightsOf(path: string, station: object): Promise<FlightRecord[]> {
  const DATA_DIR = tempFolder();
  const { code, stderr } = await runCommand(["import", path], { env: { DATA_DIR, ...station } });
  assert.equal(code, 0, stderr);
  return archivedFlights(DATA_DIR);
}

/** Three hours of twenty aircraft, as records. */
export function simulatedFlights(quick: boolean): Promise<FlightRecord[]> {
  const path = join(tempFolder(), "sky.beast");
  Deno.writeFileSync(
    path,
    new Tape({ aircraft: 20, durationSeconds: quick ? 120 : 10_800, timed: true }).toBytes(),
  );
  return flightsOf(path, STATION);
}

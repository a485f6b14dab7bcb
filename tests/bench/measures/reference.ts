import assert from "node:assert/strict";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Aircraft } from "../../../lib/protocol/flight.ts";
import { formatAddress } from "../../../lib/protocol/frame.ts";
import type { Env } from "../../support/child.ts";
import { startRole } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure } from "../measure.ts";
import { costOfCommand } from "../rig/usage.ts";

const TYPES = [
  "A320;00;AIRBUS A-320",
  "C172;00;CESSNA 172 Skyhawk",
  "B738;00;BOEING 737-800",
  "H60;10;SIKORSKY UH-60",
];

const hexOf = (row: number): string => formatAddress(0x100000 + row * 19);
const registrationOf = (row: number): string => `N${row.toString(36).toUpperCase().padStart(5, "1")}`;

/** A file in the layout of tar1090-db's aircraft.csv.gz. */
function writeAircraft(rows: number): string {
  const line = (row: number): string =>
    `${hexOf(row)};${registrationOf(row)};${TYPES[row % TYPES.length]};${
      1970 + row % 55
    };OWNER ${row} LLC;\n`;
  const path = join(tempFolder(), "aircraft.csv.gz");
  Deno.writeFileSync(path, gzipSync(Array.from({ length: rows }, (_, row) => line(row)).join("")));
  return path;
}

function measureLoad(store: "SQLite" | "Valkey"): Measure["prepare"] {
  return ({ quick, servers }) => {
    const rows = quick ? 20_000 : 600_000;
    const path = writeAircraft(rows);

    return async (): Promise<Figure[]> => {
      const redis = store === "Valkey" ? (await servers.redis()).freshDatabase().env : {};
      const env: Env = { DATA_DIR: tempFolder(), ...redis };
      const { seconds, peakMb } = await costOfCommand(["load", "aircraft", path], { env });

      await using role = await startRole("start", env);
      const { datasets } = await role.json<{ datasets: { rows: number }[] }>("/api/reference");
      assert.deepEqual(datasets.map((dataset) => dataset.rows), [rows]);
      for (const row of [0, rows / 2, rows - 1]) {
        const aircraft = await role.json<Aircraft>(`/api/aircraft?icao_hex=${hexOf(row)}`);
        assert.equal(aircraft.registration, registrationOf(row));
      }
      return [
        figure("Time", seconds, "s", { atMost: 30 }),
        figure("Peak memory", peakMb, "MB", { atMost: 200 }),
      ];
    };
  };
}

export const reference: Measure = {
  summary: "`load aircraft` with 600,000 rows, into SQLite",
  prepare: measureLoad("SQLite"),
};

export const referenceFleet: Measure = {
  summary: "The same file into Valkey",
  extra: true,
  prepare: measureLoad("Valkey"),
};

import assert from "node:assert/strict";
import type { Aircraft } from "../../../lib/protocol/flight.ts";
import type { Env } from "../../support/child.ts";
import { startRole } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure } from "../measure.ts";
import { hexOf, registrationOf, writeAircraft } from "../rig/reference_files.ts";
import { costOfCommand } from "../rig/usage.ts";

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

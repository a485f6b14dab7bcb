import assert from "node:assert/strict";
import { join } from "node:path";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { filesIn } from "../../fixtures/samples.ts";
import { tempFolder } from "../../support/temp.ts";
import { writeHistory } from "../../support/traces.ts";
import { figure, type Measure, sum } from "../measure.ts";
import { type CommandCost, costOfCommand } from "../rig/usage.ts";

const [AIRCRAFT, POINTS_PER_LEG] = [2_000, 250];

/** Every flight must arrive once and whole, and none as JSON. */
async function importOf(
  { folder, flights, points }: { folder: string; flights: number; points: number },
): Promise<CommandCost> {
  const DATA_DIR = tempFolder();
  const cost = await costOfCommand(["import", folder], { env: { DATA_DIR } });
  const index = new FlightIndex(DATA_DIR);
  const counts = await Array.fromAsync(index.searchAll(), ({ summary }) => summary.total_messages);
  index.close();
  assert.deepEqual([counts.length, sum(counts)], [flights, points]);
  assert(filesIn(join(DATA_DIR, "archive")).every((name) => name.endsWith(".parquet")));
  Deno.removeSync(DATA_DIR, { recursive: true });
  return cost;
}

export const traces: Measure = {
  summary: "`import` of a station's day of readsb traces, and of ten days",
  prepare({ quick }) {
    const [one, ten] = (quick ? [1, 2] : [1, 10]).map((days) => {
      const folder = tempFolder();
      return { folder, ...writeHistory(folder, days, quick ? 20 : AIRCRAFT, POINTS_PER_LEG) };
    });
    return async () => {
      const [day, days] = [await importOf(one), await importOf(ten)];
      return [
        figure("Points in a day", one.points / 1e6, "million"),
        figure("A day, into the tables and the index", day.cpuSeconds, "CPU-s", { atMost: 15 }),
        figure("Peak memory", day.peakMb, "MB", { atMost: 200 }),
        figure("Ten days", days.cpuSeconds, "CPU-s"),
        figure("Peak memory for ten days", days.peakMb, "MB", { atMost: 200 }),
        figure("Beside that for one day", days.peakMb / day.peakMb, "×", { atMost: 1.05 }),
      ];
    };
  },
};

import assert from "node:assert/strict";
import { linkSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { FlightRecord } from "../../../lib/protocol/flight.ts";
import { DETAIL_TABLES, type TableName } from "../../../lib/tables/layout.ts";
import { filesIn } from "../../fixtures/samples.ts";
import { HAVE_RECORDINGS, recordingPath } from "../../support/recordings.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure, sum } from "../measure.ts";
import { type Day, digestBytes, indexBytesPerFlight, makeDay } from "../rig/day.ts";
import { startStandalone } from "../rig/pipeline.ts";
import { flightsOf, simulatedFlights } from "../rig/flights.ts";
import { sustain } from "../rig/sustain.ts";
import { Tape } from "../rig/tape.ts";
import { type CommandCost, costOfCommand } from "../rig/usage.ts";

/** A station of 1,500 frames/s. */
const DAY_FRAMES = 130e6;

/** A new data folder with the day's index, and with links to its records. */
function copyOf({ dataDir }: Day): string {
  const copy = tempFolder();
  for (const name of filesIn(dataDir)) {
    mkdirSync(dirname(join(copy, name)), { recursive: true });
    (name.startsWith("archive") ? linkSync : Deno.copyFileSync)(join(dataDir, name), join(copy, name));
  }
  return copy;
}

/** Writes the day's tables and removes its records. */
async function compact(day: Day): Promise<CommandCost & { bytesOf(table: TableName): number }> {
  const DATA_DIR = copyOf(day);
  const cost = await costOfCommand(["compact"], { env: { DATA_DIR, ARCHIVE_JSON_DAYS: 0 } });
  const archive = join(DATA_DIR, "archive");
  const sizes = new Map(
    filesIn(archive).map((name) => [name.split("/")[1], Deno.statSync(join(archive, name)).size]),
  );
  assert.deepEqual([...sizes.keys()].sort(), [...DETAIL_TABLES, "flights", "paths"].sort());
  Deno.removeSync(DATA_DIR, { recursive: true });
  return { ...cost, bytesOf: (table) => sizes.get(table)! };
}

/** `start` compacts the day while a station's traffic arrives. */
async function besideTraffic(day: Day, tape: Tape, quick: boolean): Promise<Figure[]> {
  await using pipeline = await startStandalone({ DATA_DIR: copyOf(day) });
  pipeline.firstDay = "2026-03-04";
  const isWriting = async (): Promise<boolean> =>
    Boolean((await pipeline.archiver.status()).detail.archive?.working_on);
  if (!quick) await pipeline.archiver.child.until("compaction to begin", isWriting);
  const figures = await sustain(pipeline, tape, undefined, 5);
  assert(quick || await isWriting(), "compaction ended before the traffic did");
  return figures.filter(({ name }) => /lag|status|memory/i.test(name))
    .map((one) => ({ ...one, name: `\`start\` while it compacts: ${one.name}` }));
}

function compacting(summary: string, originalsOf: (quick: boolean) => Promise<FlightRecord[]>): Measure {
  return {
    summary,
    async prepare({ quick }) {
      const originals = await originalsOf(quick);
      const [tenth, whole] = [10, 1].map((share) =>
        makeDay(originals, DAY_FRAMES / share / (quick ? 100 : 1))
      );
      const tape = new Tape({ aircraft: 100, durationSeconds: quick ? 5 : 45, timed: false });
      const indexBytes = indexBytesPerFlight(whole) * whole.flights + await digestBytes(whole);
      const perDayMb = (bytes: number): number => bytes / whole.frames * DAY_FRAMES / 1e6;

      return async () => {
        const [small, { cpuSeconds, peakMb, bytesOf }] = [await compact(tenth), await compact(whole)];
        const outlineBytes = bytesOf("flights") + bytesOf("paths");
        return [
          figure("Flights in the day", whole.flights, "flights"),
          figure("Their points", whole.points / 1e6, "million"),
          figure("Writing the tables and removing the records", cpuSeconds, "CPU-s", { atMost: 120 }),
          figure("Peak memory", peakMb, "MB", { atMost: 200 }),
          figure("Peak memory for a tenth of the flights", small.peakMb, "MB"),
          figure("Ten times the flights: peak memory", peakMb / small.peakMb, "×", { atMost: 1.05 }),
          figure("Records", perDayMb(whole.recordBytes), "MB/day"),
          figure("Detail", perDayMb(sum(DETAIL_TABLES.map(bytesOf))), "MB/day"),
          figure("Outlines", perDayMb(outlineBytes), "MB/day"),
          figure("Index", perDayMb(indexBytes), "MB/day"),
          figure("A year of outlines and index", perDayMb(outlineBytes + indexBytes) * 365 / 1000, "GB", {
            atMost: 4,
          }),
          ...await besideTraffic(whole, tape, quick),
        ];
      };
    },
  };
}

export const compactSimulated: Measure = compacting(
  "`compact` on a station's day of simulated flights",
  simulatedFlights,
);

export const compactReal: Measure = {
  ...compacting("`compact` on a station's day of one real airliner's flight, copied", async () => {
    const flights = await flightsOf(recordingPath("toulouse-heathrow.csv.gz"), {
      LATITUDE: 43.63,
      LONGITUDE: 1.37,
    });
    return flights.filter(({ ident }) => ident === "BAW3AK");
  }),
  extra: !HAVE_RECORDINGS,
};

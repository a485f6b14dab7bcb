import { readdirSync } from "node:fs";
import { join } from "node:path";
import { decodeRecord } from "../../../lib/archive/record_codec.ts";
import { summaryOf } from "../../../lib/protocol/flight.ts";
import { HAVE_RECORDINGS } from "../../support/recordings.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure, sum } from "../measure.ts";
import { Peer } from "../rig/peer.ts";
import { STATION } from "../rig/radio.ts";
import { realTape } from "../rig/real_tape.ts";
import { type Playable, Tape } from "../rig/tape.ts";
import { type CommandCost, costOfCommand } from "../rig/usage.ts";
import { checkFrameCounts, checkPositions } from "../rig/verify.ts";

function archivedObjects(dataDir: string): Uint8Array[] {
  const folder = join(dataDir, "archive");
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".json.gz")
  )
    .map((name) => Deno.readFileSync(join(folder, name)));
}

/** The least share of readsb's speed. Starting and compiling weigh less in a long run. */
const TARGETS = { short: 0.4, long: 0.75 };

interface Run extends CommandCost {
  positions: number;
  archiveBytes: number;
}

async function runImport(tape: Playable, args: string[]): Promise<Run> {
  const dataDir = tempFolder();
  const cost = await costOfCommand(["import", ...args], { env: { DATA_DIR: dataDir, ...STATION } });
  const objects = archivedObjects(dataDir);
  // A long run's records would take a gigabyte with their points.
  const records = objects.values().map(decodeRecord)
    .map((record) => ({ ...summaryOf(record), positionCount: record.positions.length })).toArray();
  const positions = sum(records.map(({ positionCount }) => positionCount));
  checkFrameCounts(records, [tape]);
  checkPositions(positions, [tape]);
  return { ...cost, positions, archiveBytes: sum(objects.map((bytes) => bytes.length)) };
}

/** readsb reads no CSV, so it gets the same frames as Beast. */
function prepare(
  tape: Playable & { toCsv?(): string },
  length: keyof typeof TARGETS,
): () => Promise<Figure[]> {
  const folder = tempFolder();
  const paths: Record<string, string> = { Beast: join(folder, "sky.beast") };
  Deno.writeFileSync(paths.Beast, tape.toBytes());
  if (tape.toCsv) Deno.writeTextFileSync(paths.CSV = join(folder, "sky.csv"), tape.toCsv());
  const peer = new Peer(tape);
  // The target is set against readsb alone.
  const target = peer.name === "readsb" ? { atLeast: TARGETS[length] } : undefined;

  return async () => {
    const theirs = await peer.run();
    const figuresOf = (name: string, run: Run): Figure[] => [
      figure(`${name}: the whole process`, tape.frames / run.cpuSeconds, "frames/CPU-s"),
      figure(`${name}: over ${peer.name}`, theirs.cpuSeconds / run.cpuSeconds, "×", target),
      figure(`${name}: by the clock`, run.seconds, "s"),
      figure(`${name}: peak memory`, run.peakMb, "MB"),
    ];
    const figures = [
      figure(peer.name, tape.frames / theirs.cpuSeconds, "frames/CPU-s"),
      figure(`Positions resolved by ${peer.name}`, theirs.positions / tape.positions * 100, "%"),
    ];
    for (const [format, path] of Object.entries(paths)) {
      const run = await runImport(tape, [path]);
      figures.push(
        ...figuresOf(format, run),
        figure(`${format}: positions archived`, run.positions / tape.positions * 100, "%"),
        figure(`${format}: size of the archive`, run.archiveBytes / tape.frames, "bytes/frame"),
      );
      if (length === "short") continue;
      // A long recording gets a second thread unless it is told otherwise.
      const alone = await runImport(tape, ["--threads", "1", path]);
      figures.push(
        ...figuresOf(`${format}, one thread`, alone),
        figure(`${format}: two threads over one, by the clock`, alone.seconds / run.seconds, "×", {
          atLeast: 1.5,
        }),
      );
    }
    return figures;
  };
}

export const importing: Measure = {
  summary: "`import` of a million simulated frames from 100 aircraft, beside a peer",
  prepare: ({ quick }) =>
    prepare(new Tape({ aircraft: 100, durationSeconds: quick ? 100 : 667, timed: true }), "short"),
};

export const importingReal: Measure = {
  summary: "The same with a real airliner's frames, copied under 100 addresses, as Beast and as CSV",
  extra: !HAVE_RECORDINGS,
  prepare: async ({ quick }) => prepare(await realTape(quick ? 100_000 : 1_000_000), "short"),
};

export const importingLong: Measure = {
  summary: "`import` of five million simulated frames, with two threads and with one",
  prepare: ({ quick }) =>
    prepare(new Tape({ aircraft: 100, durationSeconds: quick ? 200 : 3_335, timed: true }), "long"),
};

export const importingRealLong: Measure = {
  summary: "The same with five million of the real airliner's frames, as Beast and as CSV",
  extra: !HAVE_RECORDINGS,
  prepare: async ({ quick }) => prepare(await realTape(quick ? 300_000 : 5_000_000), "long"),
};

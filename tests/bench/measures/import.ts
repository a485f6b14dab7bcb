import { readdirSync } from "node:fs";
import { join } from "node:path";
import { decodeRecord } from "../../../lib/archive/record_codec.ts";
import { HAVE_RECORDINGS } from "../../support/recordings.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure, sum } from "../measure.ts";
import { Peer } from "../rig/peer.ts";
import { STATION } from "../rig/radio.ts";
import { realTape } from "../rig/real_tape.ts";
import { type Playable, Tape } from "../rig/tape.ts";
import { costOfCommand } from "../rig/usage.ts";
import { checkFrameCounts, checkPositions } from "../rig/verify.ts";

function archivedObjects(dataDir: string): Uint8Array[] {
  const folder = join(dataDir, "archive");
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".json.gz")
  )
    .map((name) => Deno.readFileSync(join(folder, name)));
}

function prepare(tape: Playable): () => Promise<Figure[]> {
  const path = join(tempFolder(), "sky.beast");
  Deno.writeFileSync(path, tape.toBytes());
  const peer = new Peer(tape);

  return async () => {
    const dataDir = tempFolder();
    const ours = await costOfCommand(["import", path], { env: { DATA_DIR: dataDir, ...STATION } });
    const objects = archivedObjects(dataDir);
    const records = objects.map(decodeRecord);
    const positions = sum(records.map((record) => record.positions.length));
    checkFrameCounts(records, [tape]);
    checkPositions(positions, [tape]);
    const theirs = await peer.run();
    // The target is set against readsb alone.
    const target = peer.name === "readsb" ? { atLeast: 1 / 3 } : undefined;
    return [
      figure("SkyFollower, the whole process", tape.frames / ours.cpuSeconds, "frames/CPU-s"),
      figure(peer.name, tape.frames / theirs.cpuSeconds, "frames/CPU-s"),
      figure(`SkyFollower over ${peer.name}`, theirs.cpuSeconds / ours.cpuSeconds, "×", target),
      figure("Positions archived by SkyFollower", positions / tape.positions * 100, "%"),
      figure(`Positions resolved by ${peer.name}`, theirs.positions / tape.positions * 100, "%"),
      figure("Peak memory", ours.peakMb, "MB"),
      figure("Size of the archive", sum(objects.map((bytes) => bytes.length)) / tape.frames, "bytes/frame"),
    ];
  };
}

export const importing: Measure = {
  summary: "`import` of a million simulated frames from 100 aircraft, beside a peer",
  prepare: ({ quick }) =>
    prepare(new Tape({ aircraft: 100, durationSeconds: quick ? 100 : 667, timed: true })),
};

export const importingReal: Measure = {
  summary: "The same with a real airliner's frames, copied under 100 addresses",
  extra: !HAVE_RECORDINGS,
  prepare: async ({ quick }) => prepare(await realTape(quick ? 100_000 : 1_000_000)),
};

export const importingLong: Measure = {
  summary: "The same with five million simulated frames, over which starting and compiling weigh less",
  prepare: ({ quick }) =>
    prepare(new Tape({ aircraft: 100, durationSeconds: quick ? 200 : 3_335, timed: true })),
};

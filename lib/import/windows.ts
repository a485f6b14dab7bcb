/** The receiver's part of an import: a recording's frames, checked and grouped by aircraft. */
import type { Batch, Origin } from "../protocol/batch.ts";
import type { IntakeCounters } from "../receiver/batcher.ts";
import { describeLeap } from "../receiver/clock_steps.ts";
import type { Recording } from "../recordings/recording.ts";
import { log } from "../runtime/log.ts";
import { RecordingBatcher, type RecordingEdges } from "./recording_batcher.ts";

/** A shorter leap forwards can be a quiet night, and gets no warning. */
const NOTICEABLE_LEAP_US = 86_400e6;

export type HeardBy = Pick<Origin, "receiver" | "station">;

/** Up to ten seconds of a recording, with the edges of the recording up to there. */
export interface FrameWindow {
  batches: Batch[];
  edges: RecordingEdges;
}

/**
 * Gets a recording's next windows, which can be none. Once the promise has resolved, the bytes of their batches are
 * overwritten with the next ones.
 */
export type WindowSink = (windows: FrameWindow[]) => Promise<void>;

/** Reads the whole recording, and adds its frames to `counters`. */
export async function readWindows(
  recording: Recording,
  { name, heardBy, counters }: { name: string; heardBy: HeardBy; counters: IntakeCounters },
  sink: WindowSink,
): Promise<void> {
  const windows: FrameWindow[] = [];
  let [room, usedBytes] = [new Uint8Array(0), 0];
  const batcher: RecordingBatcher = new RecordingBatcher({
    origin: { ...heardBy, untimed: recording.timing === "none" },
    counters,
    onCut: (batches) => windows.push({ batches, edges: batcher.edges }),
    roomFor(byteCount: number): Uint8Array {
      if (usedBytes + byteCount > room.length) {
        [room, usedBytes] = [new Uint8Array(2 * (usedBytes + byteCount)), 0];
      }
      return room.subarray(usedBytes, usedBytes += byteCount);
    },
    onLeap(leapUs: number): void {
      if (leapUs < 0 || leapUs > NOTICEABLE_LEAP_US) {
        log.warnRarely(`${name}: its clock steps ${describeLeap(leapUs)}`);
      }
    },
  });
  await recording.read(batcher, async () => {
    await sink(windows.splice(0));
    usedBytes = 0;
  });
  batcher.end();
  await sink(windows);
}

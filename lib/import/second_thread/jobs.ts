/** The work that `import` and `reindex` give to their second thread. Arguments and results are copied between the threads. */
import { releaseProxy, type Remote, transfer } from "comlink";
import { indexedPartsOf } from "../../archive/record_rows.ts";
import { encodeObject } from "../../archive/record_writer.ts";
import { Failure } from "../../base/errors.ts";
import { joinBatches } from "../../protocol/batch.ts";
import type { PackedFlight } from "../../protocol/tracks.ts";
import type { IntakeCounters } from "../../receiver/batcher.ts";
import type { Hints } from "../../recordings/hints.ts";
import { openRecording } from "../../recordings/recording.ts";
import { setLogLevel } from "../../runtime/log.ts";
import { release } from "../../runtime/release.ts";
import type { RecordingEdges } from "../recording_batcher.ts";
import { type HeardBy, readWindows } from "../windows.ts";

/** A parcel is sent once it has this much. */
const PARCEL_BYTES = 256 * 1024;
/** Enough to keep the tracker busy while this thread encodes a few flights. */
const PARCELS_AHEAD = 12;

/** A recording in a file, which the main thread has opened and checked. */
export interface ReadOrder {
  path: string;
  hints: Hints;
  /** From --start, which also decides how some formats are timed. */
  givenStartUs: number | undefined;
  /** The start that the main thread has settled on. */
  startUs: number | undefined;
  heardBy: HeardBy;
  /** The import's counts before this recording. */
  counters: IntakeCounters;
}

/** Some windows of a recording, and how far the reading had come after them. */
export interface Parcel {
  windows: { joinedBatches: Uint8Array; edges: RecordingEdges }[];
  counters: IntakeCounters;
  bytesRead: number;
}

/** Hands a parcel to the main thread, and resolves once the main thread has tracked the parcel's frames. */
type Deliver = (parcel: Parcel) => Promise<void>;

/**
 * Reads a recording, and delivers it in parcels. Returns null when all was read. A `Failure` is returned as its
 * message, because an error loses its class between threads.
 */
async function read(order: ReadOrder, deliver: Deliver): Promise<string | null> {
  const { path, hints, givenStartUs, startUs, heardBy, counters } = order;
  const deliveries: Promise<void>[] = [];
  let windows: Parcel["windows"] = [];
  let [parcelBytes, bytesRead] = [0, 0];
  const send = (): void => {
    const delivery = deliver(
      transfer({ windows, counters, bytesRead }, windows.map(({ joinedBatches }) => joinedBatches.buffer)),
    );
    // A delivery can fail before it is awaited below, and an unhandled rejection would end the process.
    delivery.catch(() => {});
    deliveries.push(delivery);
    [windows, parcelBytes] = [[], 0];
  };
  try {
    const recording = await openRecording(path, { ...hints, startUs: givenStartUs, needsTimes: false });
    recording.startUs = startUs;
    await readWindows(recording, { name: path, heardBy, counters }, async (cut) => {
      ({ bytesRead } = recording);
      for (const { batches, edges } of cut) {
        const joinedBatches = joinBatches(batches);
        windows.push({ joinedBatches, edges });
        parcelBytes += joinedBatches.length;
      }
      if (parcelBytes >= PARCEL_BYTES) send();
      if (deliveries.length > PARCELS_AHEAD) await deliveries.shift();
    });
    return null;
  } catch (error) {
    if (error instanceof Failure) return error.message;
    throw error;
  } finally {
    // What was read before a fault counts, as it does with one thread.
    send();
    // Each recording has a message channel of its own, which stays open until it is released.
    await Promise.all(deliveries).finally(() => (deliver as Remote<Deliver>)[releaseProxy]());
  }
}

/** As `encodeObject`, for this thread's own copy of a flight, which is freed at once. */
function encode(flight: PackedFlight): Uint8Array {
  const object = encodeObject(flight);
  release(...Object.values(flight).filter(ArrayBuffer.isView));
  return object;
}

export const JOBS = { setLogLevel, read, encode, indexedPartsOf };

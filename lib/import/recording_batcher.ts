import { createHash } from "node:crypto";
import { type Batch, BatchReader, type Origin, WINDOW_US } from "../protocol/batch.ts";
import { Frame, type FrameSink, hashOfFrame } from "../protocol/frame.ts";
import { Batcher, type BatcherOptions, countRejected, UPLINK_REASON } from "../receiver/batcher.ts";

const FRAMES_THAT_NAME_A_RECORDING = 1_000;

const MAX_EDGE_HASHES = 256;

/** A recording's earliest or latest time so far, with its frames at that time. */
export interface Edge {
  timeUs: number;
  /** Undefined when there are too many frames to keep. */
  hashes: number[] | undefined;
}

export interface RecordingEdges {
  earliest: Edge;
  latest: Edge;
}

class EdgeFinder {
  #count = 0;
  readonly #hashes = new Int32Array(MAX_EDGE_HASHES);

  constructor(public timeUs: number) {}

  get edge(): Edge {
    const hashes = this.#count > MAX_EDGE_HASHES ? undefined : [...this.#hashes.subarray(0, this.#count)];
    return { timeUs: this.timeUs, hashes };
  }

  /** Takes a frame at the edge's time, or one beyond the edge, which then moves the edge. */
  add(frame: Frame): void {
    if (frame.timeUs !== this.timeUs) this.#count = 0;
    this.timeUs = frame.timeUs;
    this.#hashes[this.#count++] = hashOfFrame(frame);
  }
}

type Options = Omit<BatcherOptions, "origin"> & { origin: Omit<Origin, "stream"> };

/**
 * Batches a recording under a stream named after its first frames. The same recording then always gives its
 * frames the same numbers, even once it has grown, and the archive counts each of them once.
 */
export class RecordingBatcher implements FrameSink {
  declare private readonly options: Options;
  readonly #earliest = new EdgeFinder(Infinity);
  readonly #latest = new EdgeFinder(-Infinity);
  readonly #reader = new BatchReader();
  #first: Frame[] = [];
  #batcher: Batcher | null = null;
  #newestUs = -Infinity;
  /** The most that a frame has been older than one before it. */
  #disorderUs = 0;

  constructor(options: Options) {
    this.options = options;
  }

  /** The edges of the frames that have been cut into batches so far. */
  get edges(): RecordingEdges {
    return { earliest: this.#earliest.edge, latest: this.#latest.edge };
  }

  frame(frame: Frame): void {
    const lateUs = this.#newestUs - frame.timeUs;
    if (lateUs < 0) this.#newestUs = frame.timeUs;
    else if (lateUs > this.#disorderUs) this.#disorderUs = lateUs;
    if (this.#batcher) this.#batcher.frame(frame);
    else this.#hold(frame);
  }

  #hold(frame: Frame): void {
    const bytes = frame.bytes.slice(frame.start, frame.start + frame.length);
    this.#first.push(Object.assign(new Frame(), frame, { bytes, start: 0 }));
    if (this.#first.length === FRAMES_THAT_NAME_A_RECORDING) this.#begin();
  }

  reject(reason: string): void {
    countRejected(this.options.counters, reason);
  }

  uplink(): void {
    this.reject(UPLINK_REASON);
  }

  end(): void {
    (this.#batcher ?? this.#begin()).cut();
  }

  /** Reads only the batches that can hold an edge. A batch's frames are never over two windows before its base. */
  #noteEdges(batches: readonly Batch[]): void {
    const earliest = this.#earliest, latest = this.#latest;
    const latestUs = batches.reduce((mostUs, { lastUs }) => Math.max(mostUs, lastUs), latest.timeUs);
    const disorderUs = Math.min(this.#disorderUs, 2 * WINDOW_US);
    for (const batch of batches) {
      if (batch.lastUs < latestUs && batch.baseUs - disorderUs > earliest.timeUs) continue;
      for (const frame = this.#reader.open(batch); frame.next();) {
        if (frame.timeUs <= earliest.timeUs) earliest.add(frame);
        if (frame.timeUs === latestUs) latest.add(frame);
      }
    }
  }

  #begin(): Batcher {
    const hash = createHash("sha256").update(this.options.origin.receiver);
    for (const { timeUs, bytes } of this.#first) hash.update(`${timeUs}`).update(bytes);
    const origin = { ...this.options.origin, stream: hash.digest("hex").slice(0, 16) };
    const batcher = this.#batcher = new Batcher({
      ...this.options,
      origin,
      onCut: (batches) => {
        this.#noteEdges(batches);
        for (const batch of batches) batch.isChecked = true;
        this.options.onCut(batches);
      },
    });
    for (const frame of this.#first.splice(0)) batcher.frame(frame);
    return batcher;
  }
}

import { reasonOf } from "../decode/identify.ts";
import * as fromBatch from "../protocol/batch.ts";
import { type Batch, BatchWriter, type Origin } from "../protocol/batch.ts";
import type { Frame, FrameSink } from "../protocol/frame.ts";
import { Gate, type Passage } from "./gate.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { headerBytes, LATEST_TIME_US, lineageOf, WINDOW_US } = fromBatch;

const MAX_WINDOW_BYTES = 1024 * 1024;
/** With thousands of aircraft a window gets about a second's room for each, since a batch costs as much as many frames. */
const LANE_BYTES = 256;
const MAX_CROWDED_WINDOW_BYTES = 5 * 1024 * 1024;
/** This many frames in a row, all this far back, mean that the clock has stepped and not that they are late. */
const STEP_BACK_US = 60e6;
const FRAMES_TO_BELIEVE_A_STEP = 50;

/** One aircraft's frames since the last cut. */
class Lane implements Passage {
  declare readonly address: number;
  declare nextSequence: number;
  confirmedUs = NaN;
  lastUs = NaN;
  readonly writer = new BatchWriter();

  constructor(address: number, nextSequence: number) {
    this.address = address;
    this.nextSequence = nextSequence;
  }
}

export interface IntakeCounters {
  /** Everything that a feed offered as a frame, rejected or not. */
  received: number;
  rejected: Record<string, number>;
}

export const UPLINK_REASON = "uat_uplink";

export function countRejected(counters: IntakeCounters, reason: string): void {
  counters.received++;
  counters.rejected[reason] = (counters.rejected[reason] ?? 0) + 1;
}

export interface BatcherOptions {
  origin: Origin;
  counters: IntakeCounters;
  /** Gets the batches of each window. */
  onCut(batches: Batch[]): void;
  /** Hears of a leap in the frames' time, forwards (perhaps only a silence) or backwards. */
  onLeap(leapUs: number): void;
  /** Gives the memory for a window's batches. Without this, each window gets new memory. */
  roomFor?(byteCount: number): Uint8Array;
}

export function randomStream(): string {
  return crypto.getRandomValues(new Uint8Array(8)).toHex();
}

/** Rejects noise, numbers the other frames and groups them by aircraft. Its frames must share one clock. */
export class Batcher implements FrameSink {
  declare private readonly options: BatcherOptions;
  /**
   * A lane's numbers start at the count of all frames so far, which no earlier lane of that aircraft can have
   * passed. So they never repeat, and yet they have no gaps while the aircraft is in range.
   */
  readonly gate: Gate<Lane> = new Gate((address) => new Lane(address, this.#admitted));
  /** Why input was last rejected. */
  lastRejection = "";
  readonly #counters: IntakeCounters;
  #origin: Origin;
  #admitted = 0;
  readonly #filled: Lane[] = [];
  #windowFrames = 0;
  #windowBytes = 0;
  #windowStartUs = NaN;
  #latestUs = NaN;
  #framesFarBack = 0;

  constructor(options: BatcherOptions) {
    this.options = options;
    this.#origin = options.origin;
    this.#counters = options.counters;
  }

  /** How many frames have passed the gate. */
  get admitted(): number {
    return this.#admitted;
  }

  get waitingFrames(): number {
    return this.#windowFrames;
  }

  frame(frame: Frame): void {
    const { timeUs } = frame;
    if (!(timeUs >= 0 && timeUs <= LATEST_TIME_US)) return this.reject("impossible_time");
    if (!(Math.abs(timeUs - this.#windowStartUs) <= WINDOW_US) || this.#isFull()) {
      this.cut();
      this.#windowStartUs = timeUs;
    }
    this.#followClock(timeUs);
    const lane = this.gate.admit(frame);
    if (!lane) return this.reject(reasonOf(this.gate.rejection));

    if (lane.writer.count === 0) this.#filled.push(lane);
    this.#windowBytes += lane.writer.add(frame);
    this.#windowFrames++;
    this.#admitted++;
    this.#counters.received++;
  }

  reject(reason: string): void {
    this.lastRejection = reason;
    countRejected(this.#counters, reason);
  }

  uplink(): void {
    this.reject(UPLINK_REASON);
  }

  /** Hands on what has gathered. */
  cut(): void {
    if (this.#filled.length === 0) return;
    const origin = this.#origin;
    const byteCount = this.#windowBytes + headerBytes(origin) * this.#filled.length;
    const all = this.options.roomFor?.(byteCount) ?? new Uint8Array(byteCount);
    let at = 0;
    const batches = this.#filled.map((lane) => {
      const { address, nextSequence: firstSequence, writer } = lane;
      const bytes = all.subarray(at, at + writer.batchBytes(origin));
      at += bytes.length;
      lane.nextSequence += writer.count;
      return writer.take({ origin, address, firstSequence }, bytes);
    });
    this.#filled.length = 0;
    this.#windowBytes = this.#windowFrames = 0;
    this.gate.tidy(this.#windowStartUs);
    this.#windowStartUs = NaN;
    this.options.onCut(batches);
  }

  /** The frames from now on were heard at this place. */
  moveTo(station: Origin["station"]): void {
    this.cut();
    this.#origin = { ...this.#origin, station };
  }

  #isFull(): boolean {
    const bytes = this.#windowBytes;
    return bytes >= MAX_WINDOW_BYTES &&
      bytes >= Math.min(this.#filled.length * LANE_BYTES, MAX_CROWDED_WINDOW_BYTES);
  }

  #followClock(timeUs: number): void {
    const leapUs = timeUs - this.#latestUs;
    if (leapUs < -STEP_BACK_US) {
      if (++this.#framesFarBack < FRAMES_TO_BELIEVE_A_STEP) return;
      // A processor follows each stream forwards only, so the earlier times need a stream of their own.
      this.cut();
      this.#windowStartUs = this.#latestUs = timeUs;
      const { stream } = this.#origin;
      const count = (parseInt(stream.slice(8), 16) + 1) >>> 0;
      this.#origin = { ...this.#origin, stream: lineageOf(stream) + count.toString(16).padStart(8, "0") };
      this.options.onLeap(leapUs);
    } else if (!(leapUs <= 0)) {
      this.#latestUs = timeUs;
      if (leapUs > STEP_BACK_US) this.options.onLeap(leapUs);
    }
    this.#framesFarBack = 0;
  }
}

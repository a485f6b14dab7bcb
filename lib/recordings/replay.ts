import { type FeedFormat, isUat } from "../feeds/parser.ts";
import type { FeedServer } from "../feeds/server.ts";
import { createWriter, type FrameWriter } from "../feeds/writers.ts";
import type { Frame, FrameSink } from "../protocol/frame.ts";
import { US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import { sleep, yieldToEventLoop } from "../runtime/wait.ts";
import type { Recording } from "./recording.ts";

/** Frames that are due within this much real time are sent together. */
const TICK_MS = 20;
const LAP_GAP_US = US_PER_SECOND;
/** A longer step back is a change of the recorder's clock, and the pace goes on from there. */
const LATE_US = 60 * US_PER_SECOND;

interface ReplayOptions {
  /** Undefined: Beast, or dump978 when the recording starts with UAT. */
  format?: FeedFormat;
  timeRecords: boolean;
  /** Times real time; Infinity is as fast as the clients read. */
  speed: number;
  /** Moves the recording, so that its first frame has this time. */
  startUs?: number;
}

/** Plays recordings to a server's clients. It waits while there is none, so no frame goes unheard. */
export class Replay implements FrameSink {
  format: FeedFormat | undefined;
  sent = 0;
  /** Frames and uplinks that the format cannot carry. */
  unfit = 0;
  #server: FeedServer | null = null;
  #writer: FrameWriter | null = null;
  /** What one chunk of the recording became, each piece with its place in real time from the start. */
  readonly #pieces: { dueMs: number; bytes: Uint8Array; frames: number }[] = [];
  #pieceDueMs = 0;
  #pieceFrames = 0;
  #dueMs = 0;
  #beganMs = NaN;
  #latestUs: number | undefined;
  #shiftUs: number | undefined;

  /** `listen` is called once, when the format is known. */
  constructor(
    private readonly options: ReplayOptions,
    private readonly listen: (format: FeedFormat, heartbeat: Uint8Array | null) => FeedServer,
    private readonly signal: AbortSignal,
  ) {
    this.format = options.format;
    // Closing ends a send that a stalled client holds up.
    signal.addEventListener("abort", () => void this.close(), { once: true });
  }

  /** Plays one recording to its end or until the signal aborts. Times go on from the one before. */
  async play(recording: Recording): Promise<void> {
    this.#shiftUs = undefined;
    try {
      await recording.read(this, () => this.#sendPieces());
    } catch (error) {
      if (!this.signal.aborted || error !== this.signal.reason) throw error;
    }
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }

  frame(frame: Frame): void {
    const firstUs = this.#latestUs === undefined ? this.options.startUs : this.#latestUs + LAP_GAP_US;
    this.#shiftUs ??= (firstUs ?? frame.timeUs) - frame.timeUs;
    frame.timeUs += this.#shiftUs;
    const stepUs = frame.timeUs - (this.#latestUs ??= frame.timeUs);
    if (stepUs > 0 || stepUs < -LATE_US) this.#latestUs = frame.timeUs;
    this.#dueMs += Math.max(0, stepUs) / US_PER_MS / this.options.speed;
    if (this.#dueMs - this.#pieceDueMs >= TICK_MS) this.#endPiece();
    if (this.#writerFor(isUat(frame.length)).write(frame)) this.#pieceFrames++;
    else this.unfit++;
  }

  uplink(hex: string): void {
    const timeUs = this.#latestUs ?? this.options.startUs;
    if (!this.#writerFor(true).writeUplink(hex, timeUs)) this.unfit++;
  }

  /** The recording has warned of it. */
  reject(): void {}

  #writerFor(uat: boolean): FrameWriter {
    return this.#writer ??= createWriter(this.format ??= uat ? "dump978" : "beast", this.options);
  }

  #endPiece(): void {
    if (this.#writer?.size) {
      this.#pieces.push({ dueMs: this.#pieceDueMs, bytes: this.#writer.take(), frames: this.#pieceFrames });
    }
    this.#pieceDueMs = this.#dueMs;
    this.#pieceFrames = 0;
  }

  async #sendPieces(): Promise<void> {
    this.#endPiece();
    for (const { dueMs, bytes, frames } of this.#pieces.splice(0)) {
      this.signal.throwIfAborted();
      const server = this.#server ??= this.listen(this.format!, this.#writer!.heartbeat);
      // In steps, because a timer cannot be set for weeks.
      for (let waitMs; (waitMs = this.#beganMs + dueMs - performance.now()) > 0 && !this.signal.aborted;) {
        await sleep(Math.min(waitMs, 60_000), this.signal);
      }
      if (server.clients === 0 || Number.isNaN(this.#beganMs)) {
        await server.waitForClient(this.signal);
        this.#beganMs = performance.now() - dueMs;
      }
      this.signal.throwIfAborted();
      await server.send(bytes);
      this.sent += frames;
    }
    await yieldToEventLoop();
    this.signal.throwIfAborted();
  }
}

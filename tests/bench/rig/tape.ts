import { Buffer } from "node:buffer";
import { createWriter } from "../../../lib/feeds/writers.ts";
import { Frame } from "../../../lib/protocol/frame.ts";
import { US_PER_MS, US_PER_SECOND } from "../../../lib/protocol/time.ts";
import { Traffic, type TrafficOptions } from "../../../lib/simulator/traffic.ts";
import type { TrueFlight } from "../../../lib/simulator/truth.ts";
import { sum } from "../measure.ts";

/** A decoder flushes its output this often. */
export const CHUNK_MS = 50;

export interface Chunk {
  bytes: Uint8Array;
  /** The frames of aircraft on the tape up to the end of this chunk, without noise. */
  framesSoFar: number;
}

/** One frame, for a sender that does not gather frames. */
export interface Segment {
  bytes: Uint8Array;
  /** Since `singlyFromSeconds`. */
  dueMs: number;
}

export interface TapeOptions extends TrafficOptions {
  durationSeconds: number;
  /** Adds time records, for RECEIVER_CLOCK=feed. */
  timed: boolean;
  /** From this time on, each frame is in `segments` too. */
  singlyFromSeconds?: number;
}

/** Beast traffic, and the truth about it. */
export interface Playable {
  /** With noise. */
  readonly frames: number;
  readonly positions: number;
  /** Positions that are on the tape once more. A tracker may count these, and a record has none. */
  readonly positionCopies?: number;
  readonly endUs: number;
  readonly flights: readonly { icaoHex: string; frameCount: number }[];
  /** `timed`: with time records. */
  toBytes(timed?: boolean): Uint8Array;
}

/** Simulated Beast traffic, made beforehand so that the simulator takes no CPU from what is measured. */
export class Tape implements Playable {
  readonly chunks: Chunk[] = [];
  readonly segments: Segment[] = [];
  readonly flights: TrueFlight[] = [];
  readonly runwaysCsv: string;
  readonly startUs: number;
  readonly endUs: number;
  readonly frames: number;
  readonly positions: number;

  constructor(readonly options: TapeOptions) {
    const traffic = new Traffic({ ...options, onFlightEnd: (flight) => this.flights.push(flight) });
    const writer = createWriter("beast", { timeRecords: options.timed });
    const frame = new Frame();
    const singlyFromUs = traffic.startUs + (options.singlyFromSeconds ?? Infinity) * US_PER_SECOND;
    let frames = 0;
    while (!traffic.ended) {
      const dueUs = traffic.startUs + (this.chunks.length + 1) * CHUNK_MS * US_PER_MS;
      const firstSegment = this.segments.length;
      for (; traffic.next(dueUs, frame); frames++) {
        writer.write(frame);
        if (dueUs <= singlyFromUs) continue;
        this.segments.push({ bytes: writer.take(), dueMs: (frame.timeUs - singlyFromUs) / US_PER_MS });
      }
      const singles = this.segments.slice(firstSegment).map(({ bytes }) => bytes);
      const bytes = singles.length > 0 ? Buffer.concat(singles) : writer.take();
      this.chunks.push({ bytes, framesSoFar: frames - traffic.noiseCount });
    }
    this.runwaysCsv = traffic.runwaysCsv();
    this.startUs = traffic.startUs;
    this.endUs = traffic.endUs;
    this.frames = frames;
    this.positions = sum(this.flights.map((flight) => flight.positionCount));
  }

  /** How many frames of aircraft, without noise, the first `seconds` hold. */
  framesWithin(seconds = Infinity): number {
    return this.chunks[Math.min(this.chunks.length, Math.round(seconds * 1000 / CHUNK_MS)) - 1]
      ?.framesSoFar ?? 0;
  }

  between(fromSeconds = 0, toSeconds = Infinity): Uint8Array[] {
    const [from, to] = [fromSeconds, toSeconds].map((seconds) => Math.round(seconds * 1000 / CHUNK_MS));
    return this.chunks.slice(from, to).map((chunk) => chunk.bytes);
  }

  toBytes(timed = this.options.timed): Uint8Array {
    if (timed !== this.options.timed) return new Tape({ ...this.options, timed }).toBytes();
    return Buffer.concat(this.between());
  }
}

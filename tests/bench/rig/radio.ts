import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { FeedServer } from "../../../lib/feeds/server.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { DEFAULT_CENTRE } from "../../../lib/simulator/traffic.ts";
import { until } from "../../support/wait.ts";
import { CHUNK_MS, type Segment } from "./tape.ts";

export const STATION = { LATITUDE: DEFAULT_CENTRE.latitude, LONGITUDE: DEFAULT_CENTRE.longitude };

/** The feed that a pipeline listens to. */
export class Radio implements AsyncDisposable {
  readonly #server = new FeedServer(0);
  readonly env = { RECEIVER_SOURCES: `127.0.0.1:${this.#server.port}:1090`, ...STATION };

  async connected(): Promise<void> {
    await until("the receiver to connect", () => this.#server.clients > 0);
  }

  /** In real time: each chunk goes when its last frame is due. */
  async play(chunks: readonly Uint8Array[]): Promise<void> {
    const beganMs = performance.now();
    for (const [index, bytes] of chunks.entries()) {
      const earlyMs = beganMs + (index + 1) * CHUNK_MS - performance.now();
      if (earlyMs > 0) await sleep(earlyMs);
      await this.#server.send(bytes);
    }
  }

  /** In real time, each frame in a TCP segment of its own. */
  async trickle(segments: readonly Segment[]): Promise<void> {
    const beganMs = performance.now();
    const neverSet = new Int32Array(new SharedArrayBuffer(4));
    for (const { bytes, dueMs } of segments) {
      if (performance.now() < beganMs + dueMs) await setImmediate();
      // Timers are too coarse for frames that are less than a millisecond apart.
      Atomics.wait(neverSet, 0, 0, beganMs + dueMs - performance.now());
      await this.#server.send(bytes);
    }
  }

  /** As fast as the reader takes it. */
  async pour(chunks: readonly Uint8Array[]): Promise<void> {
    await this.#server.send(Buffer.concat(chunks));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.close();
  }
}

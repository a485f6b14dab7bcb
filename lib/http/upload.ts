import { messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import type { BodyRoom, Claim } from "./body_room.ts";
import { HttpError } from "./http_error.ts";

/** No more than the `REQUEST_BYTES` that the room counts for each request. */
const READ_BYTES = 32 * 1024;

export function tooLarge(maxBytes: number): HttpError {
  return new HttpError(413, `the body is over the limit of ${maxBytes} bytes`);
}

/** One request's body, from its first byte until the request has been answered. */
export class Upload {
  readonly #claim: Claim = { bytes: 0, lagMs: 0, interrupt: null };
  /** The whole body, once it has been read. */
  body: Uint8Array<ArrayBuffer> | null = null;

  constructor(readonly room: BodyRoom) {}

  /** Throws a 400 if the stream breaks off, a 408 if it stalls, a 413 past `maxBytes`, and a 503 with no room. */
  async read(stream: ReadableStream<Uint8Array>, maxBytes: number): Promise<Uint8Array<ArrayBuffer>> {
    const claim = this.#claim;
    this.room.enter(claim);
    const reader = new ChunkReader(stream, Math.min(READ_BYTES, maxBytes + 1));
    claim.interrupt = (error) => reader.stop(error);
    // A resizable buffer gives its memory back as soon as it is shrunk. A list of chunks would wait for a garbage
    // collection, which an idle process may never run. A short body gets a plain buffer, which needs no system
    // calls.
    const buffer = maxBytes > READ_BYTES
      ? new ArrayBuffer(0, { maxByteLength: maxBytes })
      : new ArrayBuffer(maxBytes);
    const arrived = new Uint8Array(buffer);
    try {
      for (let chunk; (chunk = await reader.next());) {
        // The room may have ended this upload between the arrival of the chunk and now.
        reader.throwIfStopped();
        const start = claim.bytes;
        if (start + chunk.length > maxBytes) throw tooLarge(maxBytes);
        this.room.grow(claim, chunk.length);
        if (buffer.resizable) buffer.resize(claim.bytes);
        arrived.set(chunk, start);
      }
      reader.throwIfStopped();
      return this.body = arrived.slice(0, claim.bytes);
    } catch (error) {
      reader.stop(error);
      this.end();
      throw error;
    } finally {
      claim.interrupt = null;
      if (buffer.resizable) buffer.resize(0);
    }
  }

  /** Gives the body's room back. */
  end(): void {
    this.room.leave(this.#claim);
  }
}

/** Reads a stream into one buffer again and again. Deno's own chunks each hold 64 KiB, however short they are. */
class ChunkReader {
  readonly #reader: ReadableStreamBYOBReader | ReadableStreamDefaultReader<Uint8Array>;
  #buffer: ArrayBuffer;
  #stoppedBy: unknown = null;

  constructor(stream: ReadableStream<Uint8Array>, bufferBytes: number) {
    this.#buffer = new ArrayBuffer(bufferBytes);
    try {
      this.#reader = stream.getReader({ mode: "byob" });
    } catch {
      // The stream cannot fill a buffer of ours, which only trying can tell. Any other fault is thrown again by this
      // call.
      this.#reader = stream.getReader();
    }
  }

  /** The next chunk, which is good until the next call, or nothing once the stream has ended or was stopped. */
  async next(): Promise<Uint8Array | undefined> {
    try {
      if (!(this.#reader instanceof ReadableStreamBYOBReader)) return (await this.#reader.read()).value;
      const { done, value } = await this.#reader.read(new Uint8Array(this.#buffer));
      if (done) return undefined;
      this.#buffer = value.buffer;
      return value;
    } catch (error) {
      throw new HttpError(400, `the body broke off: ${messageOf(error)}`);
    }
  }

  /** Discards the rest, and ends a `next` that is waiting. */
  stop(cause: unknown): void {
    this.#stoppedBy ??= cause;
    this.#reader.cancel().catch((error) => log.debug(`a refused body had broken off: ${messageOf(error)}`));
  }

  throwIfStopped(): void {
    if (this.#stoppedBy) throw this.#stoppedBy;
  }
}

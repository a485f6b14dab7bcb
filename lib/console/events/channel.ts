/**
 * The server-sent events of one audience, and the connections that listen to them.
 *
 * Invariant: each event is held once, in a log of bounded size, and a listener is only a position in that log. A
 * listener whose next event has left the log is disconnected, so no event is skipped unnoticed.
 */
import { HttpError } from "../../http/http_error.ts";

export const MAX_LISTENERS = 32;
const MAX_LOG_BYTES = 8 * 1024 * 1024;
const RETRY_SECONDS = 3;

const encoder = new TextEncoder();

interface Listener {
  /** The number of the next event that this listener is to get. */
  next: number;
  /** True once the connection has taken all that it was given. */
  isReady: boolean;
  controller: ReadableStreamDefaultController<Uint8Array>;
}

export class Channel {
  readonly #listeners = new Set<Listener>();
  /** Tells this log's IDs from those of an earlier log, or of another instance. */
  #name = "";
  #log: Uint8Array[] = [];
  #firstNumber = 1;
  #bytes = 0;

  constructor() {
    this.reset();
  }

  get listenerCount(): number {
    return this.#listeners.size;
  }

  /** `json` must be a single line. */
  send(event: string, json: string): void {
    const bytes = encoder.encode(`id: ${this.#name}-${this.#nextNumber}\nevent: ${event}\ndata: ${json}\n\n`);
    this.#log.push(bytes);
    this.#bytes += bytes.length;
    for (const listener of this.#listeners) this.#feed(listener);
    while (this.#bytes > MAX_LOG_BYTES) {
      this.#bytes -= this.#log.shift()!.length;
      this.#firstNumber++;
    }
    for (const listener of this.#listeners) if (listener.next < this.#firstNumber) this.#end(listener);
  }

  /** Keeps a proxy from closing a quiet stream, and finds the connections that are gone. */
  keepAlive(): void {
    for (const listener of this.#listeners) {
      if (listener.isReady) this.#give(listener, encoder.encode(": keep-alive\n\n"));
    }
  }

  /**
   * Streams the events after `lastId`. If the log lacks any of them, the stream sends `gap` and then only new
   * events.
   */
  listen(lastId: string | undefined): ReadableStream<Uint8Array> {
    if (this.#listeners.size >= MAX_LISTENERS) {
      const headers = { "retry-after": String(RETRY_SECONDS) };
      throw new HttpError(
        429,
        `this stream has ${MAX_LISTENERS} listeners already, and takes no more`,
        headers,
      );
    }
    const [, name, number] = /^(\w+)-(\d+)$/.exec(lastId ?? "") ?? [];
    const wanted = Number(number) + 1;
    const resumes = name === this.#name && wanted >= this.#firstNumber && wanted <= this.#nextNumber;
    const next = resumes ? wanted : this.#nextNumber;
    // The opening ID lets a client resume although no event has come yet.
    const opening = `retry: ${RETRY_SECONDS * 1_000}\nid: ${this.#name}-${next - 1}\n` +
      (lastId && !resumes ? "event: gap\ndata: {}\n\n" : "\n");
    let listener: Listener;
    return new ReadableStream({
      start: (controller) => {
        listener = { next, isReady: false, controller };
        this.#listeners.add(listener);
        controller.enqueue(encoder.encode(opening));
      },
      pull: () => {
        listener.isReady = true;
        this.#feed(listener);
      },
      cancel: () => void this.#listeners.delete(listener),
    }, { highWaterMark: 0 });
  }

  endStreams(): void {
    for (const listener of this.#listeners) this.#end(listener);
  }

  /** Ends every stream, and forgets the events. */
  reset(): void {
    this.endStreams();
    this.#name = crypto.randomUUID().slice(0, 8);
    this.#log = [];
    this.#firstNumber = 1;
    this.#bytes = 0;
  }

  get #nextNumber(): number {
    return this.#firstNumber + this.#log.length;
  }

  #feed(listener: Listener): void {
    if (!listener.isReady || listener.next === this.#nextNumber) return;
    this.#give(listener, this.#log[listener.next++ - this.#firstNumber]);
  }

  #give(listener: Listener, bytes: Uint8Array): void {
    listener.isReady = false;
    listener.controller.enqueue(bytes);
  }

  #end(listener: Listener): void {
    this.#listeners.delete(listener);
    listener.controller.close();
  }
}

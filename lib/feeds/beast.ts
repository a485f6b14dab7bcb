import { US_PER_MS } from "../protocol/time.ts";
import * as fromRecords from "./beast_records.ts";
import { ABSENT, DBFS_OF_LEVEL, Parser, readTicks } from "./parser.ts";

export * from "./beast_records.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { BODY_BYTES, ESCAPE, HEADER_BYTES, MODE_S_LONG, MODE_S_SHORT, TIME_BYTES, TIME_RECORD } = fromRecords;

/** With every byte of its body escaped. */
const LONGEST_FRAME_RECORD = 2 + 2 * BODY_BYTES[MODE_S_LONG];
/** A loop that runs on for a whole chunk makes V8 compile it twice: once in mid-run, and once for the next call. */
const RUN_BYTES = 4_096;

const BETWEEN_RECORDS = 0;
const AT_TYPE = 1;
const IN_BODY = 2;
const AFTER_ESCAPE = 3;
const IN_TIME = 4;

/** Nonzero when one of the four bytes at `at` is 0x1a: those turn into zeros, and only a zero borrows. */
function escapesAt(view: DataView, at: number): number {
  const word = view.getInt32(at, true) ^ 0x1a1a1a1a;
  return (word - 0x01010101 | 0) & ~word & (0x80808080 | 0);
}

/** Whether a frame's body, of 14 or 21 bytes, holds a 0x1a. Three words from each end cover the body. */
function hasEscape(view: DataView, start: number, end: number): boolean {
  let escapes = 0;
  for (let offset = 0; offset < 12; offset += 4) {
    escapes |= escapesAt(view, start + offset) | escapesAt(view, end - 4 - offset);
  }
  return escapes !== 0;
}

/** Copies a body without its escapes, and returns where it ends in `chunk`, or -1 when the next record cuts it off. */
function copyUnescaped(chunk: Uint8Array, at: number, body: Uint8Array, length: number): number {
  for (let filled = 0; filled < length; filled++) {
    if (chunk[at] === ESCAPE && chunk[++at] !== ESCAPE) return -1;
    body[filled] = chunk[at++];
  }
  return at;
}

/** The Beast binary format. A run of bytes that belong to no record counts once, as `noise`. */
export class BeastParser extends Parser {
  readonly #body = new Uint8Array(Math.max(...BODY_BYTES));
  #state = BETWEEN_RECORDS;
  #type = 0;
  #filled = 0;
  #inNoise = false;
  #stampUs = ABSENT;

  push(chunk: Uint8Array): void {
    const view = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let at = 0; at < chunk.length;) {
      const end = this.#state === BETWEEN_RECORDS ? this.#takeWholeRecords(chunk, view, at) : at;
      at = end > at ? end : this.#takeAnyRecord(chunk, at);
    }
  }

  /** Nearly every record is whole. Most have nothing escaped either, and so can be read where they lie. */
  #takeWholeRecords(chunk: Uint8Array, view: DataView, at: number): number {
    const stop = Math.min(at + RUN_BYTES, chunk.length - LONGEST_FRAME_RECORD);
    while (at < stop && chunk[at] === ESCAPE) {
      const type = chunk[at + 1];
      const start = at + 2;
      let end = start + BODY_BYTES[type];
      if (type === TIME_RECORD) {
        if (chunk[end] !== ESCAPE || !this.#takeTime(chunk, start)) break;
      } else if (type === MODE_S_LONG || type === MODE_S_SHORT) {
        const isEscaped = hasEscape(view, start, end);
        if (isEscaped) end = copyUnescaped(chunk, start, this.#body, end - start);
        if (end < 0) break;
        this.#takeRecord(type, isEscaped ? this.#body : chunk, isEscaped ? 0 : start);
      } else break;
      at = end;
    }
    return at;
  }

  /** Byte by byte, to the end of one record or of the chunk. */
  #takeAnyRecord(chunk: Uint8Array, at: number): number {
    const body = this.#body;
    const end = chunk.length;
    let state = this.#state, type = this.#type, filled = this.#filled;
    while (at < end) {
      if (state === BETWEEN_RECORDS) {
        if (chunk[at++] === ESCAPE) state = AT_TYPE;
        else this.#noise();
      } else if (state === AT_TYPE) {
        type = chunk[at++];
        filled = 0;
        if (BODY_BYTES[type] !== 0) state = type === TIME_RECORD ? IN_TIME : IN_BODY;
        else {
          this.#noise();
          // Noise can end in 0x1a, so the second of two may start a record.
          if (type !== ESCAPE) state = BETWEEN_RECORDS;
        }
      } else if (state === IN_TIME) {
        while (filled < TIME_BYTES && at < end) body[filled++] = chunk[at++];
        // Nothing in it is escaped, so only the start of the next record shows that it was whole.
        if (at === end) break;
        state = BETWEEN_RECORDS;
        if (chunk[at] === ESCAPE && this.#takeTime(body, 0)) break;
        // It was cut off, and has swallowed the start of the next record.
        this.sink.reject("bad_time");
        this.#inNoise = true;
        this.#state = state;
        this.push(body.slice(0, TIME_BYTES));
        state = this.#state, type = this.#type, filled = this.#filled;
      } else {
        if (state === AFTER_ESCAPE) {
          if (chunk[at] !== ESCAPE) {
            this.#cutOff(type);
            state = AT_TYPE;
            continue;
          }
          body[filled++] = chunk[at++];
          state = IN_BODY;
        }
        const length = BODY_BYTES[type];
        const stop = Math.min(end, at + length - filled);
        while (at < stop) {
          const byte = chunk[at++];
          if (byte === ESCAPE) {
            state = AFTER_ESCAPE;
            break;
          }
          body[filled++] = byte;
        }
        if (filled === length) {
          state = BETWEEN_RECORDS;
          this.#takeRecord(type, body, 0);
          break;
        }
      }
    }
    this.#state = state, this.#type = type, this.#filled = filled;
    return at;
  }

  end(): void {
    const whole = this.#state === BETWEEN_RECORDS || (this.#state === IN_TIME && this.#filled === TIME_BYTES);
    if (!whole && !this.#inNoise) this.sink.reject("cut_off_frame");
    this.#state = BETWEEN_RECORDS;
  }

  #takeRecord(type: number, bytes: Uint8Array, start: number): void {
    this.#inNoise = false;
    if (type !== MODE_S_LONG && type !== MODE_S_SHORT) {
      this.signsOfLife++;
      return;
    }
    if (this.frame.bytes !== bytes) this.frame.bytes = bytes;
    this.frame.start = start + HEADER_BYTES;
    this.frame.signalDbfs = DBFS_OF_LEVEL[bytes[start + HEADER_BYTES - 1]];
    this.emit(BODY_BYTES[type] - HEADER_BYTES, this.#stampUs, readTicks(bytes, start));
  }

  #takeTime(bytes: Uint8Array, at: number): boolean {
    // 43 bits of milliseconds reach the year 2248, and are still exact in microseconds.
    if (bytes[at + 7] !== 0 || bytes[at + 6] !== 0 || bytes[at + 5] > 7) return false;
    const high = bytes[at + 5] << 16 | bytes[at + 4] << 8 | bytes[at + 3];
    this.#stampUs = (high * 0x1000000 + (bytes[at + 2] << 16 | bytes[at + 1] << 8 | bytes[at])) * US_PER_MS;
    this.#inNoise = false;
    return true;
  }

  #cutOff(type: number): void {
    // The other records differ in length from one maker to the next.
    if (type > MODE_S_LONG) return;
    this.sink.reject("cut_off_frame");
    this.#inNoise = true;
  }

  #noise(): void {
    if (!this.#inNoise) this.sink.reject("noise");
    this.#inNoise = true;
  }
}

import { UAT_LONG_BYTES } from "../protocol/frame.ts";
import { BODY_BYTES, ESCAPE, HEADER_BYTES, MODE_S_LONG, MODE_S_SHORT } from "./beast_records.ts";
import { ABSENT, DBFS_OF_LEVEL, isModeS, isUat, Parser, readTicks } from "./parser.ts";

/** A longer line is counted and skipped. The longest real one, a UAT uplink, has about 1,000 bytes. */
export const MAX_LINE_BYTES = 16_384;

const LF = 0x0a, CR = 0x0d, SPACE = 0x20;
const PLUS = 0x2b, MINUS = 0x2d, POINT = 0x2e, ZERO = 0x30, SEMICOLON = 0x3b;
const MODE_AC_BYTES = 2;
const UPLINK_BYTES = 432;
/** A clipped signal can measure a little over full scale. dump978 writes -1000 for no power at all. */
const [WEAKEST_DBFS, STRONGEST_DBFS] = [-100, 6];

/** A hex digit's value, else -1. */
const HEX = new Int8Array(256).fill(-1);
for (let value = 0; value < 16; value++) {
  HEX[value.toString(16).charCodeAt(0)] = HEX[value.toString(16).toUpperCase().charCodeAt(0)] = value;
}
const US_PER_DIGIT = [1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];
const utf8 = new TextDecoder();

export function textOf(bytes: Uint8Array, start: number, end: number): string {
  return utf8.decode(bytes.subarray(start, end));
}

/** Decodes pairs of hex digits into `into` while it has room. Returns where the pairs end. */
export function readHex(bytes: Uint8Array, start: number, end: number, into: Uint8Array): number {
  const last = Math.min(end, start + 2 * into.length) - 1;
  let at = start;
  for (let filled = 0; at < last; at += 2) {
    const value = HEX[bytes[at]] << 4 | HEX[bytes[at + 1]];
    if (value < 0) break;
    into[filled++] = value;
  }
  return at;
}

/** Microseconds from plain decimal seconds, such as 1783185129.892, else `ABSENT`. */
export function readSeconds(bytes: Uint8Array, start: number, end: number): number {
  let seconds = 0, at = start;
  for (; at < end && bytes[at] !== POINT; at++) {
    const digit = bytes[at] - ZERO;
    if (digit < 0 || digit > 9) return ABSENT;
    seconds = seconds * 10 + digit;
  }
  if (at === start || seconds > 9e9) return ABSENT;
  let fraction = 0, digits = 0;
  for (at++; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit < 0 || digit > 9) return ABSENT;
    if (digits < 6) fraction = fraction * 10 + digit;
    else if (digits === 6 && digit >= 5) fraction++;
    digits++;
  }
  return seconds * 1_000_000 + fraction * US_PER_DIGIT[Math.min(digits, 6)];
}

/** A plain decimal level, such as -12.5. NaN for other text, and for a number that is no level in dBFS. */
export function readSignalDbfs(bytes: Uint8Array, start: number, end: number): number {
  const isNegative = bytes[start] === MINUS;
  const millionths = readSeconds(bytes, isNegative ? start + 1 : start, end);
  const dbfs = (isNegative ? -millionths : millionths) / 1e6;
  return millionths !== ABSENT && dbfs >= WEAKEST_DBFS && dbfs <= STRONGEST_DBFS ? dbfs : NaN;
}

/** What the text formats share: lines that end in LF, CRLF or CR, and frames in hex. */
export abstract class LineParser extends Parser {
  /** Of the line being read, from 1. */
  lineNumber = 1;
  protected keepsLeadingTabs = false;
  /** Has room for more than any frame, so that too long a one does not pass for a whole one. */
  readonly #payload = new Uint8Array(UAT_LONG_BYTES + 1);
  readonly #beastBody = new Uint8Array(this.#payload.length);
  readonly #held = new Uint8Array(MAX_LINE_BYTES);
  /** The length of the unfinished line so far, which can be more than is held. */
  #heldBytes = 0;
  #terminator = LF;
  #afterCr = false;

  /** One line that is not blank, without the space around it. */
  protected abstract line(bytes: Uint8Array, start: number, end: number): void;

  /** A byte that also ends a line that starts with `firstByte`, and is part of it. */
  protected terminatorFor(_firstByte: number): number {
    return LF;
  }

  /**
   * A shortcut for the usual line, which reads it without looking for its end first. Returns where the line
   * ends, or -1 when it has done nothing.
   */
  protected takeUsualLine(_chunk: Uint8Array, _start: number): number {
    return -1;
  }

  /** For `takeUsualLine`: hands over Mode S hex at `start` if a line end follows it, and returns that end. */
  protected takeLastHex(chunk: Uint8Array, start: number, stampUs: number): number {
    const at = readHex(chunk, start, chunk.length, this.#payload);
    if (at >= chunk.length || (chunk[at] !== LF && chunk[at] !== CR) || !isModeS((at - start) >> 1)) {
      return -1;
    }
    this.frame.bytes = this.#payload;
    this.emit((at - start) >> 1, stampUs, ABSENT);
    return at;
  }

  push(chunk: Uint8Array): void {
    const end = chunk.length;
    for (let start = 0; start < end;) {
      if (this.#heldBytes === 0) {
        const usualEnd = this.takeUsualLine(chunk, start);
        if (usualEnd >= 0) {
          this.lineNumber++;
          this.#afterCr = chunk[usualEnd] === CR;
          start = usualEnd + 1;
          continue;
        }
        this.#terminator = this.terminatorFor(chunk[start]);
      }
      const terminator = this.#terminator;
      let at = start, byte = 0;
      for (; at < end; at++) {
        byte = chunk[at];
        if (byte <= CR ? byte === LF || byte === CR : byte === terminator) break;
      }
      if (at === end) return this.#hold(chunk, start, end);
      const lineEnd = byte > CR ? at + 1 : at;
      const endsCrLf = byte === LF && this.#afterCr && at === start && this.#heldBytes === 0;
      if (this.#heldBytes === 0 && lineEnd - start <= MAX_LINE_BYTES) this.#trimmed(chunk, start, lineEnd);
      else {
        this.#hold(chunk, start, lineEnd);
        this.#release();
      }
      if (byte <= CR && !endsCrLf) this.lineNumber++;
      this.#afterCr = byte === CR;
      start = at + 1;
    }
  }

  end(): void {
    this.#release();
  }

  /**
   * Hands over the frame whose hex, after an optional sign, starts at `start` and runs to a semicolon or
   * to `end`; or counts why there is none.
   */
  protected takeHex(bytes: Uint8Array, start: number, end: number, stampUs: number, ticks: number): void {
    if (bytes[start] === PLUS) return this.#takeUplink(textOf(bytes, start + 1, end).split(";")[0]);
    const signed = bytes[start] === MINUS;
    const first = signed ? start + 1 : start;
    const at = readHex(bytes, first, end, this.#payload);
    const length = (at - first) >> 1;
    if (at < end && bytes[at] !== SEMICOLON) {
      return this.sink.reject(/^[0-9a-f]*(;|$)/i.test(textOf(bytes, at, end)) ? "bad_length" : "bad_hex");
    }
    if (this.#payload[0] === ESCAPE && !signed && this.#takeBeastRecord(length, stampUs)) return;
    if (isUat(length) || (isModeS(length) && !signed)) {
      this.frame.bytes = this.#payload;
      this.emit(length, stampUs, ticks);
    } else if (length === MODE_AC_BYTES && !signed) this.signsOfLife++;
    else this.sink.reject("bad_length");
  }

  /** Hands over the payload if it is a whole Beast record, with its escapes or without. Else returns false. */
  #takeBeastRecord(length: number, stampUs: number): boolean {
    const record = this.#payload, type = record[1], bodyBytes = BODY_BYTES[type];
    if (bodyBytes === 0 || length < 2 + bodyBytes) return false;
    const isEscaped = length > 2 + bodyBytes;
    let filled = 0;
    for (let at = 2; at < length; at++) {
      this.#beastBody[filled++] = record[at];
      if (isEscaped && record[at] === ESCAPE && record[++at] !== ESCAPE) return false;
    }
    if (filled !== bodyBytes) return false;
    if (type === MODE_S_LONG || type === MODE_S_SHORT) {
      const ticks = readTicks(this.#beastBody);
      this.frame.signalDbfs = DBFS_OF_LEVEL[this.#beastBody[HEADER_BYTES - 1]];
      this.frame.bytes = this.#beastBody.copyWithin(0, HEADER_BYTES);
      this.emit(bodyBytes - HEADER_BYTES, stampUs, ticks);
      this.frame.signalDbfs = NaN;
    } else this.signsOfLife++;
    return true;
  }

  #takeUplink(hex: string): void {
    if (!/^[0-9a-f]*$/i.test(hex)) return this.sink.reject("bad_hex");
    if (hex.length !== 2 * UPLINK_BYTES) return this.sink.reject("bad_length");
    this.signsOfLife++;
    this.sink.uplink(hex.toUpperCase());
  }

  #hold(chunk: Uint8Array, start: number, end: number): void {
    const before = this.#heldBytes;
    this.#heldBytes += end - start;
    if (this.#heldBytes <= MAX_LINE_BYTES) this.#held.set(chunk.subarray(start, end), before);
    else if (before <= MAX_LINE_BYTES) this.sink.reject("line_too_long");
  }

  #release(): void {
    const length = this.#heldBytes;
    this.#heldBytes = 0;
    if (length <= MAX_LINE_BYTES) this.#trimmed(this.#held, 0, length);
  }

  #trimmed(bytes: Uint8Array, start: number, end: number): void {
    // Files joined with `cat` have byte order marks in the middle.
    if (bytes[start] === 0xef && end - start >= 3 && bytes[start + 1] === 0xbb) start += 3;
    let first = start;
    while (first < end && bytes[first] <= SPACE) first++;
    if (first === end) return;
    while (bytes[end - 1] <= SPACE) end--;
    // A leading tab is an empty cell.
    this.line(bytes, bytes[start] === 0x09 && this.keepsLeadingTabs ? start : first, end);
  }
}

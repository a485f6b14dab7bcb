import { LineParser, readSignalDbfs } from "../feeds/line_parser.ts";
import { ABSENT, type FrameClock, MLAT_MARKER } from "../feeds/parser.ts";
import { type FrameSink, SOURCE_TAGS } from "../protocol/frame.ts";
import type { Hints } from "./hints.ts";
import { TimeReader } from "./time_cell.ts";

export const FRAME = 0, TIME = 1, SOURCE = 2, SIGNAL = 3, MLAT = 4;
const SPACE = 0x20, QUOTE = 0x22, APOSTROPHE = 0x27, STAR = 0x2a, LETTER_X = 0x78, LOWER_CASE = 0x20;
const TRUE = new TextEncoder().encode("true");
const TAGS = SOURCE_TAGS.map((tag) => new TextEncoder().encode(tag.toLowerCase()));

/** What CSV and JSON lines share: a line has a frame, and may have a time, a source tag, a signal level and a mark of MLAT. */
export abstract class FieldParser extends LineParser {
  declare protected readonly hints: Hints;
  protected times = new TimeReader();
  /** Where each field starts and ends in the line; both 0 when it is missing. */
  readonly #starts = new Int32Array(MLAT + 1);
  readonly #ends = new Int32Array(MLAT + 1);

  constructor(sink: FrameSink, clock: FrameClock, hints: Hints = {}) {
    super(sink, clock);
    this.hints = hints;
  }

  protected clearFields(): void {
    for (let field = FRAME; field <= MLAT; field++) this.#starts[field] = this.#ends[field] = 0;
  }

  protected setField(field: number, bytes: Uint8Array, start: number, end: number): void {
    while (start < end && isPadding(bytes[start])) start++;
    while (start < end && isPadding(bytes[end - 1])) end--;
    this.#starts[field] = start;
    this.#ends[field] = end;
  }

  protected hasField(field: number): boolean {
    return this.#starts[field] < this.#ends[field];
  }

  protected readTime(bytes: Uint8Array): number {
    return this.times.read(bytes, this.#starts[TIME], this.#ends[TIME]);
  }

  protected takeFrame(bytes: Uint8Array, stampUs: number): void {
    let start = this.#starts[FRAME];
    if (bytes[start] === STAR) start++;
    else if ((bytes[start + 1] | LOWER_CASE) === LETTER_X) start += 2;
    this.source = this.hasField(SOURCE) ? tagIndex(bytes, this.#starts[SOURCE], this.#ends[SOURCE]) : ABSENT;
    this.frame.signalDbfs = readSignalDbfs(bytes, this.#starts[SIGNAL], this.#ends[SIGNAL]);
    const isMlat = spells(TRUE, bytes, this.#starts[MLAT], this.#ends[MLAT]);
    this.takeHex(bytes, start, this.#ends[FRAME], stampUs, isMlat ? MLAT_MARKER : ABSENT);
  }
}

function isPadding(byte: number): boolean {
  return byte <= SPACE || byte === QUOTE || byte === APOSTROPHE;
}

/** Compares with a word of lower-case ASCII, in any case. */
export function spells(word: Uint8Array, bytes: Uint8Array, start: number, end: number): boolean {
  if (end - start !== word.length) return false;
  for (let at = 0; at < word.length; at++) {
    if ((bytes[start + at] | LOWER_CASE) !== (word[at] | LOWER_CASE)) return false;
  }
  return true;
}

function tagIndex(bytes: Uint8Array, start: number, end: number): number {
  for (let index = 0; index < TAGS.length; index++) if (spells(TAGS[index], bytes, start, end)) return index;
  return ABSENT;
}

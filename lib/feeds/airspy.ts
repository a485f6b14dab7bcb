import { readHex } from "./line_parser.ts";
import { ABSENT, DBFS_OF_LEVEL } from "./parser.ts";
import { RawTextParser } from "./raw_text.ts";
import { WrappingCounter } from "./wrapping_counter.ts";

export const AIRSPY_LINE = /^[ \t]*"?\*(?:[0-9a-f]{14}){1,2};[0-9a-f]{8};[0-9a-f]{2};[0-9a-f]{4};"?\s*$/im;

const LF = 0x0a, QUOTE = 0x22, STAR = 0x2a, SEMICOLON = 0x3b;
/** Where each field starts, counted from the frame's semicolon, and where the line ends. */
const COUNTER_AT = 1, RATE_AT = 10, LEVEL_AT = 13, TAIL_BYTES = 18;
const MHZ_PER_RATE = 2;

/** airspy_adsb's text: `*HEX;COUNTER;RATE;LEVEL;`, where the counter has 32 bits. Other lines are read as AVR. */
export class AirspyParser extends RawTextParser {
  readonly #field = new Uint8Array(4);
  readonly #counter = new WrappingCounter();

  protected override terminatorFor(): number {
    return LF;
  }

  protected override line(bytes: Uint8Array, start: number, end: number): void {
    if (bytes[start] === QUOTE && bytes[end - 1] === QUOTE && end - start > 2) start++, end--;
    const tail = end - TAIL_BYTES;
    if (bytes[start] !== STAR || tail <= start || bytes[tail] !== SEMICOLON) {
      return super.line(bytes, start, end);
    }
    const count = this.#numberAt(bytes, tail + COUNTER_AT, 4);
    const rateMhz = this.#numberAt(bytes, tail + RATE_AT, 1) * MHZ_PER_RATE;
    const level = this.#numberAt(bytes, tail + LEVEL_AT, 1);
    this.frame.signalDbfs = level >= 0 ? DBFS_OF_LEVEL[level] : NaN;
    const ticks = count > 0 && rateMhz > 0
      ? this.#counter.ticksOf(count / rateMhz, 2 ** 32 / rateMhz)
      : ABSENT;
    this.takeHex(bytes, start + 1, tail, ABSENT, ticks);
  }

  /** A number of `length` bytes in hex, or NaN. */
  #numberAt(bytes: Uint8Array, start: number, length: number): number {
    const end = start + 2 * length;
    if (readHex(bytes, start, end, this.#field) !== end) return NaN;
    let value = 0;
    for (let at = 0; at < length; at++) value = value * 256 + this.#field[at];
    return value;
  }
}

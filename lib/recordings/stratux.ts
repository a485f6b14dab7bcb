import { textOf } from "../feeds/line_parser.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { FieldParser, FRAME } from "./fields.ts";

/** As in "START,Mon Sep 7 14:17:41 +0000 UTC 2015". */
export const STRATUX_START = /^"?START"?,"?\w{3} (\w{3} +\d\d?) (\d\d:\d\d:\d\d [+-]\d{4}) \S+ (\d{4})/i;

/** A Stratux replay log: a line with the time of each start, then rows of nanoseconds since then and a frame. */
export class StratuxParser extends FieldParser {
  #startUs = 0;
  #latestUs = 0;

  protected line(bytes: Uint8Array, start: number, end: number): void {
    const line = textOf(bytes, start, end);
    const [, day, time, year] = STRATUX_START.exec(line) ?? [];
    if (day !== undefined) {
      // A Stratux has no battery for its clock, so a later start can claim an earlier time.
      this.#startUs = Math.max(this.#latestUs, Date.parse(`${day} ${year} ${time}`) * US_PER_MS || 0);
      return;
    }
    const [cell, nanoseconds] = /^"?(\d{1,16})"?,/.exec(line) ?? [];
    if (cell === undefined) {
      return /^("?(UN)?PAUSE|#|[",]*$)/i.test(line) ? undefined : this.sink.reject("noise");
    }
    this.clearFields();
    this.setField(FRAME, bytes, start + cell.length, end);
    this.#latestUs = this.#startUs + Math.round(Number(nanoseconds) / 1_000);
    this.takeFrame(bytes, this.#latestUs);
  }
}

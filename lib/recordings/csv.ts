import { textOf } from "../feeds/line_parser.ts";
import { ABSENT } from "../feeds/parser.ts";
import { type CsvLayout, findLayout, findRow } from "./csv_layout.ts";
import { FieldParser, FRAME, SOURCE, TIME } from "./fields.ts";
import { TimeReader } from "./time_cell.ts";

const SPACE = 0x20, QUOTE = 0x22, HASH = 0x23;
/** How far above the first row the header is looked for. */
const MAX_LINES_ABOVE = 20;

/** Rows of a time and a frame. The library splits the first one; the rest are split on bytes, for speed. */
export class CsvParser extends FieldParser {
  #layout: CsvLayout | null = null;
  #delimiter = 0;
  #lastColumn = 0;
  readonly #linesAbove: string[] = [];
  protected override keepsLeadingTabs = true;

  protected line(bytes: Uint8Array, start: number, end: number): void {
    const layout = this.#layout ?? this.#learn(textOf(bytes, start, end));
    if (layout === null || bytes[start] === HASH) return;
    const delimiter = this.#delimiter;
    this.clearFields();
    for (let column = 0, at = start; column <= this.#lastColumn && at < end; column++, at++) {
      while (at < end && bytes[at] === SPACE) at++;
      const cellStart = at;
      // A doubled quote closes the text and opens it again.
      while (at < end && bytes[at] === QUOTE) {
        do at++; while (at < end && bytes[at] !== QUOTE);
        if (at < end) at++;
      }
      while (at < end && bytes[at] !== delimiter) at++;
      if (column === layout.frameColumn) this.setField(FRAME, bytes, cellStart, at);
      else if (column === layout.timeColumn) this.setField(TIME, bytes, cellStart, at);
      else if (column === layout.sourceColumn) this.setField(SOURCE, bytes, cellStart, at);
    }
    if (!this.hasField(FRAME)) return this.#skip(textOf(bytes, start, end), "noise");
    if (layout.timeColumn === ABSENT) return this.takeFrame(bytes, ABSENT);
    const stampUs = this.readTime(bytes);
    if (stampUs !== ABSENT) this.takeFrame(bytes, stampUs);
    else this.#skip(textOf(bytes, start, end), "bad_time");
  }

  #learn(line: string): CsvLayout | null {
    const row = line.startsWith("#") ? null : findRow(line);
    if (row === null) {
      // Titles have words. A line of digits and hex alone is a damaged row.
      if (/^[\s\da-f.,;|"*+-]+$/i.test(line) && /\d/.test(line)) this.sink.reject("noise");
      else if (this.#linesAbove.push(line) > MAX_LINES_ABOVE) this.#linesAbove.shift();
      return null;
    }
    const layout = this.#layout = findLayout(row, this.#linesAbove);
    this.#delimiter = layout.delimiter.charCodeAt(0);
    this.#lastColumn = Math.max(layout.frameColumn, layout.timeColumn, layout.sourceColumn);
    this.times = new TimeReader(layout.relativePlaces);
    return layout;
  }

  /** Empty rows, and the headers of files that were joined, are no faults. */
  #skip(line: string, reason: string): void {
    if (!/^[\s,;|"]*$/.test(line) && !this.#linesAbove.includes(line)) this.sink.reject(reason);
  }
}

import { textOf } from "../feeds/line_parser.ts";
import { ABSENT } from "../feeds/parser.ts";
import { type CsvLayout, findLayout, findRow } from "./csv_layout.ts";
import { FieldParser, FRAME, SOURCE, TIME } from "./fields.ts";
import { Ambiguous, TimeReader, wallClockOf } from "./time_cell.ts";

const SPACE = 0x20, QUOTE = 0x22, HASH = 0x23;
/** How far above the first row the header is looked for. */
const MAX_LINES_ABOVE = 20;

/** Rows of a time and a frame. The library splits the first one; the rest are split on bytes, for speed. */
export class CsvParser extends FieldParser {
  #layout: CsvLayout | null = null;
  #delimiter = 0;
  #lastColumn = 0;
  /** The width of the latest time, when a row is just that and a frame; else 0. */
  #timeBytes = 0;
  #untimedRows = 0;
  readonly #linesAbove: string[] = [];
  protected override keepsLeadingTabs = true;

  /** Time, then frame, with a time as wide as the one before. */
  protected override takeUsualLine(chunk: Uint8Array, start: number): number {
    const timeEnd = start + this.#timeBytes;
    if (timeEnd === start || timeEnd >= chunk.length || chunk[timeEnd] !== this.#delimiter) return -1;
    const stampUs = this.times.readUsual(chunk, start, timeEnd);
    return stampUs === ABSENT ? -1 : this.takeLastHex(chunk, timeEnd + 1, stampUs);
  }

  protected line(bytes: Uint8Array, start: number, end: number): void {
    const layout = this.#layout ?? this.#learn(textOf(bytes, start, end));
    if (layout === null) return;
    if (bytes[start] === HASH) return this.#skipText(textOf(bytes, start, end));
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
      if (column === 0 && layout.timeColumn === 0 && this.#lastColumn === 1) this.#timeBytes = at - start;
      if (column === layout.frameColumn) this.setField(FRAME, bytes, cellStart, at);
      else if (column === layout.timeColumn) this.setField(TIME, bytes, cellStart, at);
      else if (column === layout.sourceColumn) this.setField(SOURCE, bytes, cellStart, at);
    }
    if (!this.hasField(FRAME)) return this.#skip(textOf(bytes, start, end), "noise");
    if (layout.timeColumn === ABSENT) {
      if (this.#untimedRows++ < MAX_LINES_ABOVE && this.hints.timeColumn === undefined) {
        refuseTime(textOf(bytes, start, end));
      }
      return this.takeFrame(bytes, ABSENT);
    }
    const stampUs = this.readTime(bytes);
    if (stampUs !== ABSENT) this.takeFrame(bytes, stampUs);
    else this.#skip(textOf(bytes, start, end), "bad_time");
  }

  #learn(line: string): CsvLayout | null {
    const row = line.startsWith("#") ? null : findRow(line);
    if (row === null) {
      this.#skipText(line);
      if (this.#linesAbove.push(line) > MAX_LINES_ABOVE) this.#linesAbove.shift();
      return null;
    }
    const layout = this.#layout = findLayout(row, this.#linesAbove, this.hints);
    this.#delimiter = layout.delimiter.charCodeAt(0);
    this.#lastColumn = Math.max(layout.frameColumn, layout.timeColumn, layout.sourceColumn);
    this.times = new TimeReader(layout.relativePlaces, layout.isUnitCertain);
    return layout;
  }

  /** Titles and comments are no faults, but a line with a time or a frame in it is a damaged row. */
  #skipText(line: string): void {
    if (/\d{10}|[0-9a-f]{14}|^"?\d{4}-\d\d-\d\d.\d\d:.*[,;\t]/i.test(line)) this.sink.reject("noise");
  }

  /** Empty rows, and the headers of files that were joined, are no faults. */
  #skip(line: string, reason: string): void {
    if (!/^[\s,;|"]*$/.test(line) && !this.#linesAbove.includes(line)) this.sink.reject(reason);
  }
}

function refuseTime(line: string): void {
  const column = findRow(line)?.cells.findIndex((cell) => wallClockOf(cell) !== ABSENT) ?? ABSENT;
  if (column === ABSENT) return;
  throw new Ambiguous(
    `this row has a time, but the first has none; pass --time-column ${column + 1}, or --time-column none`,
  );
}

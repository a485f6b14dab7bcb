import { parse } from "csv-parse/sync";
import { ABSENT } from "../feeds/parser.ts";
import {
  chooseColumns,
  type Columns,
  FRAME_CELL,
  FRAME_HEX,
  isFrameName,
  isKnownName,
  plainName,
} from "./columns.ts";
import type { Hints } from "./hints.ts";
import { Ambiguous, wallClockOf } from "./time_cell.ts";

/** In the order tried: a comma can be a decimal mark, and a space can be inside a time. */
const DELIMITERS = ["\t", ";", "|", ",", " "];
/** Every line with a `FRAME_CELL` matches this, which costs far less than splitting the line. */
const FRAME_WORD = new RegExp(`(?<![^\\s"',;|])(?:${FRAME_HEX})(?![^\\s"',;|])`, "i");
/** A cell without the spaces and quotes around it. A search for those at its end would take quadratic time. */
const UNPADDED = /[^\s"'](?:.*[^\s"'])?/s;
const SOURCE_NAME = /^(source|tag)$/;

export interface CsvLayout extends Columns {
  delimiter: string;
  sourceColumn: number;
  // These three repeat `Columns`, because the first release declared them here.
  frameColumn: number;
  timeColumn: number;
  relativePlaces: number;
}

interface Row {
  delimiter: string;
  cells: string[];
}

export function unpadded(cell: string): string {
  return UNPADDED.exec(cell)?.[0] ?? "";
}

function split(line: string, delimiter: string): string[] {
  try {
    const text = delimiter === " " ? line.replace(/ +/g, " ") : line;
    const rows: string[][] = parse(text, { delimiter, relax_quotes: true });
    return (rows[0] ?? []).map(unpadded);
  } catch {
    // A quote that never closes: this is no row.
    return [];
  }
}

/** The line's cells, if one of them is a frame. */
export function findRow(line: string): Row | null {
  if (!FRAME_WORD.test(line)) return null;
  const rows = DELIMITERS.filter((delimiter) => line.includes(delimiter))
    .map((delimiter) => ({ delimiter, cells: split(line, delimiter) }))
    .filter(({ cells }) => cells.length > 1 && cells.some((cell) => FRAME_CELL.test(cell)));
  // In "*8D...;,1753827785" the semicolon belongs to the frame.
  return rows.find(({ cells }) => cells.some((cell) => wallClockOf(cell) !== ABSENT)) ?? rows[0] ?? null;
}

/** For a table without a frame: which column is empty or missing, if the start of `text` has a header. */
export function explainTable(text: string, hints: Hints): string | null {
  let elsewhere = "no other column has frames for --frame-column to name";
  for (const line of text.split(/[\r\n]/)) {
    const names = line.split(/[,;\t|]/).map(unpadded);
    if (names.length > 1 && wallClockOf(names[0]) !== ABSENT) {
      const fault = names[1] === "" ? "is empty" : "holds no frame in hex, such as 8D40093F...";
      return `it seems to be a table of times, but column 2 ${fault}, and ${elsewhere}`;
    }
    if (!names.some((name) => isKnownName(name, hints))) continue;
    if (names.some((name) => /^lat(itude)?$/i.test(name))) {
      elsewhere = "it seems to be a table of decoded positions, which no flag reads";
    }
    const frameName = names.find((name) => name === hints.frameColumn) ?? names.find(isFrameName);
    return frameName
      ? `no row has a whole frame in hex, such as 8D40093F..., in the column "${frameName}", and ${elsewhere}`
      : `its header has no column of frames, such as "hex" or "frame", and ${elsewhere}`;
  }
  return null;
}

/** Works out the columns from the first row with a frame, and the lines above it (the nearest last). */
export function findLayout(row: Row, linesAbove: readonly string[], hints: Hints = {}): CsvLayout {
  const { delimiter, cells } = row;
  const header = linesAbove.map((line) => split(line, delimiter))
    .findLast((names) => names.length > 1 && names.some((name) => isKnownName(name, hints))) ?? [];
  if (header.length > 0 && cells.findLastIndex(Boolean) >= header.length && delimiter !== ";") {
    throw new Ambiguous(
      `the row has ${cells.length} cells, but the header names ${header.length}; quote cells that hold "${delimiter}"`,
    );
  }
  const sourceColumn = header.findIndex((name) => SOURCE_NAME.test(plainName(name)));
  return { delimiter, sourceColumn, ...chooseColumns(header, cells, hints) };
}

/** Turns CSV, and JSON of the form {"key": [values]}, into rows with named cells. */
import { Tokenizer, TokenParser, TokenType } from "@streamparser/json";
import { CsvError, type Options, parse } from "csv-parse";
import { Failure } from "../base/errors.ts";
import { peek } from "../runtime/reading/chunks.ts";
import { excerptOf, grouped } from "../runtime/text.ts";
import { Allowance } from "./allowance.ts";

const HEAD_CHARACTERS = 16 * 1024;
const MAX_TITLE_LINES = 30;
const MAX_ROW_CHARACTERS = 256 * 1024;
const TOO_LONG = `is over the limit of ${grouped(MAX_ROW_CHARACTERS)} characters`;
const MAX_JSON_DEPTH = 32;
const DELIMITERS = [",", ";", "\t", "|"];
const LINE_ENDS = ["\r\n", "\n", "\r"];

/** Trimmed. A cell that the file lacks is empty. */
export type Cells = Record<string, string>;

export interface Row {
  /** A line's number, or an entry's key. */
  at: number | string;
  cells: Cells;
  /** Why its cells cannot be trusted. */
  fault?: string;
}

export interface Layout {
  /** Each cell's headings, in lower case and without signs. The first that the file has is used. */
  headings: Record<string, readonly string[]>;
  required: readonly string[];
  /** The cells in order, in JSON and in CSV without a header. */
  order?: readonly string[];
  /** Tells the first row of a CSV file without a header. */
  firstCell?: RegExp;
}

interface Dialect {
  options: Options;
  /** Each cell's column. */
  columns: [cell: string, column: number][];
  header: string[] | null;
}

/** Each cell's column, in a file that has no header. */
function columnsInOrder({ headings, order }: Layout): Dialect["columns"] {
  return Object.keys(headings).map((cell) => [cell, order!.indexOf(cell)]);
}

function plainHeading(heading: string): string {
  return heading.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** The header of some other table, whose columns must not be taken by their position. */
function looksLikeHeader(cells: string[]): boolean {
  return cells.length > 2 && !cells[0].startsWith("#") &&
    cells.every((cell) => /[a-z]/i.test(cell) && !/\d\d/.test(cell));
}

function dialectOf(head: string, layout: Layout): Dialect | null {
  const lines = head.split(/\r\n|\n|\r/, MAX_TITLE_LINES);
  for (const [at, line] of lines.entries()) {
    // The delimiter that comes first, since a later one may be part of a cell.
    const present = DELIMITERS.filter((sign) => line.includes(sign)).sort((a, b) =>
      line.indexOf(a) - line.indexOf(b)
    );
    for (const delimiter of present.length > 0 ? present : [","]) {
      const cells = line.split(delimiter);
      const header = cells.map(plainHeading);
      const columns = Object.entries(layout.headings).map(([cell, headings]): [string, number] => [
        cell,
        header.indexOf(headings.find((heading) => header.includes(heading))!),
      ]);
      if (columns.every(([cell, column]) => column >= 0 || !layout.required.includes(cell))) {
        return { options: { delimiter, from_line: at + 1 }, columns, header };
      }
      if (
        cells.length < layout.required.length || !layout.firstCell?.test(cells[0].replaceAll('"', "").trim())
      ) continue;
      if (at > 0 && looksLikeHeader(lines[at - 1].split(delimiter))) return null;
      // tar1090-db quotes nothing, and its descriptions hold quotation marks.
      const quote = delimiter === ";" && !line.startsWith('"') ? null : '"';
      return { options: { delimiter, quote }, columns: columnsInOrder(layout), header: null };
    }
  }
  return null;
}

/** Without quoting, a backslash escapes the delimiter. A spreadsheet adds quotes to a cell that has some. */
function unescaped(record: string[]): string[] {
  if (!record.some((cell) => cell.includes("\\") || cell.startsWith('"'))) return record;
  const cells = record.join(";").match(/(?<=^|;)(?:\\.|[^;])*/g)!;
  return cells.map((cell) =>
    /^".*"$/.test(cell) && cell.slice(1, -1).includes('""')
      ? cell.slice(1, -1).replaceAll('""', '"')
      : cell.replace(/\\(.)/g, "$1")
  );
}

/** On one line, and with its accents composed, so that it matches what a user types. SQLite would cut it at a NUL. */
function cleaned(cell: string): string {
  return (/[^ -~]/.test(cell) ? cell.normalize().replace(/[\p{Cc}\u00a0]+/gu, " ") : cell).trim();
}

function isBlank(cells: string[]): boolean {
  return cells.every((cell) => cell.trim() === "");
}

function rowOf(record: string[], at: number, { columns, header }: Dialect): Row | null {
  if (isBlank(record)) return null;
  if ((!header || record.length === 1) && /^(#|```|sep=)/.test(record[0])) return null;
  // Joined files repeat their header.
  if (header?.every((heading, column) => heading === plainHeading(record[column] ?? ""))) return null;
  const cells: Cells = {};
  for (const [cell, column] of columns) cells[cell] = cleaned(record[column] ?? "");
  const overflows = header && !isBlank(record.slice(header.length));
  return {
    at,
    cells,
    fault: overflows ? `the row has ${record.length} cells, and the header has ${header.length}` : undefined,
  };
}

/** A batch for each chunk of text. `expected` describes the format, for a file that is something else. */
export async function* csvRows(
  name: string,
  text: AsyncIterable<string>,
  layout: Layout,
  expected: string,
  allowance: Allowance = new Allowance(),
): AsyncGenerator<Row[]> {
  const [head, whole] = await peek(text, HEAD_CHARACTERS);
  const dialect = dialectOf(head.join(""), layout);
  if (!dialect) {
    const start = excerptOf(head.join("").trimStart().split(/[\r\n]/, 1)[0]);
    throw new Failure(`${name} ${start ? `starts with "${start}"` : "is empty"}: expected ${expected}`);
  }
  const rows: Row[] = [];
  let lastLine = 0;
  let firstWidth: number | undefined;
  // The parser's own limit counts only what is in the cells, so it would let endless commas or spaces pass.
  let charactersSinceRow = 0;
  const refusal = (reason: string, cause?: unknown): Failure =>
    new Failure(`${name} line ${lastLine + 1}: ${reason}`, { cause });
  const tooLong = `the row ${TOO_LONG}; a line end or a closing quotation mark may be missing`;
  let [paddingRows, ignoredLines] = [0, 0];
  const parser = parse({
    ...dialect.options,
    record_delimiter: LINE_ENDS,
    relax_quotes: true,
    relax_column_count: true,
    // So that a quoted cell may follow a space.
    ltrim: dialect.options.delimiter !== "\t" && dialect.options.quote !== null,
    max_record_size: MAX_ROW_CHARACTERS,
    on_record: (record: string[], { lines }) => {
      lastLine = lines;
      const row = rowOf(dialect.options.quote === null ? unescaped(record) : record, lines, dialect);
      firstWidth ??= record.length;
      if (row) rows.push(row);
      // A spreadsheet may fill its sheet with a million empty rows, each as wide as the first.
      else if (record.length === firstWidth && isBlank(record)) paddingRows++;
      else ignoredLines++;
      return null;
    },
  }).on("error", () => {/* The callback of the write that failed gets the same error. */});
  const batch = (): Row[] => {
    allowance.countLines(name, rows.length + paddingRows, ignoredLines);
    paddingRows = ignoredLines = 0;
    return rows.splice(0);
  };
  const feed = (chunk: string | null): Promise<void> =>
    new Promise((resolve, reject) => {
      const done = (error?: Error | null): void => error ? reject(error) : resolve();
      if (chunk === null) parser.end(done);
      else parser.write(chunk, done);
    });
  try {
    for await (const chunk of whole) {
      const lineBefore = lastLine;
      await feed(chunk);
      charactersSinceRow = lastLine === lineBefore ? charactersSinceRow + chunk.length : 0;
      if (charactersSinceRow > MAX_ROW_CHARACTERS) throw refusal(tooLong);
      yield batch();
    }
    await feed(null);
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    if (cause.code === "CSV_MAX_RECORD_SIZE") throw refusal(tooLong, cause);
    const isOpen = cause.code === "CSV_QUOTE_NOT_CLOSED";
    throw refusal(
      isOpen
        ? "the row never ends; a quotation mark may lack its pair"
        : "the row's quotation marks are not valid CSV",
      cause,
    );
  }
  yield batch();
}

/** A batch for each chunk of text. The key is the first cell. */
export async function* jsonRows(
  name: string,
  text: AsyncIterable<string>,
  layout: Layout,
  allowance: Allowance = new Allowance(),
): AsyncGenerator<Row[]> {
  const rows: Row[] = [];
  const names = columnsInOrder(layout);
  const tokenizer = new Tokenizer();
  const parser = new TokenParser({ paths: ["$.*"], keepStack: false });
  let [key, depth, afterColon] = ["", 0, false];
  let lastKey: string | null = null;
  const where = (): string => lastKey === null ? "" : ` after the entry "${excerptOf(lastKey)}"`;
  tokenizer.onToken = ({ token, value }) => {
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) depth++;
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if (depth > MAX_JSON_DEPTH) {
      throw new Failure(`${name}: the JSON${where()} is nested over the limit of ${MAX_JSON_DEPTH} levels`);
    }
    // The parser would make each key a property's name, and those pile up in the heap.
    const isKey = depth === 1 && token === TokenType.STRING && !afterColon;
    if (isKey) key = value as string;
    afterColon = token === TokenType.COLON;
    parser.write({ token, value: isKey ? "key" : value });
  };
  let charactersSinceRow = 0;
  parser.onValue = ({ value }) => {
    lastKey = key;
    const values = [key, ...Array.isArray(value) ? value : []];
    const cells = Object.fromEntries(names.map(([cell, at]) => [cell, cleaned(String(values[at] ?? ""))]));
    const isFlat = Array.isArray(value) && value.every((item) => item === null || typeof item !== "object");
    rows.push({ at: lastKey, cells, fault: isFlat ? undefined : "the entry's value is not a list of texts" });
    charactersSinceRow = 0;
  };
  const feed = (chunk: string | null): void => {
    if (charactersSinceRow > MAX_ROW_CHARACTERS) {
      throw new Failure(`${name}: the entry${where()} ${TOO_LONG}`);
    }
    charactersSinceRow += chunk?.length ?? 0;
    try {
      if (chunk !== null) tokenizer.write(chunk);
      else if (!parser.isEnded) throw new Error("the file is cut short");
    } catch (cause) {
      if (cause instanceof Failure) throw cause;
      const why = chunk === null
        ? "the file is cut short"
        : "look for a missing or stray comma, quote or bracket";
      throw new Failure(`${name} is not valid JSON${where()}: ${why}`, { cause });
    }
  };
  for await (const chunk of text) {
    feed(chunk);
    allowance.countLines(name, rows.length, 0);
    yield rows.splice(0);
  }
  feed(null);
}

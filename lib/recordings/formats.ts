import { AIRSPY_LINE, AirspyParser } from "../feeds/airspy.ts";
import { BeastParser } from "../feeds/beast.ts";
import { detectForeign, looksLikeBeast } from "../feeds/detect.ts";
import { MAX_LINE_BYTES } from "../feeds/line_parser.ts";
import type { FrameClock, Parser } from "../feeds/parser.ts";
import { RawTextParser } from "../feeds/raw_text.ts";
import type { FrameSink } from "../protocol/frame.ts";
import { FRAME_HEX } from "./columns.ts";
import { CsvParser } from "./csv.ts";
import { findRow } from "./csv_layout.ts";
import type { Hints } from "./hints.ts";
import { JSON_FRAME, JsonLinesParser } from "./json_lines.ts";
import { STRATUX_START, StratuxParser } from "./stratux.ts";

/** "raw" is AVR, dump978 or bare hex. */
export type RecordingFormat = "beast" | "raw" | "airspy" | "csv" | "stratux" | "json";

export const PARSERS: Record<
  RecordingFormat,
  new (sink: FrameSink, clock: FrameClock, hints?: Hints) => Parser
> = {
  beast: BeastParser,
  raw: RawTextParser,
  airspy: AirspyParser,
  csv: CsvParser,
  stratux: StratuxParser,
  json: JsonLinesParser,
};

export const EXPECTED = "expected Beast, AVR (*8D...;), dump978 lines, CSV of timestamp,hex, or JSON lines";

const AVR_LINE = /^"?([*@%<][0-9a-f]{4,42};\s*)+"?(#.*)?$|^[*@][0-9a-f]{28,40}$/i;
const DUMP978_LINE = /^"?(-[0-9a-f]{36,68}|\+[0-9a-f]{864})(;\w+=[^;,]*)*;?"?$/i;
const HEX_LINE = /^"?([0-9a-f]{14}|[0-9a-f]{28}|[0-9a-f]{36}|[0-9a-f]{68}|1a3[23][0-9a-f]{28,64});?"?$/i;
const JSON_MEMBER = /^"\w+"\s*:/;

/** Files that are often taken for recordings, by how they start. */
const OTHER_FILES: readonly [RegExp, string][] = [
  [/^\s*\{[^]*"trace"\s*:\s*\[/, "it is a readsb trace, which holds decoded positions; `import` reads it"],
  [
    /^"\d{4}\/\d\d\/\d\d","\d\d:\d\d:\d\d\.\d+","\d+","[0-9a-f]{6}"/i,
    "it is a recording of Kinetic's BaseStation program, whose columns are not read; `import` reads logs of port 30003",
  ],
  [
    /^[^\r\n]{1,40}[^\r\n"]MSG,\d,/,
    "its BaseStation lines have something before MSG; `import` reads them after `sed 's/^.*MSG,/MSG,/'`",
  ],
  [/^PAR1/, "it is a Parquet file; save its columns of times and frames as CSV"],
  [/^Obj.[^]*avro\.schema/, "it is an Avro file; save it as JSON lines, as `avro-tools tojson` does"],
  [/^SQLite format 3/, "it is an SQLite database; save its columns of times and frames as CSV"],
  [
    new RegExp(String.raw`^\s*[[{][^]*"(?:(?:raw|frame)"\s*:|\s*:\s*"\s*(?:${FRAME_HEX})\s*[";])`, "i"),
    "its JSON must have one object a line, each with a frame in hex; `jq -c '.[]'` splits an array",
  ],
];

/** The first line with a frame decides. Unless `head` is the whole input, its last line may be unfinished. */
export function sniffFormat(head: Uint8Array, isWhole: boolean): RecordingFormat | null {
  if (looksLikeBeast(head)) return "beast";
  const lines = new TextDecoder().decode(head).split(/[\r\n]/);
  if (!isWhole) lines.pop();
  // Any line decides this: a damaged one passes for AVR or CSV, which would lose the counter.
  if (lines.some((line) => AIRSPY_LINE.test(line))) return "airspy";
  let isStratux = false;
  for (const untrimmed of lines) {
    const line = untrimmed.trim();
    if (line.length > MAX_LINE_BYTES || line.startsWith("#") || JSON_MEMBER.test(line)) continue;
    if (JSON_FRAME.test(line)) return "json";
    if (AVR_LINE.test(line) || DUMP978_LINE.test(line) || HEX_LINE.test(line)) return "raw";
    if (!/^\[?\s*\{/.test(line) && findRow(line)) return isStratux ? "stratux" : "csv";
    isStratux ||= STRATUX_START.test(line);
  }
  return null;
}

/** Why input that starts with `head` is no recording, if it is something known. */
export function explainForeign(head: Uint8Array): string | null {
  const text = new TextDecoder().decode(head.subarray(0, 4_096));
  const other = OTHER_FILES.find(([pattern]) => pattern.test(text));
  if (other) return other[1];
  const foreign = detectForeign(head);
  if (foreign === null) return null;
  const what = foreign.what.replace("a web server", "a web page");
  const otherWay = what.startsWith("BaseStation")
    ? "`import` reads such a log if its lines are whole, or "
    : "";
  return `it holds ${what}, not raw frames; ${otherWay}record port ${
    foreign.band === "978" ? 30978 : 30005
  } instead`;
}

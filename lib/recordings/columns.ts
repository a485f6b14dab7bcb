/** Chooses the frame and the time among the cells of a CSV row, or the members of a JSON object. */
import { ABSENT } from "../feeds/parser.ts";
import type { Hints } from "./hints.ts";
import { Ambiguous, looksLikeDate, UNIT_ADVICE, wallClockOf } from "./time_cell.ts";

/** Mode S, a whole Beast record, UAT, or a UAT uplink. */
export const FRAME_HEX =
  "(?:0x|[*])?(?:[0-9a-f]{14}){1,2}|(?:0x)?1a3[23][0-9a-f]{28,64}|-?(?:[0-9a-f]{36}|[0-9a-f]{68})|[+][0-9a-f]{864}";
export const FRAME_CELL = new RegExp(`^'?(?:${FRAME_HEX})(?:;|$)`, "i");
const NUMBER_CELL = /^\d+([.,]\d+)?$/;

/** The names that other tools use, as `plainName` gives them. The best come first. */
const NAMES = {
  frame: [
    "hex", // ours
    "raw", // the Python SkyFollower
    "frame", // jet1090, rs1090
    "rawmsg", // OpenSky's tables, traffic, pyModeS
    "rawmessage", // OpenSky's raw samples
    "payload", // adsb-tools
    ...["message", "msg", "rawhex", "hexmsg", "rawdata", "data"],
  ],
  time: [
    "timeatserver", // OpenSky's raw samples, whose "timestamp" is the sensor's counter
    "mintime", // OpenSky's tables and traffic, beside "maxtime"
    "receivedat", // the Python SkyFollower
    "timestamp", // ours, jet1090, pyModeS
    "systemtimestamp", // jet1090's sensors, beside "gnss_timestamp"
    ...["time", "ts", "t", "datetime", "epoch", "unix", "utc", "seconds", "elapsed", "received", "now"],
  ],
  /** Numbers that can be as large as a Unix time. */
  notTime: ["mlattimestamp", "serial", "sensorserialnumber", "hour"],
};
const FRAME_NAMES = NAMES.frame.map((name) => new RegExp(`^${name}$`));
const TIME_NAMES = [
  ...NAMES.time.map((name) => new RegExp(`^${name}(utc|time|s|ms|us|ns)?$`)),
  /^(timestamp|receivedat)/,
];
/** Decimal places between microseconds and each unit, and how the name of a column in that unit ends. */
const UNITS = [
  { unit: "ms", places: 3, ending: /(ms|millis|milliseconds)$/ },
  { unit: "us", places: 0, ending: /(us|micros|microseconds)$/ },
  { unit: "ns", places: -3, ending: /(ns|nanos|nanoseconds)$/ },
  { unit: "s", places: 6, ending: /seconds|elapsed/ },
];

/** Columns count from 0; one that the file lacks is `ABSENT`. */
export interface Columns {
  frameColumn: number;
  timeColumn: number;
  /** For `TimeReader`. */
  relativePlaces: number;
  isUnitCertain: boolean;
}

export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

export function isFrameName(name: string): boolean {
  return NAMES.frame.includes(plainName(name));
}

/** Whether a line with this cell is a header. */
export function isKnownName(name: string, { timeColumn, frameColumn }: Hints = {}): boolean {
  const plain = plainName(name);
  return isFrameName(name) || TIME_NAMES.some((pattern) => pattern.test(plain)) ||
    [timeColumn, frameColumn].some((given) => given && !/^\d+$/.test(given) && plainName(given) === plain);
}

/** `header` is empty where the columns have no names. One of the cells is a frame. */
export function chooseColumns(header: readonly string[], cells: readonly string[], hints: Hints): Columns {
  const names = cells.map((_, column) => plainName(header[column] ?? ""));
  const label = (column: number): string => names[column] ? `"${header[column]}"` : String(column + 1);
  const where = (test: (cell: string, name: string) => boolean): number[] =>
    cells.flatMap((cell, column) => test(cell, names[column]) ? [column] : []);
  const named = (patterns: RegExp[], test: (cell: string) => boolean): number[][] =>
    patterns.map((pattern) => where((cell, name) => pattern.test(name) && test(cell)));

  /** The column that `flag` gives, else that of the first guess that finds any. */
  const choose = (what: string, flag: string, given: string | undefined, guesses: number[][]): number => {
    if (given !== undefined) {
      const column = /^\d+$/.test(given) ? Number(given) - 1 : names.indexOf(plainName(given) || given);
      if (column in cells) return column;
      throw new Ambiguous(
        `${flag} ${given} is none of its columns: ${cells.map((_, at) => label(at)).join(", ")}`,
      );
    }
    const columns = guesses.find((columns) => columns.length > 0) ?? [ABSENT];
    if (columns.length === 1) return columns[0];
    throw new Ambiguous(
      `columns ${columns.map(label).join(" and ")} could each be ${what}; choose one, as in ${flag} ${
        label(columns[0])
      }`,
    );
  };

  const isFrame = (cell: string): boolean => FRAME_CELL.test(cell);
  const frameColumn = choose("a frame", "--frame-column", hints.frameColumn, [
    ...named(FRAME_NAMES, isFrame),
    // A counter can have as many digits as a frame.
    where((cell) => isFrame(cell) && !NUMBER_CELL.test(cell)),
    where(isFrame),
  ]);
  if (cells[frameColumn] && !isFrame(cells[frameColumn])) {
    throw new Ambiguous(
      `column ${label(frameColumn)} holds no frame; try --frame-column ${label(where(isFrame)[0])}`,
    );
  }

  const isWallClock = (cell: string): boolean => wallClockOf(cell) !== ABSENT;
  const mayBeTime = (column: number): boolean =>
    column !== frameColumn && !NAMES.notTime.includes(names[column]);
  const timeColumn = hints.timeColumn === "none" ? ABSENT : choose(
    "the time",
    "--time-column",
    hints.timeColumn,
    [
      ...named(TIME_NAMES, isWallClock),
      where(isWallClock),
      ...named(TIME_NAMES, () => true),
      where(looksLikeDate).slice(0, 1),
      where((cell, name) => name === "" && NUMBER_CELL.test(cell)),
    ].map((columns) => columns.filter(mayBeTime)),
  );

  const timeName = names[timeColumn] ?? "";
  const given = UNITS.find(({ unit }) => unit === hints.timeUnit);
  const unit = given ?? UNITS.find(({ ending }) => ending.test(timeName));
  if (timeColumn !== ABSENT && !unit) refuseUnclearNumber(cells[timeColumn], timeName);
  // The first seconds of a count of nanoseconds have the size of Unix seconds.
  const isUnitCertain = given !== undefined || unit?.unit === "ns";
  return { frameColumn, timeColumn, relativePlaces: unit?.places ?? 6, isUnitCertain };
}

function refuseUnclearNumber(cell: string, name: string): void {
  if (!NUMBER_CELL.test(cell) || wallClockOf(cell) !== ABSENT) return;
  const value = parseFloat(cell);
  // A spreadsheet counts days from 1900: these are the years 2000 to 2099.
  if (value > 36_525 && value < 73_051) {
    throw new Ambiguous(`"${cell}" could be a spreadsheet's date; use Unix seconds, or, ${UNIT_ADVICE}`);
  }
  if (name === "" && /^\d+$/.test(cell)) {
    throw new Ambiguous(
      `"${cell}" could be a time or a row number; ${UNIT_ADVICE}, and if it is no time, pass --time-column none`,
    );
  }
}

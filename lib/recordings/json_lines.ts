import { textOf } from "../feeds/line_parser.ts";
import { ABSENT } from "../feeds/parser.ts";
import { chooseColumns, FRAME_CELL, FRAME_HEX } from "./columns.ts";
import { unpadded } from "./csv_layout.ts";
import { FieldParser, FRAME, MLAT, SIGNAL, SOURCE, spells, TIME } from "./fields.ts";
import { Ambiguous, TimeReader } from "./time_cell.ts";

const [QUOTE, COMMA, COLON, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE, HASH] = [...'",:\\[]{}#']
  .map((character) => character.charCodeAt(0));

interface Key {
  name: Uint8Array;
  field: number;
}

function keyOf(name: string, field: number): Key {
  return { name: new TextEncoder().encode(name), field };
}

/** The Python envelope's tag, and the two keys that `record` adds. */
const OTHER_KEYS = [keyOf("source", SOURCE), keyOf("signal", SIGNAL), keyOf("mlat", MLAT)];
/** Looked for when the first object has no time. */
const LATER_TIME_KEYS = [keyOf("received_at", TIME), keyOf("timestamp", TIME)];

/** Under a key of another name, a value of digits alone is more likely an identifier. */
export const JSON_FRAME = new RegExp(
  String
    .raw`^\[?\s*\{.*"(?:(?:raw|frame)"\s*:\s*"\s*[*+-]?[0-9a-f]{14}|\s*:\s*"\s*(?!\d+\s*")(?:${FRAME_HEX})\s*[";])`,
  "i",
);

/** One object a line. It is scanned on bytes: JSON.parse would be most of the time of an import. */
export class JsonLinesParser extends FieldParser {
  #hasTimes = false;
  #keys: Key[] = [];

  protected line(bytes: Uint8Array, start: number, end: number): void {
    if (bytes[start] === HASH) return;
    let at = start;
    // An array with one object a line, or objects that lost their line end, read the same.
    while (at < end) {
      const byte = bytes[at];
      if (byte === OPEN) {
        const objectStart = at;
        at = this.#scanObject(bytes, at, end);
        if (at < 0) return this.sink.reject("bad_json");
        if (!this.hasField(FRAME)) this.#learnKeys(bytes, objectStart, at);
        this.#takeObject(bytes);
      } else if (byte <= 0x20 || byte === COMMA || byte === OPEN_LIST || byte === CLOSE_LIST) at++;
      else return this.sink.reject("bad_json");
    }
  }

  /** Takes the keys from the first object with a frame, and again where files of two kinds were joined. */
  #learnKeys(bytes: Uint8Array, start: number, end: number): void {
    if (!JSON_FRAME.test(textOf(bytes, start, end))) return;
    const members = new Map<string, string>();
    this.#scanObject(bytes, start, end, members);
    const names = [...members.keys()], values = [...members.values()];
    if (!values.some((value) => FRAME_CELL.test(value))) {
      const outer = names.find((_, at) => JSON_FRAME.test(values[at]));
      if (outer === undefined || this.frames > 0) return;
      throw new Ambiguous(`its frames are inside "${outer}"; \`jq -c '. + .${outer}'\` brings them out`);
    }
    // What is nested is no time, whatever it holds.
    const columns = chooseColumns(names, values.map((value) => /^[[{]/.test(value) ? "" : value), this.hints);
    const timeKeys = columns.timeColumn !== ABSENT
      ? [keyOf(names[columns.timeColumn], TIME)]
      : this.hints.timeColumn === undefined
      ? LATER_TIME_KEYS
      : [];
    this.#keys = [keyOf(names[columns.frameColumn], FRAME), ...timeKeys, ...OTHER_KEYS];
    this.times = new TimeReader(columns.relativePlaces, columns.isUnitCertain);
    this.#scanObject(bytes, start, end);
  }

  /** Notes the fields of the object at `start`, and fills `members`. Returns where it ends, or -1 if it does not. */
  #scanObject(bytes: Uint8Array, start: number, end: number, members?: Map<string, string>): number {
    this.clearFields();
    let depth = 0, textStart = 0, textEnd = 0, field = ABSENT, valueStart = 0, name = "";
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        for (textStart = ++at; at < end && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
        textEnd = at;
      } else if (byte === OPEN || byte === OPEN_LIST) depth++;
      else if (depth > 1) depth -= byte === CLOSE || byte === CLOSE_LIST ? 1 : 0;
      else if (byte === COLON) {
        field = fieldOf(this.#keys, bytes, textStart, textEnd);
        if (members) name = textOf(bytes, textStart, textEnd);
        valueStart = at + 1;
      } else if (byte === COMMA || byte === CLOSE) {
        if (field !== ABSENT && !this.hasField(field)) this.setField(field, bytes, valueStart, at);
        members?.set(name, unpadded(textOf(bytes, valueStart, at)));
        field = ABSENT;
        if (byte === CLOSE) return at + 1;
      }
    }
    return -1;
  }

  #takeObject(bytes: Uint8Array): void {
    if (!this.hasField(FRAME)) return this.sink.reject("bad_json");
    this.#hasTimes ||= this.hasField(TIME);
    const stampUs = this.#hasTimes ? this.readTime(bytes) : ABSENT;
    if (this.#hasTimes && stampUs === ABSENT) this.sink.reject("bad_time");
    else this.takeFrame(bytes, stampUs);
  }
}

function fieldOf(keys: readonly Key[], bytes: Uint8Array, start: number, end: number): number {
  for (const { name, field } of keys) if (spells(name, bytes, start, end)) return field;
  return ABSENT;
}

import type { FrameSink } from "../protocol/frame.ts";
import { BeastParser, BODY_BYTES, ESCAPE, TIME_RECORD } from "./beast.ts";
import type { FeedFormat, FrameClock, Parser } from "./parser.ts";
import { RawTextParser } from "./raw_text.ts";

/** Something recognisable that holds no raw frames. */
export interface Foreign {
  /** "found ..." */
  what: string;
  band: "1090" | "978";
}

const WEB_SERVER: Foreign = { what: "a web server", band: "1090" };

const FOREIGN: readonly [RegExp, Foreign][] = [
  [/^(HTTP\/\d|<!doctype html|<html)/i, WEB_SERVER],
  [/^(MSG,[1-8]|SEL|ID|AIR|STA|CLK),.*,.*,/m, {
    what: "BaseStation (SBS) text, as on port 30003",
    band: "1090",
  }],
  [/^\s*\{.*"address_qualifier"/m, { what: "dump978's decoded JSON, as on port 30979", band: "978" }],
  [/"hex"\s*:\s*"~?[0-9a-f]{6}"|"acList"/i, { what: "decoded aircraft in JSON", band: "1090" }],
  [/^SSH-\d/, { what: "an SSH server", band: "1090" }],
];

const AVR_LINE = /^\s*"?(\*|[@%][0-9a-f]{12}|<[0-9a-f]{14})([0-9a-f]{4}|[0-9a-f]{14}|[0-9a-f]{28});/im;
const DUMP978_LINE = /^\s*"?(-([0-9a-f]{36}|[0-9a-f]{68})|\+[0-9a-f]{864}|!\w+=[^;\n]*);/im;

const latin1 = new TextDecoder("latin1");

/** The format of input that starts with `head`, or null when there is no sign of one yet. */
export function detectFormat(head: Uint8Array): FeedFormat | null {
  if (looksLikeBeast(head)) return "beast";
  const text = latin1.decode(head);
  if (AVR_LINE.test(text)) return "avr";
  return DUMP978_LINE.test(text) ? "dump978" : null;
}

export function detectForeign(head: Uint8Array): Foreign | null {
  const text = latin1.decode(head.subarray(0, 4_096));
  return FOREIGN.find(([pattern]) => pattern.test(text))?.[1] ?? null;
}

export function parserFor(format: FeedFormat, sink: FrameSink, clock: FrameClock): Parser {
  return format === "beast" ? new BeastParser(sink, clock) : new RawTextParser(sink, clock);
}

/** Noise holds one record by chance every few kilobytes, but not three in a row. */
export function looksLikeBeast(head: Uint8Array): boolean {
  for (let start = head.indexOf(ESCAPE); start >= 0; start = head.indexOf(ESCAPE, start + 1)) {
    let at = start, records = 0;
    for (let next; records < 3 && (next = recordEnd(head, at)) > 0; at = next) records++;
    if (records === 3 || (records > 0 && (start === 0 || at === head.length))) return true;
  }
  return false;
}

/** Where the whole record at `start` ends, else -1. */
function recordEnd(bytes: Uint8Array, start: number): number {
  const type = bytes[start + 1];
  if (bytes[start] !== ESCAPE || !BODY_BYTES[type]) return -1;
  let at = start + 2;
  for (let left = BODY_BYTES[type]; left > 0; left--) {
    if (bytes[at++] === ESCAPE && type !== TIME_RECORD && bytes[at++] !== ESCAPE) return -1;
  }
  return at <= bytes.length ? at : -1;
}

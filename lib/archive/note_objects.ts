/** Stars and notes as the archive stores them: a small object for each mark, which is overwritten and never deleted. */
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { z } from "zod";
import { NewerFormat, Unusable } from "../base/errors.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import type { PatientReader } from "../objects/patient_reader.ts";
import type { Remark } from "../protocol/history.ts";
import { isFields, parseOrUndefined } from "../protocol/json.ts";
import { formatTime } from "../protocol/time.ts";
import { type IndexedNotes, type Mark, STATION_PREFIX } from "./notes.ts";
import { plainJsonOf } from "./record_codec.ts";

const NOTES_PREFIX = "notes/";
const NOTE_FORMAT_VERSION = 1;
const KEY = /^notes\/\d{4}\/\d\d\/\d\d\/(~?[0-9A-F]{6}|station-[0-9a-f]+)_(\d{1,16})\.json\.gz$/;
const REMARK = z.object({ starred: z.boolean(), note: z.string() });

function keyOf({ icaoHex, atUs }: Mark): string {
  return `${NOTES_PREFIX}${formatTime(atUs).slice(0, 10).replaceAll("-", "/")}/${icaoHex}_${atUs}.json.gz`;
}

/** Writes the mark to the archive, and only then to the index. */
export async function storeMark(objects: ObjectStore, notes: IndexedNotes, mark: Mark): Promise<void> {
  const { icaoHex, starred, note } = mark;
  const subject = icaoHex.startsWith(STATION_PREFIX)
    ? { station: new TextDecoder().decode(Uint8Array.fromHex(icaoHex.slice(STATION_PREFIX.length))) }
    : { icao_hex: icaoHex };
  const object = {
    format_version: NOTE_FORMAT_VERSION,
    ...subject,
    timestamp: formatTime(mark.atUs),
    starred,
    note,
  };
  await objects.put(keyOf(mark), gzipSync(JSON.stringify(object)));
  notes.put(mark);
}

function decodeRemark(bytes: Uint8Array): Remark {
  const object = parseOrUndefined(new TextDecoder().decode(plainJsonOf(bytes)));
  if (isFields(object) && Number(object.format_version) > NOTE_FORMAT_VERSION) {
    throw new NewerFormat(`the note has format version ${object.format_version}: upgrade SkyFollower`);
  }
  const remark = REMARK.safeParse(object).data;
  if (!remark) throw new Unusable("the object is not a note");
  return remark;
}

/**
 * Brings the index's marks into line with the archive's. `onFault` is called for an object that cannot be read, and may
 * throw.
 */
export async function reindexNotes(
  reader: PatientReader,
  notes: IndexedNotes,
  onFault: (key: string, error: unknown) => void,
): Promise<void> {
  const byKey = (): Map<string, Mark> => new Map(notes.all().map((mark) => [keyOf(mark), mark]));
  const before = byKey();
  const stored = new Map([...before].map(([key, mark]) => [key, { ...mark, starred: false, note: "" }]));
  const keys = (await Array.fromAsync(reader.list(NOTES_PREFIX))).filter((key) => KEY.test(key));
  await reader.readEach(keys, (key, outcome) => {
    const [, icaoHex, atUs] = KEY.exec(key)!;
    const moment = { icaoHex, atUs: Number(atUs) };
    try {
      if ("error" in outcome) throw outcome.error;
      if (outcome.bytes) stored.set(key, { ...moment, ...decodeRemark(outcome.bytes) });
    } catch (error) {
      onFault(key, error);
      // The object may hold a star, and retention must not thin a starred flight.
      stored.set(key, before.get(key) ?? { ...moment, starred: true, note: "" });
    }
  });
  const now = byKey();
  for (const [key, mark] of stored) {
    // A user's change during the reading is newer than what was read.
    const wasWrittenMeanwhile = !isDeepStrictEqual(now.get(key), before.get(key));
    if (!wasWrittenMeanwhile && !isDeepStrictEqual(now.get(key), mark)) notes.put(mark);
  }
}

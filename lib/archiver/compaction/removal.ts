/** Compares a day's records with its tables, and removes those that the tables hold too. */
import { NewerFormat, Unusable } from "../../base/errors.ts";
import { sha256Hex } from "../../base/hash.ts";
import { ObjectChanged } from "../../objects/object_store.ts";
import { release } from "../../runtime/release.ts";
import type { FlightEntry } from "../../tables/flight_table.ts";
import { recordsPrefix } from "../../tables/layout.ts";
import { AircraftBusy, type StitchPointers } from "../pointers.ts";
import { type Group, groupOf } from "./plan.ts";
import type { Workshop } from "./workshop.ts";
import { decodeRecord, MAX_RECORD_BYTES } from "../../archive/record_codec.ts";
import { describeUnreadable } from "./words.ts";

/**
 * First reads the day's files back from the store, and compares them with the digests of the checked drafts.
 * A record then goes only if it is, byte for byte, the one from which its rows were made. Returns the records that
 * cannot be read, in words.
 */
export async function removeRecords(
  workshop: Workshop,
  pointers: StitchPointers,
  day: number,
  group: Group,
): Promise<string[]> {
  const notes: string[] = [];
  for await (const entry of checkedEntries(workshop, day)) {
    const flight = workshop.archive.index.notes.annotated(entry.summary);
    if (groupOf(flight) !== group || await isInAnotherDay(workshop, day, entry)) continue;
    await removeRecord(workshop, pointers, entry).catch(noteIn(notes, entry));
  }
  return notes;
}

/** Reads the day's tables and their records in full. Returns the records that cannot be read, in words. */
export async function verifyDay(workshop: Workshop, day: number): Promise<string[]> {
  const notes: string[] = [];
  for await (const entry of checkedEntries(workshop, day)) {
    await workshop.files.tail(entry.storage.key, MAX_RECORD_BYTES)
      .then((object) => object && isTabledRecord(object.bytes, entry)).catch(noteIn(notes, entry));
  }
  return notes;
}

/** The day's flights that have detail, once every byte of its files has been found as it was written. */
async function* checkedEntries({ archive, pause }: Workshop, day: number): AsyncGenerator<FlightEntry> {
  const tables = await archive.tables.open(day);
  if (!tables) return;
  await tables.compareFiles(pause);
  // Every entry is decoded once first, so that a damaged file is found before any record is removed.
  for await (const _entry of tables.entries()) await pause();
  for await (const entry of tables.entries()) {
    if (entry.hasDetail) yield entry;
    await pause();
  }
}

/**
 * Whether the tables' rows were made from exactly these bytes. Throws `Unusable` for a damaged record. `bytes` is
 * freed.
 */
function isTabledRecord(bytes: Uint8Array, { storage }: FlightEntry): boolean {
  const isTabled = sha256Hex(bytes) === storage.record_sha256;
  if (!isTabled) decodeRecord(bytes);
  release(bytes);
  return isTabled;
}

function noteIn(notes: string[], { storage }: FlightEntry): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof Unusable)) throw error;
    notes.push(describeUnreadable(storage.key, error.message, !(error instanceof NewerFormat)));
  };
}

/**
 * Whether a stitch has moved the flight across midnight, and the old day's tables still have the flight. The record
 * must then stay, since only the record shows which copy is newer.
 */
async function isInAnotherDay(
  { archive }: Workshop,
  day: number,
  { summary, storage }: FlightEntry,
): Promise<boolean> {
  if (storage.key.startsWith(recordsPrefix(day))) return false;
  try {
    return await archive.tables.has(day + 1, summary._id) || await archive.tables.has(day - 1, summary._id);
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    return true;
  }
}

async function removeRecord(workshop: Workshop, pointers: StitchPointers, entry: FlightEntry): Promise<void> {
  const { objects } = workshop.archive;
  const { key } = entry.storage;
  // Some stores ignore the condition of a delete, so the aircraft's lock must keep a stitch from coming in between.
  const turn = await pointers.takeTurn(entry.summary.aircraft.icao_hex);
  if (!turn) throw new AircraftBusy("the shared state is away");
  try {
    const object = await objects.getVersioned!(key);
    if (!object || !isTabledRecord(object.bytes, entry)) return;
    await turn.confirm();
    await objects.delete(key, { isOptional: true, expected: object.version });
  } catch (error) {
    if (!(error instanceof ObjectChanged)) throw error;
  } finally {
    await turn.end();
  }
}

/** Finds out what the archive holds of one day. */
import { Unusable } from "../../base/errors.ts";
import { sumOf } from "../../protocol/extremes.ts";
import type { DayTables } from "../../tables/day_tables.ts";
import {
  DETAIL_TABLES,
  POINT_TABLE_NAMES,
  recordsPrefix,
  TABLE_NAMES,
  tableKey,
  type TableName,
  tablePrefix,
} from "../../tables/layout.ts";
import { shownSummary } from "../../tables/tabled_flight.ts";
import { pairsOn } from "./pairs.ts";
import { type DayState, detailBytesOf, groupOf, GROUPS, type Holding } from "./plan.ts";
import type { Workshop } from "./workshop.ts";
import { areOneVersion } from "../../archive/archive.ts";

export interface Survey extends DayState {
  /** The size of the day's records and tables as the store lists them. Another size later shows a change from outside. */
  listedBytes: number;
  /** What is amiss with the day, in words. */
  notes: string[];
}

interface Listing {
  /** The size of each record in bytes, by key. */
  records: Map<string, number>;
  /** The size of each table's file in bytes, or 0 for a file that is missing. */
  tables: Record<TableName, number>;
  bytes: number;
  /** Other Parquet files in the day's folders. */
  foreign: string[];
}

function emptyDay(day: number, listedBytes: number): Survey {
  const nothing = (): Holding => ({ records: 0, recordBytes: 0, detailed: 0, detailBytes: 0 });
  const counts = { flights: 0, outlines: 0, outlineBytes: 0, ordinary: nothing(), notable: nothing() };
  return { day, ...counts, hasTables: false, isWritten: false, done: [], listedBytes, notes: [] };
}

export async function listDay({ files }: Workshop, day: number): Promise<Listing> {
  const records = await files.sizes(recordsPrefix(day));
  const tables = {} as Listing["tables"];
  const foreign: string[] = [];
  for (const table of TABLE_NAMES) {
    const sizes = await files.sizes(tablePrefix(table, day));
    tables[table] = sizes.get(tableKey(table, day)) ?? 0;
    foreign.push(...sizes.keys().filter((key) => key.endsWith(".parquet") && key !== tableKey(table, day)));
  }
  return {
    records,
    tables,
    bytes: sumOf(records.values()) + sumOf(Object.values(tables)) + foreign.length,
    foreign,
  };
}

/** Surveys a day that is too young for tables. Such a day changes all the time, so only its records' sizes are listed. */
export async function surveyRecords({ files }: Workshop, day: number): Promise<Survey> {
  const sizes = await files.sizes(recordsPrefix(day));
  const survey = emptyDay(day, sumOf(sizes.values()));
  survey.flights = survey.ordinary.records = sizes.size;
  survey.ordinary.recordBytes = survey.listedBytes;
  return survey;
}

/**
 * Compares a day's tables with the index and the records. The survey also notes in the index which flights are
 * outlines. Tables that cannot be read count as out of date.
 */
export async function surveyDay(workshop: Workshop, day: number): Promise<Survey> {
  const listing = await listDay(workshop, day);
  try {
    return await compare(workshop, day, listing, await workshop.archive.tables.open(day));
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    return { ...await compare(workshop, day, listing, null), isWritten: false };
  }
}

async function compare(
  workshop: Workshop,
  day: number,
  listing: Listing,
  tables: DayTables | null,
): Promise<Survey> {
  const { archive: { index }, files } = workshop;
  const survey = emptyDay(day, listing.bytes);
  survey.hasTables = listing.tables.flights > 0;
  survey.notes = listing.foreign.map((key) =>
    `${key} is not one of the tables, and a query of *.parquet reads it too: remove it`
  );
  survey.isWritten = POINT_TABLE_NAMES.every((table) =>
    (tables?.digests[table].bytes ?? 0) === listing.tables[table]
  );
  const rowCounts = { ordinary: 0, notable: 0 };
  for await (const { row, entry } of pairsOn(day, index, tables)) {
    await workshop.pause();
    if (!row || !entry || !areOneVersion(row.summary, entry.summary)) survey.isWritten = false;
    if (!row) continue;
    const recordBytes = row.key.startsWith(recordsPrefix(day))
      ? listing.records.get(row.key)
      : (await files.tail(row.key, 0))?.sizeBytes;
    const group = groupOf(index.notes.annotated(row.summary));
    survey.flights++;
    if (recordBytes !== undefined) {
      survey[group].records++;
      survey[group].recordBytes += recordBytes;
      // A record that was restored from a backup has the detail again.
      if (entry?.hasDetail === false) survey.isWritten = false;
    }
    if (entry?.hasDetail) {
      survey[group].detailed++;
      rowCounts[group] += sumOf(DETAIL_TABLES, (table) => entry.storage.rows[table][0]);
    }
    const { detail } = entry && recordBytes === undefined ? shownSummary(entry) : row.summary;
    if (detail !== row.summary.detail) index.setDetail(row, detail);
    if (detail === "outline") survey.outlines++;
  }
  const detailBytes = sumOf(DETAIL_TABLES, (table) => listing.tables[table]);
  const rowCount = rowCounts.ordinary + rowCounts.notable;
  for (const group of GROUPS) {
    survey[group].detailBytes = Math.floor(detailBytes * rowCounts[group] / rowCount) || 0;
  }
  survey.outlineBytes = sumOf(Object.values(listing.tables)) - detailBytesOf(survey);
  return survey;
}

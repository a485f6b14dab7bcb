/** The Parquet columns of the tables that have a row for each point. A flight's rows all lie in one row group. */
import type { SchemaElement } from "hyparquet";
import { release } from "../runtime/release.ts";
import type { Column, Series } from "../protocol/series.ts";
import { listOfText, plain, text, time, wholeNumber } from "./column_types.ts";
import type { RowGroup } from "./parquet_file.ts";
import type { ColumnValues, TableSchema } from "./parquet_writer.ts";
import { emptyRows, FLAG, type Rows, sliceOf, storedValue, UNKNOWN, valueOf } from "./rows.ts";

/** Some flights' rows, by flight ID in ascending order. */
export type PointGroup = Map<string, Rows>;
/** A group of paths has hundreds of flights, so a flight's rows are cut out only when they are asked for. */
export type DecodedGroup = Pick<PointGroup, "get">;

function elementsOf({ name, steps, oneOf, someOf, isRequired }: Column): SchemaElement[] {
  if (someOf) return listOfText(name);
  return oneOf ? text(name) : wholeNumber(name, Math.round(Math.log10(steps)), isRequired);
}

export function pointSchema({ columns }: Series): TableSchema {
  const all: SchemaElement[][] = [
    text("flight_id", true),
    time("timestamp"),
    ...columns.flatMap((column): SchemaElement[][] => [
      elementsOf(column),
      ...column.flag ? [plain(column.flag, "BOOLEAN", true)] : [],
    ]),
    text("extra"),
  ];
  return { columnCount: all.length, elements: all.flat() };
}

export function encodePoints(series: Series, group: PointGroup): ColumnValues[] {
  const ids = [...group.keys()];
  const count = group.values().reduce((sum, { timesUs }) => sum + timesUs.length, 0);
  const { timesUs, columns } = emptyRows(series, count);
  const [owners, extras] = [new Int32Array(count), new Int32Array(count).fill(UNKNOWN)];
  const extraTexts = new Map<string, number>();
  let start = 0;
  group.values().forEach((rows, owner) => {
    owners.fill(owner, start, start + rows.timesUs.length);
    timesUs.set(rows.timesUs, start);
    rows.columns.forEach((values, index) => columns[index].set(values, start));
    for (const [row, extra] of rows.extras) {
      extras[start + row] = extraTexts.getOrInsert(extra, extraTexts.size);
    }
    start += rows.timesUs.length;
  });
  return [
    { name: "flight_id", values: owners, texts: ids, bounds: [ids[0], ids.at(-1)!] },
    { name: "timestamp", values: timesUs, bounds: boundsOf(timesUs) },
    ...series.columns.flatMap((column, index) => encodeColumn(column, columns[index])),
    { name: "extra", values: extras, texts: [...extraTexts.keys()] },
  ];
}

function boundsOf(values: Float64Array | Int32Array): [bigint, bigint] {
  let [least, greatest] = [Infinity, -Infinity];
  for (let row = 0; row < values.length; row++) {
    least = Math.min(least, values[row]);
    greatest = Math.max(greatest, values[row]);
  }
  return [BigInt(least), BigInt(greatest)];
}

function encodeColumn(column: Column, values: Int32Array): ColumnValues[] {
  const { name, flag, isRequired, oneOf, someOf } = column;
  if (someOf) return [{ name, data: Array.from(values, (stored) => valueOf(column, stored)) }];
  const own = { name, values, texts: oneOf, bounds: isRequired && boundsOf(values) };
  return flag ? [own, { name: flag, values: values.map((stored) => stored === FLAG ? 1 : 0) }] : [own];
}

/** A column that the file lacks, because a later release added it, has no values. */
async function decodeColumn(column: Column, group: RowGroup): Promise<Int32Array> {
  const { name, flag, someOf } = column;
  const lists = someOf && await group.values(name);
  if (lists) return Int32Array.from(lists, (list) => storedValue(column, list));
  const values = group.cells(name)?.values as Int32Array ?? new Int32Array(group.rowCount).fill(UNKNOWN);
  const flags = flag && group.cells(flag)?.values;
  for (let row = 0; flags && row < flags.length; row++) if (flags[row] === 1) values[row] = FLAG;
  return values;
}

export async function decodePoints(series: Series, group: RowGroup): Promise<DecodedGroup> {
  const [owners, times, extras] = ["flight_id", "timestamp", "extra"].map((name) => group.cells(name)!);
  const columns = await Promise.all(series.columns.map((column) => decodeColumn(column, group)));
  const rows: Rows = { timesUs: times.values as Float64Array, columns, extras: new Map() };
  if (extras.texts) {
    for (let row = 0; row < group.rowCount; row++) {
      if (extras.values[row] >= 0) rows.extras.set(row, extras.texts[extras.values[row]]);
    }
  }
  const spans = new Map<string, [start: number, end: number]>();
  for (let owner = 0, start = 0; start < group.rowCount; owner++) {
    const next = owners.values.indexOf(owner + 1, start);
    const end = next < 0 ? group.rowCount : next;
    spans.set(owners.texts![owner], [start, end]);
    start = end;
  }
  release(owners.values, extras.values);
  return { get: (flightId) => spans.has(flightId) ? sliceOf(rows, ...spans.get(flightId)!) : undefined };
}

/** Frees the rows' memory, and with that any other rows that share the same buffer. */
export function releaseRows({ timesUs, columns }: Rows): void {
  release(timesUs, ...columns);
}

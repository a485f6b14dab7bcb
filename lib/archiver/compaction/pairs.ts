/** Sets the flights that the index lists for a day beside those in the day's tables. */
import type { FlightIndex, IndexRow } from "../../archive/flight_index.ts";
import type { DayTables } from "../../tables/day_tables.ts";
import type { FlightEntry } from "../../tables/flight_table.ts";

/** A flight that the index has, or the tables, or both. */
export type Pair = { row: IndexRow; entry?: FlightEntry } | { row?: undefined; entry: FlightEntry };

/** The flights of a day, in ascending order of ID. */
export async function* pairsOn(
  day: number,
  index: FlightIndex,
  tables: DayTables | null,
): AsyncGenerator<Pair> {
  const rows = index.flightsOn(day);
  let next = rows.next();
  for await (const entry of tables?.entries() ?? []) {
    for (; !next.done && next.value.summary._id < entry.summary._id; next = rows.next()) {
      yield { row: next.value };
    }
    if (!next.done && next.value.summary._id === entry.summary._id) {
      yield { row: next.value, entry };
      next = rows.next();
    } else yield { entry };
  }
  for (; !next.done; next = rows.next()) yield { row: next.value };
}

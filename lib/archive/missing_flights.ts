/** Finds out for `reindex` which rows of the index have a flight that is in neither a record nor the tables. */
import { concernsOneObject, type PatientReader } from "../objects/patient_reader.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import { parseTime } from "../protocol/time.ts";
import { dayOf, tableKey } from "../tables/layout.ts";
import type { Tables } from "../tables/tables.ts";
import type { IndexRow } from "./flight_index.ts";

const MAX_LISTED_DAYS = 8;

/** Such as "flights/2026/03/01/". Undefined for a key that lies in no day's folder. */
export function dayFolderOf(key = ""): string | undefined {
  return /^flights\/\d+\/\d+\/\d+\//.exec(key)?.[0];
}

export class MissingFlights {
  /** By folder: the keys of the days that were listed last. */
  readonly #listed = new Map<string, Set<string>>();

  /** `onFault` hears of a table that cannot be read, or throws. */
  constructor(
    private readonly reader: PatientReader,
    private readonly tables: Tables,
    private readonly onFault: (key: string, error: unknown) => void,
  ) {}

  /** Whether a recent listing has the record. One listing answers for a whole day. */
  async isListed(key: string): Promise<boolean> {
    const folder = dayFolderOf(key);
    if (!folder) return false;
    const keys = this.#listed.get(folder) ?? new Set(await Array.fromAsync(this.reader.list(folder)));
    setBounded(this.#listed, folder, keys, MAX_LISTED_DAYS);
    return keys.has(key);
  }

  /**
   * The rows whose flights are gone, each once. An object or a table that cannot be read is still there. With
   * `checksDay`, no flight counts as gone while its day's files do not belong together, since one of them may have it.
   */
  async among(rows: readonly IndexRow[], checksDay: boolean): Promise<IndexRow[]> {
    const goneKeys = new Set<string>();
    await this.reader.readEach([...new Set(rows.map(({ key }) => key))], (key, outcome) => {
      if ("error" in outcome && !concernsOneObject(outcome.error)) throw outcome.error;
      if ("bytes" in outcome && !outcome.bytes) goneKeys.add(key);
    });
    const unrecorded = new Map(rows.filter(({ key }) => goneKeys.has(key)).map((row) => [row.number, row]));
    const byDay = Map.groupBy(unrecorded.values(), ({ summary }) => dayOf(parseTime(summary.first_message)));
    const missing: IndexRow[] = [];
    for (const [day, itsRows] of byDay) {
      try {
        missing.push(...await this.reader.retrying(() => this.#notInTables(day, itsRows, checksDay)));
      } catch (error) {
        this.onFault(tableKey("flights", day), error);
      }
    }
    return missing;
  }

  async #notInTables(day: number, rows: IndexRow[], checksDay: boolean): Promise<IndexRow[]> {
    const tables = await this.tables.open(day);
    const missing: IndexRow[] = [];
    // In the order of the table, each row group is fetched once.
    for (const row of rows.toSorted((a, b) => a.summary._id < b.summary._id ? -1 : 1)) {
      if (!await tables?.find(row.summary._id)) missing.push(row);
    }
    if (checksDay && missing.length > 0) await this.tables.checkWhole(day);
    return missing;
  }
}

import { encodeFlights, FLIGHT_SCHEMA, type FlightEntry, flightRowOf } from "./flight_table.ts";
import type { PointTable } from "./layout.ts";
import type { FileDigest } from "./parquet_file.ts";
import { ParquetDraft } from "./parquet_writer.ts";

/** Each row group is a little larger than the one before, as those of the other tables are. */
const GROUP_CHARACTERS = { first: 400_000, growth: 2_000 };

/** A day's `flights` table as a local file. Entries must come in ascending order of ID. */
export class FlightsDraft implements Disposable {
  readonly #draft: ParquetDraft;
  #waiting: unknown[][] = [];
  #waitingCharacters = 0;

  constructor(path: string) {
    this.#draft = new ParquetDraft(path, FLIGHT_SCHEMA);
  }

  add(entry: FlightEntry): void {
    const row = flightRowOf(entry);
    this.#waiting.push(row);
    for (const value of row) if (typeof value === "string") this.#waitingCharacters += value.length;
    const groupCharacters = GROUP_CHARACTERS.first + GROUP_CHARACTERS.growth * this.#draft.groupCount;
    if (this.#waitingCharacters >= groupCharacters) this.#flush();
  }

  /** `files` are the day's other files. */
  finish(files: Record<PointTable, FileDigest>): void {
    this.#flush();
    this.#draft.finish({ files });
  }

  [Symbol.dispose](): void {
    this.#draft[Symbol.dispose]();
  }

  #flush(): void {
    if (this.#waiting.length > 0) this.#draft.addGroup(encodeFlights(this.#waiting));
    this.#waiting = [];
    this.#waitingCharacters = 0;
  }
}

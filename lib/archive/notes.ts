/**
 * The index's copy of users' stars and notes. A mark names an aircraft and a moment, and belongs to the flight in which
 * that moment lies. So a mark stays with its flight while that is in progress, and through stitches, cuts and imports.
 */
import type { FlightSummary } from "../protocol/flight.ts";
import type { FlightExtras, Remark } from "../protocol/history.ts";
import { parseTime } from "../protocol/time.ts";
import type { Database } from "../runtime/database.ts";
import { dayOf } from "../tables/layout.ts";
import type { UseDatabase } from "./index_format.ts";

export interface Mark extends Remark {
  /** The aircraft's address. A mark of a change to a station has what `stationSubject` gives instead. */
  icaoHex: string;
  atUs: number;
}

export const STATION_PREFIX = "station-";

/** What stands in place of the address in a station's mark. The name is written in hex, so that it is safe in a key. */
export function stationSubject(name: string): string {
  return STATION_PREFIX + new TextEncoder().encode(name).toHex();
}

const SELECT = "SELECT icao_hex AS icaoHex, at_us AS atUs, starred, note FROM marks";

export function starredNumbers(db: Database): number[] {
  const sql = `SELECT DISTINCT number FROM marks CROSS JOIN flights USING (icao_hex)
               WHERE starred AND last_us >= at_us AND first_us <= at_us`;
  return db.all<{ number: number }>(sql).map(({ number }) => number);
}

/** What several marks of one flight say together. */
export function remarkOf(marks: readonly Mark[]): Remark {
  return {
    starred: marks.some(({ starred }) => starred),
    note: [...new Set(marks.map(({ note }) => note))].filter(Boolean).join("\n"),
  };
}

export class IndexedNotes {
  constructor(private readonly use: UseDatabase) {}

  all(): Mark[] {
    return this.#select(SELECT);
  }

  /** The marks that lie within the flight, the oldest first. */
  marksOf({ aircraft, first_message, last_message }: FlightSummary): Mark[] {
    const span = [parseTime(first_message), parseTime(last_message)];
    return this.#select(
      `${SELECT} WHERE icao_hex = ? AND at_us BETWEEN ? AND ? ORDER BY at_us`,
      aircraft.icao_hex,
      ...span,
    );
  }

  /** The changes that users have marked, the oldest first. */
  changesOf(station: string): Mark[] {
    return this.#select(
      `${SELECT} WHERE icao_hex = ? AND note != '' ORDER BY at_us`,
      stationSubject(station),
    );
  }

  /** The flight with its star and its note, if the flight has either. */
  annotated<Flight extends FlightSummary>(flight: Flight): Flight & FlightExtras {
    const { starred, note } = remarkOf(this.marksOf(flight));
    return starred || note ? { ...flight, ...starred && { starred }, ...note && { note } } : flight;
  }

  /** Stores the mark, or removes the mark when it has neither a star nor a note. */
  put({ icaoHex, atUs, starred, note }: Mark): void {
    this.use((db) =>
      db.transaction(() => {
        if (starred || note) {
          db.run("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?)", icaoHex, atUs, Number(starred), note);
        } else db.run("DELETE FROM marks WHERE icao_hex = ? AND at_us = ?", icaoHex, atUs);
        // Retention must look again at the day on which the flight began, and a flight lasts a day at most.
        db.run("UPDATE days SET change = change + 1 WHERE day IN (?, ?)", dayOf(atUs), dayOf(atUs) - 1);
      })
    );
  }

  #select(sql: string, ...values: (string | number)[]): Mark[] {
    return this.use((db) => db.all<Mark>(sql, ...values)).map((mark) => ({
      ...mark,
      starred: Boolean(mark.starred),
    }));
  }
}

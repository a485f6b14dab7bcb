/**
 * The index's part of the logbook. A digest holds what the flights that began in one hour say on one topic. Invariant: an
 * hour's digests are those of its flights as they are now, unless the hour is listed as stale. A stale hour's digests are
 * made again from its flights, and never added to.
 */
import type { FlightSummary } from "../protocol/flight.ts";
import { parseTime, US_PER_HOUR } from "../protocol/time.ts";
import type { Database } from "../runtime/database.ts";
import type { UseDatabase } from "./index_format.ts";
import type { Peaks } from "./peaks.ts";
import { rowsNumbered } from "./summaries.ts";

/** Hours since 1970, in UTC. */
export function hourOf(timeUs: number): number {
  return Math.floor(timeUs / US_PER_HOUR);
}

export function outdateDigests(db: Database, { first_message }: FlightSummary): void {
  db.run("INSERT OR IGNORE INTO stale_hours VALUES (?)", hourOf(parseTime(first_message)));
}

export interface Digest {
  hour: number;
  values: Int32Array;
}

export interface DigestedFlight extends Peaks {
  number: number;
  firstUs: number;
  /** A small number that stands for the aircraft's address. */
  airframe: number;
  summary: FlightSummary;
}

/** A text that digests name by a small number, from 1. */
export interface Word {
  number: number;
  text: string;
  label: string | null;
}

export class IndexedDigests {
  constructor(private readonly use: UseDatabase) {}

  /** The hours whose digests are out of date, the latest first. */
  staleHours(fromHour = -Infinity, toHour = Infinity): number[] {
    const sql = "SELECT hour FROM stale_hours WHERE hour BETWEEN ? AND ? ORDER BY hour DESC";
    return this.use((db) => db.all<{ hour: number }>(sql, fromHour, toHour)).map(({ hour }) => hour);
  }

  /** The flights that began in [fromUs, toUs], in an order that is the same after a reindex. */
  flightsBegun(fromUs: number, toUs: number): DigestedFlight[] {
    const sql =
      `SELECT flights.number, flights.first_us AS firstUs, airframes.number AS airframe, farthest, highest, fastest, lowest
       FROM flights CROSS JOIN airframes USING (icao_hex) WHERE flights.first_us BETWEEN ? AND ?
       ORDER BY flights.first_us, id`;
    return this.use((db) => {
      const flights = db.all<Omit<DigestedFlight, "summary">>(sql, fromUs, toUs);
      const rows = rowsNumbered(db, flights.map(({ number }) => number));
      // Another process can replace a flight between the two reads.
      return flights.flatMap((flight) => {
        const row = rows.get(flight.number);
        return row ? [{ ...flight, summary: row.summary }] : [];
      });
    });
  }

  /** Call this in the transaction that read the hour's flights. `digests` has every topic, with null for an empty one. */
  replace(hour: number, digests: Iterable<[topic: string, values: Int32Array | null]>): void {
    this.use((db) => {
      for (const [topic, values] of digests) {
        if (values) {
          db.run(
            "INSERT OR REPLACE INTO digests VALUES (?, ?, ?)",
            topic,
            hour,
            new Uint8Array(values.buffer),
          );
        } else {
          db.run("DELETE FROM digests WHERE topic = ? AND hour = ?", topic, hour);
        }
      }
      db.run("DELETE FROM stale_hours WHERE hour = ?", hour);
    });
  }

  /** Reads up to `limit` digests, the earliest first. The digests share one buffer, which the caller may free. */
  read(topic: string, fromHour: number, toHour: number, limit: number): Digest[] {
    // One row for many digests takes a fraction of the time that a row for each would.
    const sql = `SELECT json_group_array(hour) AS hours, json_group_array(length(data)) AS sizes,
                        CAST(group_concat(data, '') AS BLOB) AS bytes
                 FROM (SELECT hour, data FROM digests WHERE topic = ? AND hour BETWEEN ? AND ? ORDER BY hour LIMIT ?)`;
    const { hours, sizes, bytes } = this.use((db) =>
      db.get<{ hours: string; sizes: string; bytes: Uint8Array }>(sql, topic, fromHour, toHour, limit)!
    );
    const lengths = (JSON.parse(sizes) as number[]).map((size) => size / Int32Array.BYTES_PER_ELEMENT);
    const all = new Int32Array(bytes?.buffer ?? []);
    let end = 0;
    return (JSON.parse(hours) as number[]).map((hour, at) => {
      const start = end;
      end += lengths[at];
      return { hour, values: all.subarray(start, end) };
    });
  }

  /** The word's number. A new word is given the next free number. */
  numberOf(kind: string, text: string, label: string | null = null): number {
    return this.use((db) => {
      const known = db.get<Word>("SELECT number, label FROM words WHERE kind = ? AND text = ?", kind, text);
      if (!known) return db.run("INSERT INTO words VALUES (NULL, ?, ?, ?)", kind, text, label).lastId;
      if (label !== null && label !== known.label) {
        db.run("UPDATE words SET label = ? WHERE number = ?", label, known.number);
      }
      return known.number;
    });
  }

  /** Every word that was ever used, in the order of their texts. */
  wordsOf(kind: string): Word[] {
    return this.use((db) =>
      db.all<Word>("SELECT number, text, label FROM words WHERE kind = ? ORDER BY text", kind)
    );
  }

  /** Whether a route or a movement has this very code. Some small fields have an ident that looks like an IATA code. */
  hasAirport(code: string): boolean {
    const sql = "SELECT 1 FROM words WHERE kind IN ('route', 'place') AND instr(text, ?)";
    return this.use((db) => db.get(sql, JSON.stringify(code)) !== undefined);
  }

  /** No word and no airframe has a number as great as this. */
  get numberLimit(): number {
    const sql = `SELECT 1 + max(coalesce((SELECT max(number) FROM words), 0),
                                coalesce((SELECT max(number) FROM airframes), 0)) AS bound`;
    return this.use((db) => db.get<{ bound: number }>(sql)!.bound);
  }
}

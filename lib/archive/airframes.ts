/**
 * What the index knows of each airframe. An address that begins with ~ names a radar track, and never counts as a new
 * airframe.
 */
import type { Database } from "../runtime/database.ts";
import type { UseDatabase } from "./index_format.ts";

const NEW_BETWEEN = "airframes.icao_hex < '~' AND airframes.first_us BETWEEN ? AND ?";

export interface Visit {
  number: number;
  firstUs: number;
  lastUs: number;
  /** Null without a callsign, and also until the flight's path has been indexed. */
  ident: string | null;
}

/** The flights that began in [fromUs, toUs] and are the first of their airframes, the earliest first. */
export function firstFlightNumbers(db: Database, fromUs: number, toUs: number): number[] {
  const sql = `SELECT json_group_array(flights.number ORDER BY first_us) AS numbers
               FROM airframes CROSS JOIN flights INDEXED BY flights_by_start USING (first_us, icao_hex) WHERE ${NEW_BETWEEN}`;
  return JSON.parse(db.get<{ numbers: string }>(sql, fromUs, toUs)!.numbers);
}

export class IndexedAirframes {
  constructor(private readonly use: UseDatabase) {}

  /** Gives what `firstFlightNumbers` does. */
  firstFlights(fromUs: number, toUs: number): number[] {
    return this.use((db) => firstFlightNumbers(db, fromUs, toUs));
  }

  /** When each airframe that is new in [fromUs, toUs] was first heard, the earliest first. */
  firstTimesUs(fromUs: number, toUs: number): number[] {
    const sql =
      `SELECT json_group_array(first_us ORDER BY first_us) AS times FROM airframes WHERE ${NEW_BETWEEN}`;
    return JSON.parse(this.use((db) => db.get<{ times: string }>(sql, fromUs, toUs)!.times));
  }

  /** The airframe's flights, in the order in which they ended. */
  visitsOf(icaoHex: string): Visit[] {
    const sql = `SELECT number, first_us AS firstUs, last_us AS lastUs, ident FROM flights
                 WHERE icao_hex = ? ORDER BY last_us`;
    return this.use((db) => db.all<Visit>(sql, icaoHex));
  }
}

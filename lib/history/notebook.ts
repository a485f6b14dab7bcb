/** Changes the star and the note of a flight, which are stored as marks. */
import { z } from "zod";
import { type Mark, remarkOf } from "../archive/notes.ts";
import { HttpError } from "../http/api.ts";
import type { FlightSummary } from "../protocol/flight.ts";
import { MAX_NOTE_LENGTH, type Remark } from "../protocol/history.ts";
import { count } from "../protocol/phrases.ts";
import { parseTime } from "../protocol/time.ts";
import type { Desk } from "./desk.ts";

/** SQLite would cut a note at a NUL, and a terminal would obey the other control characters. */
export const NOTE_FIELD = z.string().max(MAX_NOTE_LENGTH)
  .transform((typed) => typed.toWellFormed().replace(/\r\n?/g, "\n").replace(/[^\P{Cc}\n]/gu, " ").trim());

export class Notebook {
  constructor(private readonly desk: Desk) {}

  /** Applies the change. The flight's first mark gets the result, and any other marks are emptied. */
  change(flight: FlightSummary, change: Partial<Remark>): Promise<Remark> {
    return this.#write(flight, (marks) => {
      const [first = { icaoHex: flight.aircraft.icao_hex, atUs: middleUsOf(flight) }, ...others] = marks;
      const emptied = others.map((mark) => ({ ...mark, starred: false, note: "" }));
      return [{ ...first, ...remarkOf(marks), ...change }, ...emptied];
    });
  }

  /** Stars the flight at the moment of a pass, and keeps the notes that the flight has. */
  add(flight: FlightSummary, passUs: number, note: string): Promise<Remark> {
    const atUs = Math.max(parseTime(flight.first_message), Math.min(parseTime(flight.last_message), passUs));
    return this.#write(flight, (marks) => {
      const mark = { icaoHex: flight.aircraft.icao_hex, atUs, starred: true, note };
      const had = remarkOf(marks).note;
      const isKnown = `\n${had}\n`.includes(`\n${note}\n`);
      if (!isKnown && `${had}\n${note}`.trim().length > MAX_NOTE_LENGTH) {
        throw new HttpError(
          422,
          `note: the flight's notes would be over ${count(MAX_NOTE_LENGTH)} characters`,
        );
      }
      const here = marks.filter((other) => other.atUs === atUs);
      return [{ ...mark, note: remarkOf(isKnown ? here : [...here, mark]).note }];
    });
  }

  #write(flight: FlightSummary, changed: (marks: Mark[]) => Mark[]): Promise<Remark> {
    const { notes } = this.desk.archive.index;
    return this.desk.storeMarks(() => changed(notes.marksOf(flight))).then(() =>
      remarkOf(notes.marksOf(flight))
    );
  }
}

/** Where a flight's first mark is put. An end of the flight could be a moment of the aircraft's next flight too. */
function middleUsOf({ first_message, last_message }: FlightSummary): number {
  return Math.round((parseTime(first_message) + parseTime(last_message)) / 2);
}

/** The digest from which flights are counted: the hour's records, and then a row for each flight. */
import { type DigestedFlight } from "../archive/digests.ts";
import { comparable } from "../archive/searched_values.ts";
import { hadEmergency } from "../protocol/flight.ts";
import { RECORD_NAMES, type RecordName } from "../protocol/statistics.ts";
import { US_PER_HOUR, US_PER_MS } from "../protocol/time.ts";
import type { Topic, Words } from "./topic.ts";

/** Each record is its value and its flight's number, which is -1 where no flight has the value. */
export const ROWS_AT = 2 * RECORD_NAMES.length;
/** `START` is twice the milliseconds into the hour, plus one for an emergency. The last four are words, or 0. */
export const Row = { START: 0, NUMBER: 1, AIRFRAME: 2, TYPE: 3, OPERATOR: 4, COUNTRY: 5, ROUTE: 6 } as const;
export const ROW_WIDTH = 7;

export function beats(name: RecordName, value: number, best: number): boolean {
  return name === "lowest" ? value < best : value > best;
}

function recordIn(flights: readonly DigestedFlight[], name: RecordName): [value: number, number: number] {
  let best: DigestedFlight | undefined;
  for (const flight of flights) {
    if (flight[name] !== null && (!best || beats(name, flight[name], best[name]!))) best = flight;
  }
  return best ? [best[name]!, best.number] : [0, -1];
}

function digestOf(flights: readonly DigestedFlight[], hour: number, words: Words): Int32Array | null {
  if (flights.length === 0) return null;
  const numbers = new Map<string, number>();
  // Codes are spelled as a search compares them, so that a figure and its search agree.
  const code = (text: unknown): string => typeof text === "string" ? comparable("type", text) : "";
  const word = (kind: string, text: unknown, label?: unknown): number => {
    if (typeof text !== "string" || text === "") return 0;
    const lookUp = (): number => words.numberOf(kind, text, typeof label === "string" ? label : null);
    return numbers.getOrInsertComputed(`${kind} ${text}`, lookUp);
  };
  const values = new Int32Array(ROWS_AT + flights.length * ROW_WIDTH);
  values.set(RECORD_NAMES.flatMap((name) => recordIn(flights, name)));
  flights.forEach(({ number, firstUs, airframe, summary }, row) => {
    const { aircraft, operator } = summary;
    const route = [code(summary.origin), code(summary.destination)];
    values.set([
      2 * Math.floor((firstUs - hour * US_PER_HOUR) / US_PER_MS) + Number(hadEmergency(summary)),
      number,
      airframe,
      word("type", code(aircraft.type_designator)),
      word("operator", code(operator?.airline_designator), operator?.name),
      word("country", aircraft.country),
      word("route", route.includes("") ? "" : JSON.stringify(route)),
    ], ROWS_AT + row * ROW_WIDTH);
  });
  return values;
}

export const TRAFFIC: Topic = { name: "traffic", digestOf };

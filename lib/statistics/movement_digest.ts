/** The digest of movements. A movement is in the hour in which its flight began, which can be a day earlier. */
import { type DigestedFlight } from "../archive/digests.ts";
import { comparable } from "../archive/searched_values.ts";
import { MOVEMENT_KINDS } from "../protocol/flight.ts";
import { parseTime, US_PER_HOUR, US_PER_MS } from "../protocol/time.ts";
import type { Topic, Words } from "./topic.ts";

/** How far a movement can lie from the start of that hour. A take-off can come a little before the first frame. */
export const [HOURS_BEFORE, HOURS_AFTER] = [1, 26];
/** `PLACE` is a word that holds a `Place` as JSON. `WHICH` is the kind's index, plus four times the movement's index. */
export const Row = { OFFSET_MS: 0, NUMBER: 1, PLACE: 2, WHICH: 3 } as const;
export const ROW_WIDTH = 4;
export const PLACE_WORD = "place";
export type Place = [airport: string, runway: string | null];

function digestOf(flights: readonly DigestedFlight[], hour: number, words: Words): Int32Array | null {
  const numbers = new Map<string, number>();
  const values = flights.flatMap(({ number, summary: { movements = [] } }) =>
    movements.flatMap(({ kind, timestamp, airport, runway }, index) => {
      const offsetUs = parseTime(String(timestamp)) - hour * US_PER_HOUR;
      // A record from a later release or from another program can hold anything here.
      const isInReach = offsetUs >= -HOURS_BEFORE * US_PER_HOUR && offsetUs < HOURS_AFTER * US_PER_HOUR;
      if (!isInReach || !MOVEMENT_KINDS.includes(kind) || typeof airport !== "string") return [];
      const place: Place = [
        comparable("airport", airport),
        typeof runway === "string" ? comparable("runway", runway) : null,
      ];
      return [
        Math.floor(offsetUs / US_PER_MS),
        number,
        numbers.getOrInsertComputed(JSON.stringify(place), (text) => words.numberOf(PLACE_WORD, text)),
        MOVEMENT_KINDS.indexOf(kind) + MOVEMENT_KINDS.length * index,
      ];
    })
  );
  return values.length > 0 ? Int32Array.from(values) : null;
}

export const MOVEMENTS: Topic = { name: "movements", digestOf };

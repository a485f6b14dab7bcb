import type { DigestedFlight, IndexedDigests } from "../archive/digests.ts";

/** From the first microsecond to the last. Either end may be infinite. */
export interface Period {
  fromUs: number;
  toUs: number;
}

export type Words = Pick<IndexedDigests, "numberOf">;

/** One kind of digest. */
export interface Topic {
  name: string;
  /** What some flights of one hour say, or null for nothing. The flights come in the order in which they began. */
  digestOf(flights: readonly DigestedFlight[], hour: number, words: Words): Int32Array | null;
}

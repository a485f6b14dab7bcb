import { z } from "zod";
import type { DropLedger } from "./drop_ledger.ts";
import { formatRange, randomId } from "./indices.ts";
import { Listing, listingOf, MAX_INDEX_LENGTH, Member, type Reference } from "./wire.ts";

/** Small enough to be written or merged in a few tens of milliseconds. */
export const PAGE_SIZE = 2_000;

/** The reply to `GET /references?since=`, on a relay or a store. */
export const Changes = Listing.extend({
  dropped: z.array(z.string().max(MAX_INDEX_LENGTH)).default([]),
  /** The `since` of the next call. A program that has only the whole dump gives none. */
  cursor: z.string().max(100).optional(),
  more: z.boolean().default(false),
  /** From a store: the series of its indices. */
  series: z.string().max(MAX_INDEX_LENGTH).optional(),
  /** From a relay: the stores that it reaches. */
  stores: z.array(Member).default([]),
});
export type Changes = z.infer<typeof Changes>;

/** References in the order in which they were written down, each with its number in that order. */
type ReferenceLog = (afterSerial: number, limit: number) => (Reference & { serial: number })[];

/** Tells a reader what has been added and dropped since its last call, so that a sync costs only the news. */
export class ChangeFeed {
  /** A cursor from before a restart starts over: the database may have been replaced meanwhile. */
  readonly #run = randomId();

  constructor(private readonly added: ReferenceLog, private readonly drops: DropLedger) {}

  page(cursor: string): z.input<typeof Changes> {
    const [, run, serial, change] = /^(\w+)\.(\d{1,16})\.(\d{1,16})$/.exec(cursor) ?? [];
    const after = run === this.#run ? [Number(serial), Number(change)] : [0, 0];
    const references = this.added(after[0], PAGE_SIZE);
    const dropped = this.drops.since(after[1], PAGE_SIZE);
    return {
      ...listingOf(references),
      dropped: dropped.map(formatRange),
      cursor: [this.#run, references.at(-1)?.serial ?? after[0], dropped.at(-1)?.change ?? after[1]].join(
        ".",
      ),
      more: references.length === PAGE_SIZE || dropped.length === PAGE_SIZE,
    };
  }
}

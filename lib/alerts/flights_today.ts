import type { Statistics } from "../protocol/statistics.ts";
import { MS_PER_MINUTE } from "../protocol/time.ts";
import type { Role } from "../runtime/role.ts";
import { localDateOf } from "./summary_time.ts";
import { styleOf } from "./style.ts";

/**
 * The least time between two counts. After a new flight a count writes to the disk, so it is not made at once. With
 * no new flight, a count is needed only to notice an import.
 */
const RECOUNT_MS = { afterNewFlight: 30_000, otherwise: 5 * MS_PER_MINUTE };

/** Today's archived flights, as the console's Today page counts them. */
export class FlightsToday {
  #last = { day: "", flights: null as number | null, archived: NaN, atMs: -Infinity };

  constructor(private readonly role: Role) {}

  get flights(): number | null {
    return this.#last.day === this.#today() ? this.#last.flights : null;
  }

  /** Returns true after a new count. */
  async countIfDue(): Promise<boolean> {
    const day = this.#today();
    const archived = this.role.readings().counters.flights_archived;
    const isSettled = archived === this.#last.archived && this.#last.flights !== null;
    const intervalMs = isSettled ? RECOUNT_MS.otherwise : RECOUNT_MS.afterNewFlight;
    if (day === this.#last.day && performance.now() - this.#last.atMs < intervalMs) return false;
    let flights: number | null = null;
    try {
      // /api/today has the same count, but reads 90 days for its other figures.
      const counted = await this.role.api.ask<Statistics>(`/api/stats?limit=1&${day}`);
      // With a warning, the count may be too low.
      if (!counted.warning) flights = counted.flights;
    } finally {
      this.#last = { day, flights, archived, atMs: performance.now() };
    }
    return true;
  }

  /** Today, as the parameters of a query. */
  #today(): string {
    const { zone } = styleOf(this.role.settings);
    const date = localDateOf(Date.now(), zone);
    return String(new URLSearchParams({ from: date, to: date, timezone: zone.name }));
  }
}

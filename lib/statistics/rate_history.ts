/**
 * A receiver's counts over years, in rates.db. Each of four rings has a fixed number of slots, and a slot is used again
 * when its time comes round, so the file stops growing at about 700 KB.
 */
import { join } from "node:path";
import { medianOf } from "../protocol/extremes.ts";
import type { ReceiverRates } from "../protocol/statistics.ts";
import type { ReceptionDrop } from "../protocol/status.ts";
import { MS_PER_DAY } from "../protocol/time.ts";
import { rounded } from "../protocol/tracks.ts";
import type { Zone } from "../protocol/zone.ts";
import { Database, type DatabaseFormat, type DatabaseOptions } from "../runtime/database.ts";
import { stepSecondsFor, stepTimes } from "./steps.ts";

const FORMAT: DatabaseFormat = {
  id: "SFrt",
  migrations: [
    `CREATE TABLE slots (
       step INTEGER NOT NULL, slot INTEGER NOT NULL, start INTEGER NOT NULL, seconds REAL NOT NULL,
       frames INTEGER NOT NULL, rejected INTEGER NOT NULL, aircraft_seconds REAL NOT NULL,
       PRIMARY KEY (step, slot)) WITHOUT ROWID`,
  ],
};

const DAY_SECONDS = MS_PER_DAY / 1000;
/** The length of each ring's steps, and the days that the ring holds. */
const RINGS = [[60, 2], [900, 35], [3_600, 400], [DAY_SECONDS, 7_305]].map(([stepSeconds, days]) => (
  { stepSeconds, slots: days * DAY_SECONDS / stepSeconds }
));
const QUARTER_HOURS = RINGS[1].stepSeconds;

/**
 * Reception has dropped when the last half hour had under this share of the usual frames. The usual is the median of the
 * same time on earlier days. The usual sky must have some aircraft, since a sky with one or two is often empty.
 */
const DROP = { seconds: 1_800, share: 0.25, days: 14, leastDays: 5, leastAircraft: 3, leastRunShare: 0.8 };

/** What a receiver counted in the `seconds` that lie around `atSeconds`. */
export interface RateSample {
  atSeconds: number;
  seconds: number;
  frames: number;
  rejected: number;
  aircraft: number;
}

interface Sums {
  /** In seconds since 1970. */
  start: number;
  seconds: number;
  frames: number;
  rejected: number;
  aircraftSeconds: number;
}

export function ratesPath(dataDir: string): string {
  return join(dataDir, "rates.db");
}

export class RateHistory {
  readonly #db: Database;

  constructor(dataDir: string, options?: DatabaseOptions) {
    this.#db = new Database(ratesPath(dataDir), FORMAT, { ...options, durable: false });
  }

  add(samples: readonly RateSample[]): void {
    // A slot's sums go on only within the same step. When the ring comes round to the slot again, they begin anew.
    const kept = (column: string): string =>
      `${column} = excluded.${column} + iif(start = excluded.start, ${column}, 0)`;
    const sql =
      `INSERT INTO slots VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET start = excluded.start,
                 ${["seconds", "frames", "rejected", "aircraft_seconds"].map(kept).join(", ")}`;
    this.#db.transaction(() => {
      for (const { atSeconds, seconds, frames, rejected, aircraft } of samples) {
        for (const { stepSeconds, slots } of RINGS) {
          const step = Math.floor(atSeconds / stepSeconds);
          this.#db.run(
            sql,
            stepSeconds,
            step % slots,
            step * stepSeconds,
            seconds,
            frames,
            rejected,
            aircraft * seconds,
          );
        }
      }
    });
  }

  /**
   * The rates of a span, from the finest ring that reaches back far enough. The steps begin with the first count and
   * end by `nowSeconds`.
   */
  rates(fromSeconds: number, toSeconds: number, nowSeconds: number): ReceiverRates {
    const reaches = ({ stepSeconds, slots }: (typeof RINGS)[number], seconds: number): boolean =>
      nowSeconds - seconds <= (slots - 1) * stepSeconds;
    const firstIn = ({ stepSeconds }: (typeof RINGS)[number]): number => {
      const sql = "SELECT min(start) AS start FROM slots WHERE step = ?";
      return this.#db.get<{ start: number | null }>(sql, stepSeconds)!.start ?? nowSeconds;
    };
    const oldestSeconds = firstIn(RINGS.at(-1)!);
    const ring = RINGS.find((one) => reaches(one, Math.max(fromSeconds, oldestSeconds))) ?? RINGS.at(-1)!;
    const [from, to] = [Math.max(fromSeconds, firstIn(ring)), Math.min(toSeconds, nowSeconds)];
    const step_seconds = stepSecondsFor(to - from, ring.stepSeconds);
    const times = from <= to ? stepTimes(from, to, step_seconds) : [];
    const sums = this.#sums(ring.stepSeconds, times[0] ?? Infinity, to, step_seconds);
    const byStart = new Map(sums.map((step) => [step.start, step]));
    const series = (name: keyof Sums): (number | null)[] =>
      times.map((start) => byStart.get(start)).map((step) =>
        step ? rounded(step[name] / step.seconds, 100) : null
      );
    return {
      step_seconds,
      times,
      frames_per_second: series("frames"),
      aircraft: series("aircraftSeconds"),
      rejected_per_second: series("rejected"),
    };
  }

  /** Null while reception is not far below the usual, or while there is too little to tell. */
  dropAt(nowSeconds: number, zone: Zone): ReceptionDrop | null {
    const recent = this.#halfHourTo(nowSeconds, RINGS[0].stepSeconds);
    const wallClockMs = zone.wallClockMs(Math.floor(nowSeconds * 1000));
    const earlier = Array.from({ length: DROP.days }, (_, days) => {
      const seconds = zone.timeMsOf(wallClockMs - (days + 1) * MS_PER_DAY, "earlier") / 1000;
      return this.#halfHourTo(Math.round(seconds / QUARTER_HOURS) * QUARTER_HOURS, QUARTER_HOURS) ?? [];
    }).flat();
    if (!recent || earlier.length < DROP.leastDays) return null;
    const usual = (name: keyof Sums): number => medianOf(earlier.map((sums) => sums[name] / sums.seconds));
    const framesPerSecond = recent.frames / recent.seconds;
    if (usual("aircraftSeconds") < DROP.leastAircraft || framesPerSecond >= DROP.share * usual("frames")) {
      return null;
    }
    return {
      frames_per_second: Math.round(framesPerSecond),
      usual_frames_per_second: Math.round(usual("frames")),
    };
  }

  close(): void {
    this.#db.close();
  }

  /** The sums of the half hour before `endSeconds`. Undefined unless the receiver ran for most of that time. */
  #halfHourTo(endSeconds: number, stepSeconds: number): Sums | undefined {
    const [sums] = this.#sums(
      stepSeconds,
      endSeconds - DROP.seconds,
      endSeconds - 1,
      Number.MAX_SAFE_INTEGER,
    );
    return sums?.seconds >= DROP.leastRunShare * DROP.seconds ? sums : undefined;
  }

  /** The sums of the slots of one ring that begin in [fromSeconds, toSeconds], in groups of `groupSeconds`. */
  #sums(stepSeconds: number, fromSeconds: number, toSeconds: number, groupSeconds: number): Sums[] {
    const sql = `SELECT start - start % ?1 AS start, total(seconds) AS seconds, total(frames) AS frames,
                        total(rejected) AS rejected, total(aircraft_seconds) AS aircraftSeconds
                 FROM slots WHERE step = ?2 AND start BETWEEN ?3 AND ?4 GROUP BY 1`;
    return this.#db.all<Sums>(sql, groupSeconds, stepSeconds, fromSeconds, toSeconds);
  }
}

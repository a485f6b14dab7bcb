/**
 * What the routes of the logbook share: reading a period, waiting until a search may run, and the upkeep of the
 * digests.
 */
import { StorageFailure } from "../base/errors.ts";
import type { Desk } from "../history/desk.ts";
import { BadQuestion } from "../history/question.ts";
import { HttpError } from "../http/api.ts";
import { amount } from "../protocol/phrases.ts";
import type { Answered } from "../protocol/statistics.ts";
import type { Zone } from "../protocol/zone.ts";
import { timeZoneOf } from "../runtime/settings/load.ts";
import { ALL_TIME, Logbook } from "./logbook.ts";
import { periodOf, type TypedPeriod } from "./period.ts";
import type { Period } from "./topic.ts";

/** A question waits no longer than this for the digests of its period. */
const CATCH_UP_MS = 3_000;
const LOOK_EVERY_MS = 2_000;
/** Each new flight outdates an hour. Leaving a few hours to the next question spares an SD card a write for each flight. */
const STALE_HOURS_LEFT_ALONE = 6;

export class Clerk {
  readonly logbook: Logbook;

  constructor(readonly desk: Desk) {
    const { role, archive: { index } } = desk;
    this.logbook = new Logbook(index);
    role.every(LOOK_EVERY_MS, "counting flights for the logbook", async () => {
      // A rebuild of the index would outdate the same hours again and again.
      if (index.doubt !== null || index.digests.staleHours().length <= STALE_HOURS_LEFT_ALONE) return;
      await this.logbook.catchUp(ALL_TIME, () => !role.signal.aborted);
    });
  }

  periodOf(typed: TypedPeriod): { period: Period; zone: Zone } {
    try {
      return periodOf(typed, timeZoneOf(this.desk.role.settings));
    } catch (error) {
      throw error instanceof BadQuestion ? new HttpError(422, error.message) : error;
    }
  }

  /** Runs `answer` in its turn, once the digests of the flights that began in `reads` are up to date. */
  ask<Answer extends object>(
    reads: Period | null,
    zone: Zone,
    answer: () => Promise<Answer> | Answer,
  ): Promise<Answer & Answered> {
    return this.desk.inTurn(async () => {
      const warnings = [
        this.desk.indexWarning(),
        reads && await this.#catchUp(reads),
        this.logbook.pathWarning,
      ];
      return {
        ...await answer(),
        timezone: zone.name,
        warning: warnings.filter((warning) => warning !== null).join(" ") || undefined,
      };
    });
  }

  /** Returns why some digests are still stale, or null. */
  async #catchUp(period: Period): Promise<string | null> {
    const endMs = performance.now() + CATCH_UP_MS;
    try {
      const hoursLeft = await this.logbook.catchUp(period, () => performance.now() < endMs);
      return hoursLeft === 0 ? null : `The flights of ${amount(hoursLeft, "hours")} are still being counted.`;
    } catch (error) {
      if (!(error instanceof StorageFailure)) throw error;
      return `The latest flights are not counted: ${error.message}.`;
    }
  }
}

/** Turns the local dates and times of a log's lines into UTC. Pure. */
import { Unusable } from "../../base/errors.ts";
import { MS_PER_MINUTE, parseTime, US_PER_MS, US_PER_SECOND } from "../../protocol/time.ts";
import type { Zone } from "../../protocol/zone.ts";

const DATE = /^(\d{4})[/.-](\d\d?)[/.-](\d\d?)$/;
const TIME = /^(\d\d?:\d\d):(\d\d(?:[.,]\d+)?)$/;
/** A line can be this much older than the one before it without the clocks having gone back. */
const DISORDER_MS = 5 * MS_PER_MINUTE;

export class LogClock {
  #minute = { text: "", startMs: NaN };

  constructor(private readonly zone: Zone) {}

  /** NaN for a damaged line. Throws `Unusable` for a form that would need a guess. */
  timeUsOf(date: string, time: string): number {
    const [, minute, seconds] = TIME.exec(time) ?? [];
    if (/^\d\d:\d\d[.,]\d$/.test(time)) {
      throw new Unusable(
        `the time "${time}" has lost its hours, as happens in a spreadsheet; use the log as it was written`,
      );
    }
    if (minute === undefined) return NaN;
    const text = `${date} ${minute}`;
    if (text !== this.#minute.text) {
      const startMs = this.#startMsOf(date, minute);
      if (Number.isNaN(startMs)) return NaN;
      this.#minute = { text, startMs };
    }
    return this.#minute.startMs * US_PER_MS + Math.round(Number(seconds.replace(",", ".")) * US_PER_SECOND);
  }

  /**
   * The time at which a local minute begins. Of the hour that comes twice in autumn, the later is taken only if the
   * earlier would put the line before the previous one.
   */
  #startMsOf(date: string, minute: string): number {
    if (/^\d\d?[/.-]\d\d?[/.-](\d{4}|\d\d)$/.test(date)) {
      throw new Unusable(
        `the date "${date}" does not say which is the day and which the month; BaseStation writes 2026/03/01`,
      );
    }
    const [, year, month = "", day = ""] = DATE.exec(date) ?? [];
    const wallClockMs =
      parseTime(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}T${minute.padStart(5, "0")}`) /
      US_PER_MS;
    if (Number.isNaN(wallClockMs)) return NaN;
    const [earlierMs, laterMs] = [
      this.zone.timeMsOf(wallClockMs, "earlier"),
      this.zone.timeMsOf(wallClockMs, "later"),
    ];
    const beforeMs = this.#minute.startMs;
    return earlierMs < beforeMs - DISORDER_MS && beforeMs <= laterMs + DISORDER_MS ? laterMs : earlierMs;
  }
}

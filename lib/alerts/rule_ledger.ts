/**
 * What alerts.db knows of each rule: the alerts that hold later ones back, and how often the rule has matched.
 *
 * Invariant: an alert that can hold another back is written before it is queued, so a restart forgets no cool-down.
 * The counts are written from time to time, and a crash loses the latest of them.
 */
import { messageOf } from "../base/errors.ts";
import type { Firings, RuleActivity } from "../protocol/alert.ts";
import { sumOf } from "../protocol/extremes.ts";
import { MS_PER_HOUR } from "../protocol/time.ts";
import type { Database } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";
import { Restraint, type SentAlert } from "./restraint.ts";

const DAY_HOURS = 24;
const WEEK_HOURS = 7 * DAY_HOURS;
/** The counts that are over a week old are added up in one row for each rule, which has this as its `hour`. */
const LONG_AGO = 0;

const ADD_COUNTS =
  `ON CONFLICT DO UPDATE SET matches = matches + excluded.matches, alerts = alerts + excluded.alerts,
                    held = held + excluded.held, last_ms = max(last_ms, excluded.last_ms)`;

interface Counts extends Firings {
  rule: string;
  /** Whole hours since 1970. */
  hour: number;
  lastMs: number;
}

export class RuleLedger {
  readonly restraint: Restraint;
  readonly #unsaved = new Map<string, Counts>();
  #tidiedHour = NaN;

  constructor(private readonly db: Database) {
    const sql =
      "SELECT rule, subject, flight_key AS flightKey, at_ms AS atMs, until_ms AS untilMs FROM sent_alerts";
    this.restraint = new Restraint(db.all<SentAlert>(sql), (sent) => this.#remember(sent));
  }

  count(rule: string, timeMs: number, outcome?: "alerts" | "held"): void {
    const counts = this.#unsavedAt(rule, timeMs);
    counts.matches++;
    if (outcome) counts[outcome]++;
    counts.lastMs = Math.max(counts.lastMs, timeMs);
  }

  /** A match that was counted as held back has become an alert after all. */
  countRelease(rule: string, matchedMs: number): void {
    const counts = this.#unsavedAt(rule, matchedMs);
    counts.held--;
    counts.alerts++;
  }

  save(): void {
    if (this.#unsaved.size === 0) return;
    const rows = [...this.#unsaved.values()];
    this.db.transaction(() => {
      for (const { rule, hour, matches, alerts, held, lastMs } of rows) {
        this.db.run(
          `INSERT INTO firings VALUES (?, ?, ?, ?, ?, ?) ${ADD_COUNTS}`,
          rule,
          hour,
          matches,
          alerts,
          held,
          lastMs,
        );
      }
      // A station whose clock is ahead must not end the cool-downs of the others.
      this.#tidy(Math.min(rows[0].hour, Math.floor(Date.now() / MS_PER_HOUR)));
    });
    this.#unsaved.clear();
  }

  /** The counts of each rule that has ever matched. */
  activity(nowMs: number): RuleActivity[] {
    const saved = this.db.all<Counts>(
      "SELECT rule, hour, matches, alerts, held, last_ms AS lastMs FROM firings",
    );
    const nowHour = Math.floor(nowMs / MS_PER_HOUR);
    return [...Map.groupBy([...saved, ...this.#unsaved.values()], ({ rule }) => rule)].map(
      ([identifier, rows]) => {
        const within = (hours: number): Firings =>
          sumOfFirings(rows.filter(({ hour }) => hour > nowHour - hours));
        return {
          identifier,
          last_match_at: new Date(Math.max(...rows.map(({ lastMs }) => lastMs))).toISOString(),
          day: within(DAY_HOURS),
          week: within(WEEK_HOURS),
          total: within(Infinity),
        };
      },
    );
  }

  #unsavedAt(rule: string, timeMs: number): Counts {
    const hour = Math.floor(timeMs / MS_PER_HOUR);
    return this.#unsaved.getOrInsert(`${hour} ${rule}`, {
      rule,
      hour,
      matches: 0,
      alerts: 0,
      held: 0,
      lastMs: 0,
    });
  }

  /** Once an hour, forgets the cool-downs that have ended, and adds up the counts that are over a week old. */
  #tidy(hour: number): void {
    if (hour === this.#tidiedHour) return;
    this.#tidiedHour = hour;
    this.restraint.forgetEndedBy(hour * MS_PER_HOUR);
    this.db.run("DELETE FROM sent_alerts WHERE until_ms <= ?", hour * MS_PER_HOUR);
    this.db.run(
      `INSERT INTO firings SELECT rule, ${LONG_AGO}, sum(matches), sum(alerts), sum(held), max(last_ms)
       FROM firings WHERE hour > ? AND hour <= ? GROUP BY rule ${ADD_COUNTS}`,
      LONG_AGO,
      hour - WEEK_HOURS,
    );
    this.db.run("DELETE FROM firings WHERE hour > ? AND hour <= ?", LONG_AGO, hour - WEEK_HOURS);
  }

  /** A full disk must not stop the frames, and the cool-down still holds in memory. */
  #remember({ rule, subject, flightKey, atMs, untilMs }: SentAlert): void {
    try {
      this.db.run("REPLACE INTO sent_alerts VALUES (?, ?, ?, ?, ?)", rule, subject, flightKey, atMs, untilMs);
    } catch (error) {
      log.warnRarely(`a restart may end a cool-down early: ${messageOf(error)}`);
    }
  }
}

export function sumOfFirings(parts: readonly Firings[]): Firings {
  const sum = (name: keyof Firings): number => sumOf(parts, (part) => part[name]);
  return { matches: sum("matches"), alerts: sum("alerts"), held: sum("held") };
}

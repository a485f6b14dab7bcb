/**
 * Raises the daily summary.
 *
 * Invariant: a day is marked as done in the shared state only after its summary is in this instance's journal. Either
 * of the two keeps the summary from being raised again: the mark after a takeover, and the journal after Redis has
 * lost the mark.
 */
import { MS_PER_DAY, MS_PER_MINUTE } from "../protocol/time.ts";
import type { Role } from "../runtime/role.ts";
import type { SharedState } from "../state/shared_state.ts";
import { alertIdOf } from "./body.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { gatherSummary } from "./summary_facts.ts";
import { type DueSummary, dueSummary } from "./summary_time.ts";
import { styleOf } from "./style.ts";

const CHECK_EVERY_MS = 5_000;
const MARK_LASTS_MS = 3 * MS_PER_DAY;
/** The figures are often incomplete just after a start. A summary waits this long for complete ones. */
const PATIENCE_MS = 2 * MS_PER_MINUTE;

export interface SummaryParts {
  state: SharedState;
  alerts(): Dispatcher;
  /** True in at most one instance of a fleet. */
  isActive(): boolean;
}

export class DailySummary {
  #doneDate = "";
  #firstTry = { date: "", atMs: 0 };

  /** For a role that keeps the archive. */
  static attach(role: Role, parts: SummaryParts): void {
    const summary = new DailySummary(role, parts);
    role.every(CHECK_EVERY_MS, "making the daily summary", () => summary.raiseIfDue(Date.now()));
  }

  constructor(private readonly role: Role, private readonly parts: SummaryParts) {}

  async raiseIfDue(nowMs: number): Promise<void> {
    const { settings } = this.role;
    const { state, alerts, isActive } = this.parts;
    if (settings.ALERT_SUMMARY_TIME === undefined) return;
    // A dispatcher starts at its first use, and a summary may still wait in the journal from before a restart.
    const dispatcher = alerts();
    if (!isActive()) return;
    const due = dueSummary(settings.ALERT_SUMMARY_TIME, styleOf(settings).zone, nowMs);
    if (!due || due.date === this.#doneDate) return;
    const mark = `alerts:summary:${due.date}`;
    if (await state.get(mark) === null) {
      const id = alertIdOf("daily_summary", due.date);
      if (!dispatcher.hasRaised(id) && !await this.#raise(id, due, nowMs)) return;
      await state.set(mark, this.role.instance, MARK_LASTS_MS);
    }
    this.#doneDate = due.date;
  }

  /** Returns false, and raises nothing, while the summary waits for complete figures. */
  async #raise(alertId: string, due: DueSummary, nowMs: number): Promise<boolean> {
    const { role, parts } = this;
    if (this.#firstTry.date !== due.date) this.#firstTry = { date: due.date, atMs: nowMs };
    const canWait = nowMs < Math.min(this.#firstTry.atMs + PATIENCE_MS, due.lapsesAtMs - MS_PER_MINUTE);
    // A processor that has not been heard yet would be left out, and not even be named as missing.
    if (canWait && role.name !== "standalone" && !role.fleetView().hasHeardAll) return false;
    const facts = await gatherSummary(role, due);
    if (canWait && facts.warning) return false;
    if (!parts.isActive()) return false;
    parts.alerts().raise({
      alert_id: alertId,
      kind: "daily_summary",
      alerted_at: new Date().toISOString(),
      ...facts,
    });
    return true;
  }
}

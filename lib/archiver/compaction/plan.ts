/** What compaction and retention do next. Pure. */
import { sumOf } from "../../protocol/extremes.ts";
import { type FlightSummary, hadEmergency } from "../../protocol/flight.ts";
import type { ArchiveLimits } from "../../protocol/storage.ts";
import { type FlightExtras } from "../../protocol/history.ts";

/** A day is due for tables at this age. A flight lasts a day at most, so every flight that began on the day has ended. */
export const DUE_AFTER_DAYS = 2;
/**
 * The size of a day's tables as a share of its records' size. This estimate serves for days whose tables have not been
 * written yet.
 */
const USUAL_SHARE = { detail: 0.26, outline: 0.015 };
/** A disk is short of room below this share of its size, within these bounds. */
const SHORT = { share: 0.1, leastBytes: 64e6, mostBytes: 2e9 };

/** Notable flights are the last to lose anything. */
export type Group = "ordinary" | "notable";
export const GROUPS: readonly Group[] = ["ordinary", "notable"];

export function groupOf(flight: FlightSummary & FlightExtras): Group {
  return flight.matched_rules.length > 0 || hadEmergency(flight) || flight.starred ? "notable" : "ordinary";
}

/** What a day holds of one group's flights. */
export interface Holding {
  records: number;
  recordBytes: number;
  /** The flights with rows in the tables of detail, and their share of those tables. */
  detailed: number;
  detailBytes: number;
}

export interface DayState extends Record<Group, Holding> {
  day: number;
  flights: number;
  /** The flights of which only the outline is left. */
  outlines: number;
  /** The outline tables, and the few bytes that the tables of detail take even when empty. */
  outlineBytes: number;
  hasTables: boolean;
  /** The tables hold every flight of the day as it is now. */
  isWritten: boolean;
  /**
   * The steps that have been taken since the day last changed. Such a step is not taken again, even if it left
   * something undone.
   */
  done: string[];
}

export type Reason = "ARCHIVE_JSON_DAYS" | "ARCHIVE_DETAIL_DAYS" | "ARCHIVE_MAX_BYTES" | "disk";
export type Removal = "remove_records" | "remove_detail";
export type Step =
  | { day: number; action: "write" }
  | { day: number; action: Removal; group: Group; reason: Reason };

export interface Disk {
  freeBytes: number;
  totalBytes: number;
}

export interface Circumstances {
  today: number;
  limits: ArchiveLimits;
  /** Null for a bucket. */
  disk: Disk | null;
  /** Whether the step has failed, or its day is still changing, so that the step has to wait. */
  isBlocked(step: Step): boolean;
}

export function nameOf(step: Step): string {
  return step.action === "write" ? step.action : `${step.action} ${step.group}`;
}

export const recordBytesOf = (day: DayState): number => day.ordinary.recordBytes + day.notable.recordBytes;
export const detailBytesOf = (day: DayState): number => day.ordinary.detailBytes + day.notable.detailBytes;
export const bytesOf = (day: DayState): number => recordBytesOf(day) + detailBytesOf(day) + day.outlineBytes;

export function isDue(day: number, today: number): boolean {
  return today - day >= DUE_AFTER_DAYS;
}

/** Records make way when the disk has less room than this, which is enough for a busy day and its tables. */
function leastFreeBytes({ totalBytes }: Disk): number {
  return Math.max(SHORT.leastBytes, Math.min(SHORT.mostBytes, totalBytes * SHORT.share));
}

/** The day as it will be once the step has been taken. The sizes of tables that are yet to be written are estimates. */
function afterStep(state: DayState, step: Step): DayState {
  const after = structuredClone({ ...state, done: [...state.done, nameOf(step)] });
  if (step.action === "write") {
    for (const holding of GROUPS.map((group) => after[group])) {
      holding.detailed = Math.max(holding.detailed, holding.records);
      holding.detailBytes ||= Math.round(holding.recordBytes * USUAL_SHARE.detail);
    }
    after.outlineBytes ||= Math.round(recordBytesOf(state) * USUAL_SHARE.outline);
    return { ...after, hasTables: true, isWritten: true };
  }
  if (step.action === "remove_records") {
    return { ...after, [step.group]: { ...state[step.group], records: 0, recordBytes: 0 } };
  }
  const outlines = state.outlines + state[step.group].detailed;
  return { ...after, outlines, [step.group]: { ...state[step.group], detailed: 0, detailBytes: 0 } };
}

/** The day's size once its tables are written and its ordinary records are removed, whether or not that can be done now. */
function settledBytesOf(state: DayState, today: number): number {
  const { day, isWritten } = state;
  if (!isDue(day, today)) return bytesOf(state);
  const written = isWritten ? state : afterStep(state, { day, action: "write" });
  return bytesOf(written) - written.ordinary.recordBytes;
}

function removalFrom(state: DayState, action: Removal, group: Group, reason: Reason): Step | null {
  const step = { day: state.day, action, group, reason };
  const { records, detailed } = state[group];
  // A flight keeps its detail for as long as it has a record.
  const hasWork = action === "remove_records" ? records > 0 : detailed > records;
  return state.isWritten && hasWork && !state.done.includes(nameOf(step)) ? step : null;
}

/** Every step that is called for, the most pressing first. `days` has the oldest in front. */
export function* stepsFor(
  days: readonly DayState[],
  { today, limits, disk }: Circumstances,
): Generator<Step> {
  const due = days.filter(({ day }) => isDue(day, today));
  /** The removals from the days that are older than `afterDays`. Null is a limit that is not set, and gives none. */
  const removals = (action: Removal, group: Group, reason: Reason, afterDays: number | null = 0): Step[] =>
    due.filter(({ day }) => today - day > (afterDays ?? Infinity))
      .flatMap((state) => removalFrom(state, action, group, reason) ?? []);
  const maxBytes = limits.max_bytes ?? Infinity;
  // Some network file systems report no size.
  const isDiskShort = disk !== null && disk.totalBytes > 0 && disk.freeBytes < leastFreeBytes(disk);

  yield* removals("remove_records", "ordinary", "ARCHIVE_JSON_DAYS", limits.json_days);
  yield* removals("remove_records", "ordinary", "ARCHIVE_DETAIL_DAYS", limits.detail_days);
  if (sumOf(days, bytesOf) > maxBytes) yield* removals("remove_records", "ordinary", "ARCHIVE_MAX_BYTES");
  if (isDiskShort) yield* removals("remove_records", "ordinary", "disk");

  // A stitch can move a flight to the day before. The day that loses the flight is written first, so the flight is
  // never in both.
  const waiting = due.filter(({ isWritten }) => !isWritten);
  const rewrites = waiting.filter(({ hasTables }) => hasTables).reverse();
  for (const { day } of [...rewrites, ...waiting.filter(({ hasTables }) => !hasTables)]) {
    yield { day, action: "write" };
  }

  if (isDiskShort) yield* removals("remove_records", "notable", "disk");
  yield* removals("remove_detail", "ordinary", "ARCHIVE_DETAIL_DAYS", limits.detail_days);

  const settledBytes = sumOf(days, (state) => settledBytesOf(state, today));
  let excessBytes = settledBytes - maxBytes;
  // A step that must wait counts as taken, so that no newer day gives way in its place.
  function* whileOver(action: Removal, group: Group): Generator<Step> {
    for (const state of due) {
      const step = excessBytes > 0 && removalFrom(state, action, group, "ARCHIVE_MAX_BYTES");
      if (step) yield step;
      excessBytes -= state[group][action === "remove_records" ? "recordBytes" : "detailBytes"];
    }
  }
  yield* whileOver("remove_detail", "ordinary");
  // Notable flights give way only when all else has, and only if that does meet the limit.
  if (excessBytes > sumOf(due, ({ notable }) => notable.recordBytes + notable.detailBytes)) return;
  yield* whileOver("remove_records", "notable");
  yield* whileOver("remove_detail", "notable");
}

export function nextStep(days: readonly DayState[], circumstances: Circumstances): Step | null {
  return stepsFor(days, circumstances).find((step) => !circumstances.isBlocked(step)) ?? null;
}

/** A step, and its day before and after. */
export interface Outcome {
  step: Step;
  before: DayState;
  after: DayState;
  /** In a rehearsal: the disk would be too full for the step. */
  lacksRoom?: boolean;
}

/** The steps that would be taken, and the days that they would leave. */
export function rehearse(
  given: readonly DayState[],
  circumstances: Circumstances,
): { outcomes: Outcome[]; days: DayState[] } {
  const days = [...given];
  const disk = circumstances.disk && { ...circumstances.disk };
  const outcomes: Outcome[] = [];
  while (true) {
    const step = nextStep(days, { ...circumstances, disk });
    if (!step) return { outcomes, days };
    const at = days.findIndex(({ day }) => day === step.day);
    const before = days[at];
    days[at] = afterStep(before, step);
    if (disk) disk.freeBytes += bytesOf(before) - bytesOf(days[at]);
    outcomes.push({
      step,
      before,
      after: days[at],
      lacksRoom: disk !== null && disk.totalBytes > 0 && disk.freeBytes < 0,
    });
  }
}

/** The steps of compaction, in words. */
import { sumOf } from "../../protocol/extremes.ts";
import { amount, bytes } from "../../protocol/phrases.ts";
import { dateOf } from "../../tables/layout.ts";
import { bytesOf, type DayState, detailBytesOf, type Outcome, recordBytesOf, type Step } from "./plan.ts";

const FORM = { remove_records: "records", remove_detail: "detail" };

/** Such as "writing the tables of 2026-03-01". */
export function describeWork(step: Step): string {
  const work = step.action === "write" ? "writing the tables" : `removing the ${FORM[step.action]}`;
  return `${work} of ${dateOf(step.day)}`;
}

export function describeFailure(step: Step, cause: string): string {
  return `${describeWork(step)} failed: ${cause}`;
}

/** One line on a step that has been taken, or that would be. */
export function describeOutcome({ step, before, after }: Outcome, isRehearsal = false): string {
  const date = dateOf(step.day);
  if (step.action === "write") {
    const size = bytes(detailBytesOf(after) + after.outlineBytes);
    const flights = amount(after.flights, "flights");
    return isRehearsal
      ? `${date}: would write the tables of ${flights} (about ${size})`
      : `${date}: wrote the tables of ${flights} (${size})`;
  }
  const { action, group, reason } = step;
  const counted = action === "remove_records" ? "records" : "detailed";
  const flights = amount(
    before[group][counted] - after[group][counted],
    group === "notable" ? "notable flights" : "flights",
  );
  const freed = bytes(Math.max(0, bytesOf(before) - bytesOf(after)));
  const why = reason === "disk" ? "because the disk is short of room" : `for ${reason}`;
  const left = action === "remove_records" ? "the tables keep every value" : "only the outlines stay";
  return `${date}: ${isRehearsal ? "would remove" : "removed"} the ${FORM[action]} of ${flights} ` +
    `(${isRehearsal && action === "remove_detail" ? "about " : ""}${freed}) ${why}; ${left}`;
}

/** Such as "1.2 GB: records 800 MB, detail 380 MB, outlines 20 MB". */
export function describeSizes(days: readonly DayState[]): string {
  const sizeOf = (amountOf: (day: DayState) => number): string => bytes(sumOf(days, amountOf));
  const [records, detail] = [sizeOf(recordBytesOf), sizeOf(detailBytesOf)];
  const outlines = sizeOf((day) => day.outlineBytes);
  return `${sizeOf(bytesOf)}: records ${records}, detail ${detail}, outlines ${outlines}`;
}

export function describeUnmetLimit(maxBytes: number): string {
  return `the archive stays above ARCHIVE_MAX_BYTES (${bytes(maxBytes)}), ` +
    "since outlines and the records of today and yesterday are always kept: raise the limit";
}

export function describeUnreadable(key: string, cause: string, isTabled: boolean): string {
  const cure = isTabled ? ". The tables have its flight, so the record can be deleted" : "";
  return `${key} cannot be read, and was left as it is: ${cause}${cure}`;
}

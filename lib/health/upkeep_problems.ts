/** What needs a look on one instance, although frames and flights still pass. */
import type { ProblemKind } from "../protocol/health.ts";
import { amount, bytes, count, sentence } from "../protocol/phrases.ts";
import type { Readings } from "../protocol/status.ts";
import { daysInWords, type DiskForecast, diskForecasts, LOW_DISK_BYTES } from "./disk_forecast.ts";
import type { Finding } from "./finding.ts";

function warning(kind: ProblemKind, label: string, title: string, advice: string): Finding {
  return { kind, severity: "warning", hop: null, label, title, advice };
}

function diskTitle({ freeBytes, daysLeft }: DiskForecast, name: string): string {
  if (freeBytes === 0) return `${name} is full`;
  const free = `${bytes(freeBytes)} free`;
  if (daysLeft === null) return `${name} is nearly full: ${free}`;
  const length = daysInWords(daysLeft);
  return freeBytes < LOW_DISK_BYTES
    ? `${name} is nearly full: ${free}, enough for ${length}`
    : `${name} will be full in ${length}: ${free}`;
}

function* diskProblems(status: Readings): Generator<Finding> {
  const { data, archive } = diskForecasts(status);
  const free = `Free some space on ${status.node}`;
  const limit = `${status.detail.archive?.limits.max_bytes ? "lower" : "set"} ARCHIVE_MAX_BYTES`;
  const filling = (title: string, advice: string): Finding =>
    warning("disk_filling", "Disk filling", title, advice);
  if (data?.isFilling) {
    yield filling(
      diskTitle(data, "The disk"),
      archive === data
        ? `${free}, move DATA_DIR to a larger disk, or ${limit}.`
        : `${free}, or move DATA_DIR to a larger disk.`,
    );
  }
  if (archive !== data && archive?.isFilling) {
    yield filling(diskTitle(archive, "The archive's disk"), `${free}, or ${limit}.`);
  }
}

export function* upkeepProblems(status: Readings): Generator<Finding> {
  const { gauges, counters, detail, node } = status;
  yield* diskProblems(status);
  if (gauges.set_aside > 0) {
    const advice = "They could not be used, and block nothing. The overview lists each with its reason.";
    yield warning("upkeep", "Set aside", `${amount(gauges.set_aside, "messages")} set aside`, advice);
  }
  if (counters.files_damaged > 0 || counters.rows_lost > 0) {
    const place = detail.damaged_files?.join(", ") ?? "the data folder";
    const loss = counters.rows_lost > 0 ? `; at least ${amount(counters.rows_lost, "rows")} lost` : "";
    const advice = "What could be read was saved or is made again, and recording goes on. " +
      `Check the disk or card of ${node}. This notice ends at the next restart.`;
    yield warning("upkeep", "Damage", `Damage was found in ${place}${loss}`, advice);
  }
  if (gauges.rules_invalid > 0) {
    const advice = "The other rules still run. Mend or delete what is marked on the Rules page.";
    yield warning(
      "upkeep",
      "Invalid rules",
      `${amount(gauges.rules_invalid, "rules")} cannot be used`,
      advice,
    );
  }
  // An archiver that stands by passes searches to the active archiver, and stays off MQTT on purpose.
  if (detail.standby) return;
  if (typeof detail.index_warning === "string") {
    yield warning("upkeep", "Indexing", "The history may be incomplete", sentence(detail.index_warning));
  }
  const [problem, ...more] = detail.archive?.problems ?? [];
  if (problem) {
    const others = more.length > 0 ? ` The overview lists ${amount(more.length, "other problems")}.` : "";
    yield warning("upkeep", "Compaction", "The archive's upkeep needs a look", sentence(problem) + others);
  }
  for (const { name, available, tried, detail: cause, waiting } of detail.alerts?.destinations ?? []) {
    if (available || tried === false || cause === null) continue;
    const title = `${name} takes no alerts${waiting > 0 ? `; ${count(waiting)} waiting` : ""}`;
    yield warning("destination", "Alerts wait", title, sentence(cause));
  }
}

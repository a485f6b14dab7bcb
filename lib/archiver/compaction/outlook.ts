/** The size of each form, its growth, and how long the disk will last. Pure. */
import { sumOf } from "../../protocol/extremes.ts";
import { type ArchiveStorage, type FormSize, LONGEST_OUTLOOK_DAYS } from "../../protocol/storage.ts";
import { dateOf } from "../../tables/layout.ts";
import {
  bytesOf,
  type Circumstances,
  type DayState,
  detailBytesOf,
  DUE_AFTER_DAYS,
  isDue,
  recordBytesOf,
} from "./plan.ts";

/** Growth is the mean of the days in this span. */
const RECENT_DAYS = 9;

interface Growth {
  records: number;
  detail: number;
  outlines: number;
  /** The flights' rows in the index, which ARCHIVE_MAX_BYTES does not count. */
  index: number;
  /** The notable flights' detail, which ARCHIVE_DETAIL_DAYS leaves alone. */
  notable: number;
}

function meanOf(days: readonly DayState[], amountOf: (day: DayState) => number): number | null {
  return days.length > 0 ? Math.round(sumOf(days, amountOf) / days.length) : null;
}

/** The days until the disk is full. Records that the tables hold too can be removed, so only the newest records count. */
function daysLeft(
  days: readonly DayState[],
  growth: Growth,
  roomBytes: number,
  { today, limits }: Circumstances,
): number {
  const newestBytes = (DUE_AFTER_DAYS + 1) * growth.records;
  const outlineBytes = sumOf(days, (day) => day.outlineBytes);
  const keptDays = limits.detail_days ?? Infinity;
  const bytesAfter = (ahead: number): number => {
    const kept = days.filter(({ day }) => today + ahead - day <= keptDays);
    const detailBytes = sumOf(kept, ({ ordinary }) => ordinary.detailBytes) +
      Math.min(ahead, keptDays) * growth.detail +
      sumOf(days, ({ notable }) => notable.detailBytes) + ahead * growth.notable;
    const fixedBytes = newestBytes + outlineBytes + ahead * growth.outlines;
    const archiveBytes = Math.max(
      fixedBytes,
      Math.min(fixedBytes + detailBytes, limits.max_bytes ?? Infinity),
    );
    return archiveBytes + ahead * growth.index;
  };
  let [fits, overflows] = [0, LONGEST_OUTLOOK_DAYS + 1];
  while (overflows - fits > 1) {
    const middle = Math.floor((fits + overflows) / 2);
    if (bytesAfter(middle) <= roomBytes) fits = middle;
    else overflows = middle;
  }
  return fits;
}

/** `indexBytes` is the size of the index, which grows with the flights too. */
export function outlookOf(
  all: readonly DayState[],
  circumstances: Circumstances,
  indexBytes: number,
): Omit<ArchiveStorage, "working_on" | "problems"> {
  const { today, limits, disk } = circumstances;
  const days = all.filter(({ flights }) => flights > 0);
  // The archive's first day began part of the way through.
  const recent = days.slice(1).filter(({ day }) => day < today && today - day <= RECENT_DAYS);
  const recorded = recent.filter(({ flights, ordinary, notable }) =>
    ordinary.records + notable.records === flights
  );
  const written = recent.filter(({ isWritten }) => isWritten);
  const full = written.filter(({ outlines }) => outlines === 0);
  const form = (measured: DayState[], amountOf: (day: DayState) => number): FormSize => (
    { bytes: sumOf(all, amountOf), bytes_per_day: meanOf(measured, amountOf) }
  );
  const records = form(recorded, recordBytesOf);
  const detail = form(full.length > 0 ? full : written, detailBytesOf);
  const outlines = form(written, (day) => day.outlineBytes);
  const indexBytesPerFlight = indexBytes / sumOf(days, ({ flights }) => flights);
  const growth = records.bytes_per_day === null || written.length === 0 ? null : {
    records: records.bytes_per_day,
    detail: meanOf(full, ({ ordinary }) => ordinary.detailBytes) ?? 0,
    outlines: outlines.bytes_per_day!,
    index: meanOf(written, ({ flights }) => flights * indexBytesPerFlight)!,
    notable: meanOf(written, ({ notable }) => notable.detailBytes)!,
  };
  const firstFull = days[days.findLastIndex(({ outlines }) => outlines > 0) + 1];
  return {
    records,
    detail,
    outlines,
    limits,
    oldest_day: days.length > 0 ? dateOf(days[0].day) : null,
    oldest_full_day: firstFull ? dateOf(firstFull.day) : null,
    days_waiting: all.filter(({ day, isWritten }) => isDue(day, today) && !isWritten).length,
    disk: disk && {
      free_bytes: disk.freeBytes,
      total_bytes: disk.totalBytes,
      reclaimable_bytes: sumOf(all.filter(({ isWritten }) => isWritten), recordBytesOf),
      days_left: growth && disk.totalBytes > 0
        ? daysLeft(days, growth, disk.freeBytes + sumOf(all, bytesOf), circumstances)
        : null,
    },
  };
}

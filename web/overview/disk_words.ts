/** The archive's size and a disk's forecast in words, which are the same on every card. */
import { daysInWords, type DiskForecast } from "../../lib/health/disk_forecast.ts";
import type { Readings } from "../../lib/protocol/status.ts";
import { ARCHIVE_FORMS, type ArchiveStorage, LONGEST_OUTLOOK_DAYS } from "../../lib/protocol/storage.ts";
import { bytes, capital, secondsBetween } from "../app/format.ts";
import { sumOf } from "../app/sum.ts";

/** Free space is sampled once a minute, and it takes two samples to see a fall. */
const MEASURING_SECONDS = 75;
const DAYS_PER_YEAR = 365;

/**
 * How long the disk will last. A forecast from a recent fall is qualified, since the health check trusts only a
 * steady fall.
 */
export function lastsText({ daysLeft, basis }: DiskForecast, { started_at, now }: Readings): string {
  if (daysLeft === null) {
    if (basis === "archive") return "Not known yet";
    return secondsBetween(started_at, now) > MEASURING_SECONDS ? "Not filling" : "Measuring";
  }
  if (basis === "archive" && daysLeft >= LONGEST_OUTLOOK_DAYS) return "Will not fill";
  const years = daysLeft / DAYS_PER_YEAR;
  if (years > 10) return "Over 10 years";
  const length = years >= 2 ? `${Math.floor(years)} years` : capital(daysInWords(daysLeft));
  return basis === "recent_fall" ? `${length}, if this pace lasts` : length;
}

/** What the forecast for the archive's disk follows from, or when there will be one. */
export function basisText({ daysLeft, basis, totalBytes }: DiskForecast, archive: ArchiveStorage): string {
  if (totalBytes === 0) return "This file system does not report its size.";
  if (basis !== "archive") return "By the recent fall in free space, whichever program takes it.";
  if (daysLeft !== null) return "By the archive's growth and limits, if nothing else takes room.";
  return archive.days_waiting > 0
    ? "Known once the waiting days have their tables, if one of them is a recent whole day."
    : "Known once a recent whole day has its tables: three days after recording begins.";
}

export function reclaimableText(reclaimableBytes: number): string | null {
  if (reclaimableBytes === 0) return null;
  return `${bytes(reclaimableBytes)} of records make way when it runs short. That loses nothing.`;
}

export function archiveSizeText(archive: ArchiveStorage): string {
  return bytes(sumOf(ARCHIVE_FORMS, (form) => archive[form].bytes));
}

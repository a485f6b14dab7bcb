/** How long an instance's disks will last. The health warning and the console both go by this, so they agree. */
import { duration } from "../protocol/phrases.ts";
import type { DiskStatus, Readings } from "../protocol/status.ts";
import type { ArchiveStorage } from "../protocol/storage.ts";

export const LOW_DISK_BYTES = 500e6;
export const DISK_WARNING_DAYS = 7;

type ArchiveDisk = NonNullable<ArchiveStorage["disk"]>;

export interface DiskForecast {
  freeBytes: number;
  totalBytes: number;
  /** Null when free space is not falling, or when the archive's growth is not known yet. */
  daysLeft: number | null;
  /** What the days follow from: the archive's growth under its limits, or the fall in free space, whoever takes it. */
  basis: "archive" | "steady_fall" | "recent_fall";
  /** True when the forecast calls for a warning. */
  isFilling: boolean;
}

/** Each is null when there is no such disk, and they are one object when the archive is on the data folder's disk. */
export interface DiskForecasts {
  data: DiskForecast | null;
  archive: DiskForecast | null;
}

/** The archive's outlook is in whole days, so 0 means less than one. */
export function daysInWords(days: number): string {
  return days === 0 ? "less than a day" : duration(days * 86_400);
}

/** A forecast from the fall in free space. `reclaimableBytes` are records that are removed when the disk runs short. */
function byFall(disk: DiskStatus, reclaimableBytes = 0): DiskForecast {
  const { free_bytes: freeBytes, total_bytes: totalBytes, days_left, steady_days_left } = disk;
  const factor = 1 + reclaimableBytes / Math.max(1, freeBytes);
  const daysLeft = days_left && days_left * factor;
  // A fall that has not been steady counts only on a nearly full disk, which it would fill within the hour.
  const isImminent = freeBytes < totalBytes / 10 && (daysLeft ?? Infinity) < 1 / 24;
  const isSoon = (steady_days_left ?? Infinity) * factor < DISK_WARNING_DAYS;
  return {
    freeBytes,
    totalBytes,
    daysLeft,
    basis: typeof steady_days_left === "number" ? "steady_fall" : "recent_fall",
    // Some network file systems report no size.
    isFilling: totalBytes > 0 && (freeBytes < LOW_DISK_BYTES || isImminent || isSoon),
  };
}

function byGrowth(
  { free_bytes: freeBytes, total_bytes: totalBytes, days_left: daysLeft }: ArchiveDisk,
): DiskForecast {
  const isFilling = totalBytes > 0 &&
    (freeBytes < LOW_DISK_BYTES || (daysLeft ?? Infinity) < DISK_WARNING_DAYS);
  return { freeBytes, totalBytes, daysLeft, basis: "archive", isFilling };
}

/**
 * Free space falls by each day's records, most of which are removed later, so the archive's own forecast is the
 * better one. That forecast knows nothing of other programs, though. The fall in free space therefore wins when it
 * calls for a warning and would fill the disk sooner.
 */
export function diskForecasts({ disk, detail }: Pick<Readings, "disk" | "detail">): DiskForecasts {
  const archiveDisk = detail.archive?.disk;
  if (!archiveDisk) return { data: disk && byFall(disk), archive: null };
  // The archive's folder can be a mount of its own, which its size gives away.
  if (disk?.total_bytes !== archiveDisk.total_bytes) {
    return { data: disk && byFall(disk), archive: byGrowth(archiveDisk) };
  }
  const fall = byFall(disk, archiveDisk.reclaimable_bytes);
  const growth = byGrowth({ ...archiveDisk, free_bytes: disk.free_bytes });
  const isSooner = (fall.daysLeft ?? Infinity) < (growth.daysLeft ?? Infinity);
  const forecast = fall.isFilling && isSooner ? fall : growth;
  return { data: forecast, archive: forecast };
}

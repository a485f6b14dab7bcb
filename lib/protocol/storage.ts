export const ARCHIVE_FORMS = ["records", "detail", "outlines"] as const;
export type ArchiveForm = (typeof ARCHIVE_FORMS)[number];

/** One of the three forms in which the archive keeps flights. */
export interface FormSize {
  bytes: number;
  /** What a recent whole day took in this form. Null until there has been one. */
  bytes_per_day: number | null;
}

/** ARCHIVE_JSON_DAYS, ARCHIVE_DETAIL_DAYS and ARCHIVE_MAX_BYTES. Null is a limit that is not set. */
export interface ArchiveLimits {
  json_days: number | null;
  detail_days: number | null;
  max_bytes: number | null;
}

/** What the archive holds and how it grows: `detail.archive` in the status of the archiver that is active. */
export interface ArchiveStorage {
  records: FormSize;
  detail: FormSize;
  outlines: FormSize;
  limits: ArchiveLimits;
  /** The first day, and the day from which on no flight has lost its detail. Null when there is no such day. */
  oldest_day: string | null;
  oldest_full_day: string | null;
  /** Days that are old enough for tables, and whose tables are missing or out of date. */
  days_waiting: number;
  /** Null for a bucket. */
  disk: {
    /** The room on the archive's own disk. */
    free_bytes: number;
    total_bytes: number;
    /** Records that the tables hold too, and that go when the disk runs short. */
    reclaimable_bytes: number;
    /**
     * The days until the disk is full, allowing for the limits. Null while the growth is unknown; at most
     * `LONGEST_OUTLOOK_DAYS`.
     */
    days_left: number | null;
  } | null;
  /** What compaction is doing now, in words, or null. */
  working_on: string | null;
  /** What compaction cannot do, in words. */
  problems: string[];
}

/** An outlook of this length means that the disk will not fill. */
export const LONGEST_OUTLOOK_DAYS = 36_500;

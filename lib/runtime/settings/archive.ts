import * as kind from "./kinds.ts";
import { optional } from "./kinds.ts";

const MAX_DAYS = 100_000;

/** A small bare number is refused. Whoever types "20" means gigabytes, and 20 bytes would remove every day's detail. */
const sizeWithUnit = kind.text.refine(
  (typed) => !/^\d{1,3}([.,]\d*)?$/.test(typed),
  "needs a unit, such as 20GB",
).pipe(kind.byteSize);

/** How long the archive keeps each form of a flight. */
export const ARCHIVE_SETTINGS = {
  ARCHIVE_JSON_DAYS: optional(
    kind.integer(0, MAX_DAYS),
    "After this many days, a day is kept in its tables only, which loses nothing (default: when the disk runs short)",
  ),
  // Some programs take 0 for "no limit", and here it would remove every day's detail.
  ARCHIVE_DETAIL_DAYS: optional(
    kind.integer(1, MAX_DAYS),
    "After this many days, only a flight's outline is kept (default: never)",
  ),
  ARCHIVE_MAX_BYTES: optional(
    sizeWithUnit,
    "Above this size, such as 20GB, the oldest records go, and then the oldest detail (default: no limit)",
  ),
};

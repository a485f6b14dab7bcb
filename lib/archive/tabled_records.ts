/** Finds the records that are still, byte for byte, those from which a day's tables were made. `reindex` need not decode them. */
import { sha256Hex } from "../base/hash.ts";
import type { PatientReader } from "../objects/patient_reader.ts";
import type { FlightEntry } from "../tables/flight_table.ts";

/**
 * The entries that stand for their records. A record whose MD5 is in `listedMd5s` and in its entry is not fetched.
 * Any other is fetched and hashed. One that differs, is gone or cannot be read is left out, for the caller to deal with.
 */
export async function withUnchangedRecords(
  entries: readonly FlightEntry[],
  listedMd5s: ReadonlyMap<string, string>,
  reader: PatientReader,
): Promise<FlightEntry[]> {
  // A record that was restored from a backup has the detail which its entry has lost.
  const whole = entries.filter(({ hasDetail, summary }) => hasDetail && summary.detail !== "outline");
  const isListedAsTabled = ({ storage: { key, record_md5 } }: FlightEntry): boolean =>
    record_md5 !== undefined && record_md5 === listedMd5s.get(key);
  const unsure = whole.filter((entry) => !isListedAsTabled(entry));
  const sha256s = new Map<string, string>();
  await reader.readEach(unsure.map(({ storage }) => storage.key), (key, outcome) => {
    if ("bytes" in outcome && outcome.bytes) sha256s.set(key, sha256Hex(outcome.bytes));
  });
  return whole.filter((entry) =>
    isListedAsTabled(entry) || entry.storage.record_sha256 === sha256s.get(entry.storage.key)
  );
}

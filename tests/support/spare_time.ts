/**
 * The test files that a whole run gives only the CPU time that the other tests leave idle, as those wait for servers.
 *
 * A file belongs here only if it merely computes, or runs on virtual time. It must start no process, open no port
 * and wait for nothing with a timeout, so that being slow cannot fail it.
 */
export const IN_SPARE_TIME = [
  "tests/lib/archiver/compaction/custody_test.ts",
  "tests/lib/archiver/compaction/late_test.ts",
  "tests/lib/archiver/enrich_test.ts",
  "tests/lib/archiver/turnaround_test.ts",
  "tests/lib/history/scan_test.ts",
  "tests/lib/tables/damage_test.ts",
  "tests/lib/tables/round_trip_test.ts",
  "tests/lib/tracking/time_test.ts",
  "tests/system/arrival_order_test.ts",
  "tests/system/crashes_test.ts",
  "tests/system/simulation_test.ts",
];

export const LOWEST_PRIORITY = "19";

/** Linux may share the CPU equally between sessions, whatever the priority of their processes: see "autogroup" in sched(7). */
export function lowerSessionOf(pid: number): void {
  const path = `/proc/${pid}/autogroup`;
  try {
    const isOwnSession = Deno.readTextFileSync(path) !== Deno.readTextFileSync("/proc/self/autogroup");
    if (isOwnSession) Deno.writeTextFileSync(path, LOWEST_PRIORITY);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return;
    console.error(`the tests that run in spare time may slow the others: ${error}`);
  }
}

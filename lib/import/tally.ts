import { grouped } from "../runtime/text.ts";
import { type Outcome } from "../archiver/archiver.ts";

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "12 bad_crc, 3 noise", the most common first. */
export function describeReasons(counts: Record<string, number>): string {
  return Object.entries(counts).sort((a, b) => b[1] - a[1])
    .map(([reason, count]) => `${grouped(count)} ${reason}`).join(", ");
}

/** "3 flights archived, 1 already in the archive". `joinedNote` follows the count of those that were joined. */
export function describeFlights(flights: Record<Outcome, number>, joinedNote = ""): string {
  const others = Object.entries({
    [`joined to archived ones${joinedNote}`]: flights.stitched,
    "already in the archive": flights.unchanged,
    "skipped as EXTERNAL only": flights.skipped,
  }).filter(([, count]) => count > 0).map(([what, count]) => `, ${grouped(count)} ${what}`);
  return `${counted(flights.new + flights.unmerged, "flight")} archived${others.join("")}`;
}

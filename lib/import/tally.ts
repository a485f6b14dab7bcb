import { grouped } from "../runtime/text.ts";

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "12 bad_crc, 3 noise", the most common first. */
export function describeReasons(counts: Record<string, number>): string {
  return Object.entries(counts).sort((a, b) => b[1] - a[1])
    .map(([reason, count]) => `${grouped(count)} ${reason}`).join(", ");
}

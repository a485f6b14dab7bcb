import { statfs } from "node:fs/promises";
import process from "node:process";
import type { StatusHistory } from "../protocol/console.ts";
import { uplinkOf } from "../protocol/health.ts";
import type { Status } from "../protocol/status.ts";
import { MS_PER_DAY } from "../protocol/time.ts";

export const SAMPLE_INTERVAL_MS = 2_000;
/** Rates span this long, which evens out batches and commits. */
const RATE_WINDOW_MS = 10_000;
/** Flights end a few to the minute, so their rates need longer. */
const FLIGHT_RATE_WINDOW_MS = 300_000;
const POINT_INTERVAL_SECONDS = 10;
const MAX_POINTS = 3_600 / POINT_INTERVAL_SECONDS;
const DISK_MARK_INTERVAL_MS = 60_000;
/** Over a shorter time, an upgrade or an import would pass for a trend. */
const STEADY_AFTER_MS = 3_600_000;
/** Free space falls steadily when each third of the time has at least this share of the fall. A quiet night still does. */
const STEADY_SHARE = 0.05;

interface Sample {
  atMs: number;
  cpuUs: number;
  counters: Record<string, number>;
}

interface Point {
  atSeconds: number;
  values: Map<string, number | null>;
}

function round(value: number): number {
  return Math.round(value * 1000) / 1000;
}

function brokerLevel({ health }: Status): number | null {
  const uplink = uplinkOf(health);
  return uplink && uplink.state !== "unknown" ? Number(uplink.state !== "failing") : null;
}

function runningProcessors({ health: { processors } }: Status): number | null {
  if (!processors || processors.some(({ state }) => state === "unknown")) return null;
  return processors.filter(({ state }) => state === "running").length;
}

/** Rates, load, disk and the last hour, from samples of a role's status. All of it stays in memory. */
export class Vitals {
  #samples: Sample[] = [];
  readonly #points: Point[] = [];
  /** Free space, once a minute for a day. */
  readonly #diskMarks: { atMs: number; freeBytes: number }[] = [];
  #rates: Record<string, number> = {};
  #cpuPercent = 0;
  #disk: Status["disk"] = null;

  fill(status: Status): void {
    status.rates = { ...this.#rates };
    status.process = { cpu_percent: this.#cpuPercent, memory_bytes: Deno.memoryUsage().rss };
    status.disk = this.#disk;
  }

  /** `atMs` is on a clock that never jumps. */
  sample(status: Status, atMs: number = performance.now()): void {
    const { user, system } = process.cpuUsage();
    const latest: Sample = { atMs, cpuUs: user + system, counters: { ...status.counters } };
    const previous = this.#samples.at(-1) ?? latest;
    const perSecond = (windowMs: number, totalOf: (sample: Sample) => number): number => {
      const first = this.#samples.find((old) => atMs - old.atMs <= windowMs) ?? previous;
      return Math.max(0, totalOf(latest) - totalOf(first)) / ((atMs - first.atMs) / 1000 || Infinity);
    };
    this.#cpuPercent = round(perSecond(RATE_WINDOW_MS, (sample) => sample.cpuUs) / 10_000);
    this.#rates = {};
    for (const name of Object.keys(latest.counters)) {
      const windowMs = name.startsWith("flights_") ? FLIGHT_RATE_WINDOW_MS : RATE_WINDOW_MS;
      this.#rates[name] = round(perSecond(windowMs, (sample) => sample.counters[name] ?? 0));
    }
    this.#samples = [...this.#samples.filter((old) => atMs - old.atMs < FLIGHT_RATE_WINDOW_MS), latest];
    if (previous !== latest) this.#remember(status);
  }

  async measureDisk(folder: string): Promise<void> {
    const { bavail, blocks, bsize } = await statfs(folder);
    this.noteDisk(bavail * bsize, blocks * bsize, performance.now());
  }

  /** Days left follow from how fast free space has fallen over the last day, whoever took it. */
  noteDisk(freeBytes: number, totalBytes: number, atMs: number): void {
    const marks = this.#diskMarks;
    if (atMs - (marks.at(-1)?.atMs ?? -Infinity) >= DISK_MARK_INTERVAL_MS) marks.push({ atMs, freeBytes });
    while (atMs - marks[0].atMs > MS_PER_DAY) marks.shift();
    const spanMs = atMs - marks[0].atMs;
    const usedBytes = marks[0].freeBytes - freeBytes;
    const known = spanMs >= DISK_MARK_INTERVAL_MS && usedBytes > 0;
    const daysLeft = known ? round(freeBytes / usedBytes * spanMs / MS_PER_DAY) : null;
    // The free space at the start of each third of the time, and now.
    const levels = [
      ...[0, 1, 2].map((third) => marks[Math.floor(third * marks.length / 3)].freeBytes),
      freeBytes,
    ];
    const isSteady = spanMs >= STEADY_AFTER_MS &&
      levels.slice(1).every((level, at) => levels[at] - level >= STEADY_SHARE * usedBytes);
    this.#disk = {
      free_bytes: freeBytes,
      total_bytes: totalBytes,
      days_left: daysLeft,
      steady_days_left: isSteady ? daysLeft : null,
    };
  }

  history(): StatusHistory {
    const names = new Set(this.#points.flatMap((point) => [...point.values.keys()]));
    const column = (name: string): (number | null)[] =>
      this.#points.map((point) => point.values.get(name) ?? null);
    return {
      interval_seconds: POINT_INTERVAL_SECONDS,
      times: this.#points.map((point) => point.atSeconds),
      series: Object.fromEntries([...names].map((name) => [name, column(name)])),
    };
  }

  #remember(status: Status): void {
    const atSeconds = Math.floor(Date.parse(status.now) / 1000);
    const sinceSeconds = atSeconds - (this.#points.at(-1)?.atSeconds ?? -Infinity);
    // A clock that was set back would leave the times out of order.
    if (sinceSeconds < 0) this.#points.length = 0;
    else if (sinceSeconds < POINT_INTERVAL_SECONDS) return;
    const values = new Map<string, number | null>([
      ["queue", status.queue.depth],
      ["backlog", status.backlog.depth],
      ["broker", brokerLevel(status)],
      ["processors", runningProcessors(status)],
      ["cpu", this.#cpuPercent],
      ["memory", status.process.memory_bytes],
    ]);
    for (const [name, rate] of Object.entries(this.#rates)) values.set(`rate.${name}`, rate);
    for (const [name, amount] of Object.entries(status.gauges)) values.set(`gauge.${name}`, amount);
    for (const spool of status.spools) values.set(`spool.${spool.name}`, spool.depth);
    this.#points.push({ atSeconds, values });
    if (this.#points.length > MAX_POINTS) this.#points.shift();
  }
}

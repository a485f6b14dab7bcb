import { cpus, release, totalmem } from "node:os";
import { type Figure, median, type Target } from "./measure.ts";

/** One figure over all the runs: `value` is their median. */
export interface Result extends Figure {
  runs: number[];
  met: boolean | null;
}

export function summarise(runs: readonly Figure[][]): Result[] {
  return runs[0].map((first, row) => {
    const values = runs.map((figures) => figures[row].value);
    const value = median(values);
    const { target } = first;
    const met = !target ? null : "atLeast" in target ? value >= target.atLeast : value <= target.atMost;
    return { ...first, value, runs: values, met };
  });
}

function show(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

function showTarget(target: Target): string {
  return "atLeast" in target ? `at least ${show(target.atLeast)}` : `at most ${show(target.atMost)}`;
}

/** A Markdown table, aligned so that it also reads well in a terminal. */
export function formatTable(results: readonly Result[], judged: boolean): string {
  const rows = [
    ["Figure", "Median", "Range", "Target"],
    ...results.map(({ name, value, unit, runs, target, met }) => [
      name,
      `${show(value)} ${unit}`.trim(),
      runs.length > 1 ? `${show(Math.min(...runs))} to ${show(Math.max(...runs))}` : "",
      !target ? "" : showTarget(target) + (!judged ? "" : met ? ": met" : ": MISSED"),
    ]),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  rows.splice(1, 0, widths.map((width) => "-".repeat(width)));
  return rows.map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |\n`).join("");
}

export function describeMachine(): string {
  const memoryGib = Math.round(totalmem() / 2 ** 30);
  return `${navigator.hardwareConcurrency} × ${cpus()[0]?.model} (${Deno.build.arch}), ${memoryGib} GiB, ` +
    `Linux ${release()}, Deno ${Deno.version.deno}; load average ${
      Deno.loadavg()[0].toFixed(2)
    } at the start`;
}

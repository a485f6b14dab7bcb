import type { Servers } from "./rig/servers.ts";

export type Target = { atLeast: number } | { atMost: number };

export interface Figure {
  name: string;
  value: number;
  unit: string;
  target?: Target;
}

export interface Bench {
  /** Small sizes, which show that a measure works. Their figures mean little. */
  quick: boolean;
  servers: Servers;
  /** What is put here is disposed of after the measure's last run. */
  cleanup: AsyncDisposableStack;
}

export interface Measure {
  summary: string;
  /** It runs only when it is named. */
  extra?: boolean;
  /** Makes the input once, and returns one run. A run throws when the work was not really done. */
  prepare(bench: Bench): Promise<() => Promise<Figure[]>> | (() => Promise<Figure[]>);
}

export function figure(name: string, value: number, unit: string, target?: Target): Figure {
  if (!Number.isFinite(value)) throw new Error(`"${name}" came out as ${value}`);
  return { name, value, unit, target };
}

/** The value that `share` of the values do not exceed. */
export function percentile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil(values.length * share) - 1)];
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[sorted.length - 1 >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

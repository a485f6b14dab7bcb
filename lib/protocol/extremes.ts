/** Figures over a list: its extremes, its sum and its median. */

/** The lowest and highest of the values that some items have, or null when none has one. */
export function extremesOf<Item>(
  items: readonly Item[],
  valueOf: (item: Item) => number | null | undefined,
): { lowest: number; highest: number } | null {
  let [lowest, highest] = [Infinity, -Infinity];
  for (const item of items) {
    const value = valueOf(item);
    if (typeof value !== "number") continue;
    lowest = Math.min(lowest, value);
    highest = Math.max(highest, value);
  }
  return lowest <= highest ? { lowest, highest } : null;
}

/** The sum of the items' values, or of the items themselves when they are numbers. */
export function sumOf(values: Iterable<number>): number;
export function sumOf<Item>(items: Iterable<Item>, valueOf: (item: Item) => number): number;
export function sumOf<Item>(items: Iterable<Item>, valueOf: (item: Item) => number = Number): number {
  let sum = 0;
  for (const item of items) sum += valueOf(item);
  return sum;
}

/** The middle value. Where the number of values is even, the result is the mean of the two in the middle. */
export function medianOf(values: readonly number[]): number {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

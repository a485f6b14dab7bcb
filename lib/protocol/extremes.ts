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

/** Of an even number of values, the mean of the two in the middle. */
export function medianOf(values: readonly number[]): number {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

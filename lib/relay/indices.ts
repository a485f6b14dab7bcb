/**
 * An index is `<series>-<number>`. Each store's database draws a random series when it is created and never
 * uses a number twice, so an index is unique across stores and across reinstalls.
 */
const INDEX_RANGE = /^([0-9a-f]{12})-([1-9]\d{0,15})(?:\.\.([1-9]\d{0,15}))?$/;

/** Consecutive indices of one series. An index in any other form is a series of its own, with number 0. */
export interface IndexRange {
  series: string;
  first: number;
  last: number;
}

export function randomId(): string {
  return crypto.randomUUID().slice(-12);
}

export function formatIndex(series: string, number: number): string {
  return number === 0 ? series : `${series}-${number}`;
}

/** Reads `<index>` or `<index>..<last number>`. */
export function parseRange(text: string): IndexRange {
  const match = INDEX_RANGE.exec(text);
  const [first, last] = [Number(match?.[2]), Number(match?.[3] ?? match?.[2])];
  const valid = match && first <= last && last < Number.MAX_SAFE_INTEGER;
  return valid ? { series: match[1], first, last } : { series: text, first: 0, last: 0 };
}

export function formatRange({ series, first, last }: IndexRange): string {
  return formatIndex(series, first) + (last > first ? `..${last}` : "");
}

export function parseIndex(text: string): { series: string; number: number } {
  const { series, first } = parseRange(text);
  return text.includes("..") ? { series: text, number: 0 } : { series, number: first };
}

/** The fewest ranges that cover the indices. */
export function rangesOf(indices: readonly string[]): IndexRange[] {
  const sorted = indices.map(parseIndex)
    .sort((a, b) => a.series === b.series ? a.number - b.number : a.series < b.series ? -1 : 1);
  const ranges: IndexRange[] = [];
  for (const { series, number } of sorted) {
    const open = ranges.at(-1);
    if (open?.series === series && number <= open.last + 1) open.last = number;
    else ranges.push({ series, first: number, last: number });
  }
  return ranges;
}

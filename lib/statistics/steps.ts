/** How a long period is cut up for a chart. */
const [MINUTE_SECONDS, HOUR_SECONDS, DAY_SECONDS] = [60, 3_600, 86_400];
const STEPS_SECONDS = [
  ...[1, 5, 15].map((minutes) => minutes * MINUTE_SECONDS),
  ...[1, 3, 6].map((hours) => hours * HOUR_SECONDS),
  ...[1, 7].map((days) => days * DAY_SECONDS),
];
const MAX_STEPS = 800;

/** The shortest step of at least `leastSeconds` that a chart has room for. Each step is a multiple of those before. */
export function stepSecondsFor(spanSeconds: number, leastSeconds: number): number {
  const longest = STEPS_SECONDS.at(-1)!;
  return STEPS_SECONDS.find((step) => step >= leastSeconds && spanSeconds / step <= MAX_STEPS) ??
    longest * Math.ceil(spanSeconds / longest / MAX_STEPS);
}

/** The starts of the steps in which the two times lie, and of all between. */
export function stepTimes(firstSeconds: number, lastSeconds: number, stepSeconds: number): number[] {
  const [first, last] = [firstSeconds, lastSeconds].map((seconds) => Math.floor(seconds / stepSeconds));
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, step) => (first + step) * stepSeconds);
}

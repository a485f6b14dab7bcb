/** How a long period is cut up for a chart. */
const [MINUTE, HOUR, DAY] = [60, 3_600, 86_400];
const STEPS_SECONDS = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY];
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

/** The smallest step of 1, 2 or 5 times a power of ten that reaches `greatest` within `maxSteps` steps. */
function roundStep(greatest: number, maxSteps: number): number {
  const least = Math.max(1, greatest / maxSteps);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** Round whole numbers from the first step up to one that is at least `greatest`. */
export function roundTicks(greatest: number, maxSteps: number): number[] {
  const step = roundStep(greatest, maxSteps);
  return Array.from({ length: Math.max(1, Math.ceil(greatest / step)) }, (_, at) => (at + 1) * step);
}

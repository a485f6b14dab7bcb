import { log } from "../runtime/log.ts";

const NOTICEABLE_STEP_MS = 5_000;

export function describeLeap(leapUs: number): string {
  const seconds = Math.abs(leapUs) / 1e6;
  const [size, unit] = ([[86_400, "days"], [3_600, "hours"], [60, "min"]] as const)
    .find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${leapUs < 0 ? "back" : "forward"} by ${Math.round(seconds / size)} ${unit}`;
}

/** Notices when the system clock is set, as it is on a Pi soon after boot. */
export class SystemClockWatch {
  steps = 0;
  #offsetMs = Date.now() - performance.now();

  /** How far the clock has stepped since the last call; usually 0. */
  stepUs(): number {
    const offsetMs = Date.now() - performance.now();
    const stepMs = offsetMs - this.#offsetMs;
    this.#offsetMs = offsetMs;
    if (Math.abs(stepMs) < NOTICEABLE_STEP_MS) return 0;
    this.steps++;
    const stepUs = Math.round(stepMs * 1000);
    log.warn(
      `the system clock stepped ${describeLeap(stepUs)}; frames keep the time at which they were received`,
    );
    return stepUs;
  }
}

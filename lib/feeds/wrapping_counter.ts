import { US_PER_SECOND } from "../protocol/time.ts";
import { TICKS_PER_US } from "./parser.ts";

/** A reading that is this little behind the one before is a late frame, not a new turn. */
const LATE_US = 5 * US_PER_SECOND;

/** Makes a 12 MHz counter of one that starts again from zero, as a time of day does. */
export class WrappingCounter {
  #latestUs = 0;
  #turns = 0;

  ticksOf(readingUs: number, periodUs: number): number {
    const stepUs = readingUs - this.#latestUs;
    if (stepUs < -LATE_US) this.#turns++;
    else if (stepUs > periodUs - LATE_US) this.#turns--;
    this.#latestUs = readingUs;
    // Two spare turns keep the result above zero, which means that there is no counter.
    return ((this.#turns + 2) * periodUs + readingUs) * TICKS_PER_US;
  }
}

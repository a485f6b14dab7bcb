import { US_PER_SECOND } from "../protocol/time.ts";
import { TICKS_PER_US } from "./parser.ts";

/** A reading that is this little behind the one before is a late frame, not a new turn. */
const LATE_US = 5 * US_PER_SECOND;

/** Turns a counter that wraps round to zero, as a time of day does, into a 12 MHz counter that keeps rising. */
export class WrappingCounter {
  #latestUs = 0;
  #turns = 0;

  ticksOf(readingUs: number, periodUs: number): number {
    const stepUs = readingUs - this.#latestUs;
    if (stepUs < -LATE_US) this.#turns++;
    else if (stepUs > periodUs - LATE_US) this.#turns--;
    this.#latestUs = readingUs;
    // Two spare turns keep the result above zero, since zero would mean that there is no counter.
    return ((this.#turns + 2) * periodUs + readingUs) * TICKS_PER_US;
  }
}

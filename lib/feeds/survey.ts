import { ABSENT, type FrameClock } from "./parser.ts";

const DAY_US = 86_400e6;

/** A clock for a trial run over the start of some input, which notes what times it gives. */
export class Survey implements FrameClock {
  firstStampUs = ABSENT;
  /** Stamps that come over a day after the one before. */
  leaps = 0;
  #firstTicks = ABSENT;
  #counted = 0;
  #counterMoves = false;
  #latestStampUs = NaN;

  /** Some programs fill the counter with one constant. */
  get hasCounter(): boolean {
    return this.#counterMoves || this.#counted === 1;
  }

  timeUs(stampUs: number, ticks: number): number {
    if (this.firstStampUs === ABSENT) this.firstStampUs = stampUs;
    if (stampUs !== ABSENT) {
      if (stampUs - this.#latestStampUs > DAY_US) this.leaps++;
      this.#latestStampUs = stampUs;
    }
    if (ticks !== ABSENT) {
      if (this.#counted++ === 0) this.#firstTicks = ticks;
      else if (ticks !== this.#firstTicks) this.#counterMoves = true;
    }
    return 0;
  }
}

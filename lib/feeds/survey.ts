import { ABSENT, type FrameClock } from "./parser.ts";

/** A clock for a trial run over the start of some input, which notes what times it gives. */
export class Survey implements FrameClock {
  firstStampUs = ABSENT;
  #firstTicks = ABSENT;
  #counted = 0;
  #counterMoves = false;

  /** Some programs fill the counter with one constant. */
  get hasCounter(): boolean {
    return this.#counterMoves || this.#counted === 1;
  }

  timeUs(stampUs: number, ticks: number): number {
    if (this.firstStampUs === ABSENT) this.firstStampUs = stampUs;
    if (ticks !== ABSENT) {
      if (this.#counted++ === 0) this.#firstTicks = ticks;
      else if (ticks !== this.#firstTicks) this.#counterMoves = true;
    }
    return 0;
  }
}

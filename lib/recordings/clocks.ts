import { ABSENT, type FrameClock, TICKS_PER_US } from "../feeds/parser.ts";
import { US_PER_SECOND } from "../protocol/time.ts";

const UNTIMED_GAP_US = 100_000;
/** A counter that is this close to where it should be is the same counter. */
const LATE_US = 5 * US_PER_SECOND;
const EARLY_US = 60 * US_PER_SECOND;
/** A longer jump forward is taken for another counter, not for an empty sky. */
const LONGEST_SILENCE_US = 12 * 3_600 * US_PER_SECOND;
const MAX_COUNTERS = 16;

/** The recording's own times, moved by `shiftUs`. A frame without one takes the one before. */
export class StampClock implements FrameClock {
  declare private readonly shiftUs: number;
  /** Starting as a fraction has V8 keep the number in place, where it would otherwise allocate one for each frame. */
  #stampUs = 0.5;

  constructor(stampUs: number, shiftUs: number) {
    this.shiftUs = shiftUs;
    this.#stampUs = stampUs;
  }

  timeUs(stampUs: number): number {
    if (stampUs !== ABSENT) this.#stampUs = stampUs;
    return this.#stampUs + this.shiftUs;
  }
}

/** For a recording with no times at all. */
export class EvenClock implements FrameClock {
  #frames = 0;

  constructor(private readonly startUs: number, private readonly gapUs: number = UNTIMED_GAP_US) {}

  timeUs(): number {
    return this.startUs + Math.round(this.gapUs * this.#frames++);
  }
}

/**
 * Time from the 12 MHz counter. The counter restarts with its decoder, and a merged feed has one for each
 * receiver: each new one is joined to the time reached so far. Time never runs backwards.
 */
export class CounterClock implements FrameClock {
  declare private readonly startUs: number;
  #elapsedUs = 0;
  /** For each counter, its reading at the start of the recording. The latest one used is first. */
  readonly #zerosUs: number[] = [];

  constructor(startUs: number) {
    this.startUs = startUs;
  }

  timeUs(_stampUs: number, ticks: number): number {
    if (ticks !== ABSENT) {
      const readingUs = ticks / TICKS_PER_US;
      if (this.#zerosUs.length === 0 || !this.#fits(readingUs, this.#zerosUs[0])) this.#choose(readingUs);
      this.#elapsedUs = Math.max(this.#elapsedUs, Math.round(readingUs - this.#zerosUs[0]));
    }
    return this.startUs + this.#elapsedUs;
  }

  #fits(readingUs: number, zeroUs: number, earlyUs: number = EARLY_US): boolean {
    const stepUs = readingUs - zeroUs - this.#elapsedUs;
    return stepUs >= -LATE_US && stepUs <= earlyUs;
  }

  #choose(readingUs: number): void {
    const zerosUs = this.#zerosUs;
    const known = zerosUs.findIndex((zeroUs) => this.#fits(readingUs, zeroUs));
    if (known >= 0) zerosUs.unshift(...zerosUs.splice(known, 1));
    else if (zerosUs.length === 0 || !this.#fits(readingUs, zerosUs[0], LONGEST_SILENCE_US)) {
      if (zerosUs.unshift(readingUs - this.#elapsedUs) > MAX_COUNTERS) zerosUs.pop();
    }
  }
}

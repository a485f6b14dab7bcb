/** A Radarcape can put GPS time in the counter's place: 18 bits of seconds of the UTC day, and 30 of nanoseconds. */
import { ABSENT, type FrameClock } from "../feeds/parser.ts";
import { WrappingCounter } from "../feeds/wrapping_counter.ts";
import { type Frame, MODE_S_LONG_BYTES } from "../protocol/frame.ts";
import { US_PER_SECOND } from "../protocol/time.ts";

const DAY_US = 86_400 * US_PER_SECOND;
const ADSB_FORMAT = 17;
/** An aircraft sends each type of squitter at most every 0.4 s. A 12 MHz counter, read as GPS time, makes that 5 ms. */
const SHORTEST_REPEAT_US = 300_000;
/** A shorter gap is one frame heard twice, and a longer one is a silence. Neither tells anything. */
const ECHO_US = 1_000, SILENCE_US = 10 * US_PER_SECOND;
const FEWEST_REPEATS = 8;
/**
 * One reading in 15 of a counter is impossible as a time of day, in stretches about as long as a slot. The chance that a
 * counter is seen in this many slots, and never in such a stretch, is under one in 1,000.
 */
const SLOT_TICKS = 2 ** 26, FEWEST_SLOTS = 100;
const MAX_FRAMES_WATCHED = 10_000;
/** How far the clock of the machine that saved a file may be behind GPS time. */
const SLOW_CLOCK_US = 600 * US_PER_SECOND;

/** `ABSENT` for a stamp that is no time of day. The second after the day's last is a leap second. */
function timeOfDayUs(stamp: number): number {
  const seconds = Math.floor(stamp / 2 ** 30), nanoseconds = stamp % 2 ** 30;
  if (stamp === ABSENT || seconds > 86_400 || nanoseconds >= 1e9) return ABSENT;
  return seconds * US_PER_SECOND + Math.round(nanoseconds / 1_000);
}

/** Tells GPS stamps from a counter by the frames that it is shown, and gives them to `clock` as a counter. */
export class RadarcapeClock implements FrameClock {
  firstTimeOfDayUs = ABSENT;
  readonly #counter = new WrappingCounter();
  #timeOfDayUs = ABSENT;
  /** When each aircraft last sent each type of squitter. */
  readonly #sentUs = new Map<number, number>();
  readonly #slots = new Set<number>();
  readonly #seen = { frames: 0, impossibleStamps: 0, repeats: 0, hastyRepeats: 0 };

  /** `isKnownGps` says whether the stamps are GPS time. Without it, the frames decide. */
  constructor(private readonly clock: FrameClock, readonly isKnownGps?: boolean) {}

  get isGps(): boolean {
    const { frames, impossibleStamps, repeats, hastyRepeats } = this.#seen;
    const isShown = repeats >= FEWEST_REPEATS
      ? impossibleStamps <= frames / 100
      : impossibleStamps === 0 && this.#slots.size >= FEWEST_SLOTS;
    return this.isKnownGps ?? (isShown && hastyRepeats <= repeats / 4);
  }

  timeUs(stampUs: number, ticks: number): number {
    const timeUs = this.#timeOfDayUs = timeOfDayUs(ticks);
    if (this.firstTimeOfDayUs === ABSENT) this.firstTimeOfDayUs = timeUs;
    if (ticks !== ABSENT && this.#seen.frames < MAX_FRAMES_WATCHED) {
      this.#seen.frames++;
      this.#slots.add(Math.floor(ticks / SLOT_TICKS));
      if (timeUs === ABSENT) this.#seen.impossibleStamps++;
    }
    if (this.isGps) ticks = timeUs === ABSENT ? ABSENT : this.#counter.ticksOf(timeUs, DAY_US);
    return this.clock.timeUs(stampUs, ticks);
  }

  /** Takes the frame that was timed last. */
  watch({ bytes, start, length }: Frame): void {
    if (this.#timeOfDayUs === ABSENT || this.#seen.frames >= MAX_FRAMES_WATCHED) return;
    if (length !== MODE_S_LONG_BYTES || bytes[start] >> 3 !== ADSB_FORMAT) return;
    const addressAndType = bytes[start + 1] << 21 | bytes[start + 2] << 13 | bytes[start + 3] << 5 |
      bytes[start + 4] >> 3;
    const gapUs = this.#timeOfDayUs - (this.#sentUs.get(addressAndType) ?? NaN);
    this.#sentUs.set(addressAndType, this.#timeOfDayUs);
    if (gapUs > ECHO_US && gapUs < SILENCE_US) {
      this.#seen[gapUs < SHORTEST_REPEAT_US ? "hastyRepeats" : "repeats"]++;
    }
  }

  /** The last time, up to about `latestUs`, that has the first frame's time of day. */
  startBeforeUs(latestUs: number): number {
    const days = Math.floor((latestUs + SLOW_CLOCK_US - this.firstTimeOfDayUs) / DAY_US);
    return Math.max(0, days) * DAY_US + this.firstTimeOfDayUs;
  }
}

/**
 * How much time has passed on each stream of frames. A flight's silence is measured on the streams that heard it, so
 * a backlog or a wrong clock in another stream neither closes the flight nor holds it open, whatever that stream's
 * station is called.
 */
import { type BatchHeader, lineageOf, UNNUMBERED_STREAM } from "../protocol/batch.ts";
import { setBounded } from "../protocol/bounded_map.ts";

/** Frames further apart than this, that arrive together, were timed by different clocks. */
const SAME_CLOCK_US = 60e6;
const MAX_CLOCKS = 10_000;

export interface SavedClock {
  nowUs: number;
  offsets: [clock: string, offsetUs: number][];
}

/** The time of one stream. It only ever runs forwards. */
export class StationClock {
  /** The time of the stream's latest frame. */
  nowUs = 0;
  /** How long the processor has waited, with no backlog, since the stream's last batch. */
  waitedUs = 0;
  /** The clock that carries on from this one, if any, and the offset that turns its times into this clock's. */
  offsetsUs: Map<string, number> = new Map();
  /** Its stream has shown no sign of life since the processor started. */
  mayHaveEnded = false;

  advance({ lastUs }: BatchHeader): void {
    this.waitedUs = 0;
    if (lastUs <= this.nowUs) return;
    this.nowUs = lastUs;
    this.mayHaveEnded = false;
    // The stream goes on, so another that seemed to follow it runs beside it.
    if (this.offsetsUs.size > 0) this.offsetsUs.clear();
  }

  silentForUs(heardAtUs: number): number {
    return this.nowUs + this.waitedUs - heardAtUs;
  }
}

/** Names a stream's clock. A station's name has no line break. */
export function clockName(receiver: string, stream: string): string {
  return `${receiver}\n${stream}`;
}

/** The spans that the tracker goes by. */
export interface Patience {
  /** The silence that ends a flight. */
  ttlUs: number;
  /** After this much silence, no flight of the stream is open any more. */
  longestUs: number;
}

export class StationClocks {
  readonly #clocks = new Map<string, StationClock>();

  /** The clock of that name, which is made if there is none. */
  of(name: string): StationClock {
    let clock = this.#clocks.get(name);
    if (!clock) setBounded(this.#clocks, name, clock = new StationClock(), MAX_CLOCKS);
    return clock;
  }

  /** Advances the clock of the batch's stream, and returns that clock's name. */
  advance(batch: BatchHeader, patience: Patience): string {
    const { receiver, stream } = batch.origin;
    const name = stream === UNNUMBERED_STREAM ? this.#nameByTime(batch) : clockName(receiver, stream);
    if (!this.#clocks.has(name)) {
      this.#forgetSilent(patience.longestUs);
      this.#carryOn(name, batch, patience.ttlUs);
    }
    this.of(name).advance(batch);
    return name;
  }

  /** A clock that is no longer known has been silent for ever. */
  silentForUs(name: string, heardAtUs: number): number {
    const clock = this.#clocks.get(name);
    if (!clock) return Infinity;
    let silentUs = clock.silentForUs(heardAtUs);
    for (const [next, offsetUs] of clock.offsetsUs) {
      silentUs = Math.max(silentUs, this.silentForUs(next, heardAtUs - offsetUs));
    }
    return silentUs;
  }

  wait(elapsedUs: number): void {
    for (const clock of this.#clocks.values()) clock.waitedUs += elapsedUs;
  }

  /** Every stream may have ended, as at a restart or at the end of a recording. */
  expectNewStreams(): void {
    for (const clock of this.#clocks.values()) clock.mayHaveEnded = true;
  }

  /** Waiting is not saved: after a restart, a flight gets its whole time to be heard again. */
  save(): [string, SavedClock][] {
    return [...this.#clocks].map((
      [name, { nowUs, offsetsUs }],
    ) => [name, { nowUs, offsets: [...offsetsUs] }]);
  }

  restore(saved: [string, SavedClock][]): void {
    for (const [name, { nowUs, offsets }] of saved) {
      Object.assign(this.of(name), { nowUs, offsetsUs: new Map(offsets) });
    }
  }

  /** The Python receivers' frames do not say which receiver sent them, so each goes to the clock nearest its time. */
  #nameByTime({ origin: { receiver }, lastUs }: BatchHeader): string {
    const prefix = clockName(receiver, "from ");
    let nearest = prefix + lastUs;
    let nearestUs = SAME_CLOCK_US;
    for (const [name, { nowUs }] of this.#clocks) {
      if (Math.abs(lastUs - nowUs) > nearestUs || !name.startsWith(prefix)) continue;
      nearest = name;
      nearestUs = Math.abs(lastUs - nowUs);
    }
    return nearest;
  }

  /**
   * A receiver begins a new stream when it restarts, and when its clock steps back. The new stream's time then counts
   * as silence on the old one, unless the old one turns out to go on.
   */
  #carryOn(name: string, { origin: { receiver, stream }, baseUs, lastUs }: BatchHeader, ttlUs: number): void {
    const lineage = clockName(receiver, lineageOf(stream));
    for (const [earlierName, earlier] of this.#clocks) {
      if (!earlierName.startsWith(clockName(receiver, "")) || earlier.offsetsUs.size > 0) continue;
      const leapUs = baseUs - earlier.nowUs;
      const isStepBack = leapUs < -SAME_CLOCK_US;
      const follows = isStepBack ? earlierName.startsWith(lineage) : leapUs <= ttlUs;
      if (follows || earlier.mayHaveEnded) {
        earlier.offsetsUs.set(name, isStepBack ? earlier.nowUs - lastUs : 0);
      }
    }
  }

  #forgetSilent(longestUs: number): void {
    const silent = [...this.#clocks].filter(([name, { nowUs }]) => this.silentForUs(name, nowUs) > longestUs);
    for (const [name] of silent) this.#clocks.delete(name);
  }
}

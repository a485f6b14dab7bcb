import type { BatchHeader } from "../protocol/batch.ts";
import { setBounded } from "../protocol/bounded_map.ts";

/** A stream that starts further back than this comes from a clock that has stepped back. */
const STEP_BACK_US = 60e6;
const MAX_STREAMS_PER_STATION = 32;
const MAX_STATIONS = 10_000;

export interface SavedClock {
  nowUs: number;
  offsets: [stream: string, offsetUs: number][];
}

/** How much time has passed at one station. It only ever runs forwards, whatever the station's clock does. */
export class StationClock {
  /** As far as its frames show. */
  nowUs = 0;
  /** Spent caught up since its last batch. */
  waitedUs = 0;
  /** What each stream's times need added to be on this clock, oldest stream first. */
  offsetsUs: Map<string, number> = new Map();

  advance({ origin: { stream }, lastUs }: BatchHeader): void {
    let offsetUs = this.offsetsUs.get(stream);
    if (offsetUs === undefined) {
      offsetUs = [...this.offsetsUs.values()].at(-1) ?? 0;
      if (lastUs + offsetUs < this.nowUs - STEP_BACK_US) offsetUs = this.nowUs - lastUs;
      setBounded(this.offsetsUs, stream, offsetUs, MAX_STREAMS_PER_STATION);
    }
    if (lastUs + offsetUs > this.nowUs) this.nowUs = lastUs + offsetUs;
    this.waitedUs = 0;
  }

  silentForUs(heardAtUs: number): number {
    return this.nowUs + this.waitedUs - heardAtUs;
  }
}

/** A clock for each receiver, so that a backlog or a wrong clock at one says nothing about the others. */
export class StationClocks {
  readonly #clocks = new Map<string, StationClock>();

  of(receiver: string): StationClock {
    let clock = this.#clocks.get(receiver);
    if (!clock) {
      setBounded(this.#clocks, receiver, clock = new StationClock(), MAX_STATIONS);
    }
    return clock;
  }

  /** A station that is no longer known has been silent for ever. */
  silentForUs(receiver: string, heardAtUs: number): number {
    return this.#clocks.get(receiver)?.silentForUs(heardAtUs) ?? Infinity;
  }

  wait(elapsedUs: number): void {
    for (const clock of this.#clocks.values()) clock.waitedUs += elapsedUs;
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
}

/**
 * Decides which of the values that one station hears of an aircraft can be believed. A value counts when the hearing
 * before it agrees, when it goes on at the rate of the two before it, or when it lies between the hearings before and
 * after it. So one damaged frame never counts.
 */
import { Quantity, QUANTITY_NAMES, type QuantityName } from "../protocol/series.ts";
import { wrapDeg } from "../protocol/sphere.ts";
import * as fromVote from "./vote.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { ONE_SIGHTING_US } = fromVote;

/** An older hearing is no evidence for a new one. */
const FORGOTTEN_US = 60e6;
/** For this long, a squitter's value outranks those of replies, which round it differently. */
const SQUITTER_OUTRANKS_US = 15e6;
/** Squitters and replies round altitudes alike, so replies can fill in sooner when squitters are seldom heard. */
const SQUITTER_OUTRANKS_ALTITUDE_US = 2e6;

/** Two hearings agree within the jitter. Beyond that, the quantity can change by so much in a second. */
const LIMITS: Partial<Record<QuantityName, [jitter: number, perSecond: number]>> = {
  altitude: [100, 250],
  gnss_altitude: [100, 250],
  gnss_minus_baro: [25, 25],
  indicated_airspeed: [2, 10],
  true_airspeed: [2, 10],
  mach: [0.005, 0.02],
  magnetic_heading: [1.5, 10],
  roll: [1, 15],
  track_rate: [0.13, 2],
  wind_speed: [6, 0],
  wind_direction: [15, 0],
  temperature: [3, 0],
};
/** Any other quantity is a setting or a category, and must repeat exactly. */
const JITTER = Float64Array.from(QUANTITY_NAMES, (name) => LIMITS[name]?.[0] ?? 0);
const PER_US = Float64Array.from(QUANTITY_NAMES, (name) => (LIMITS[name]?.[1] ?? 0) / 1e6);
const OUTRANKS_US = Float64Array.from(
  QUANTITY_NAMES,
  (name) => name === "altitude" ? SQUITTER_OUTRANKS_ALTITUDE_US : SQUITTER_OUTRANKS_US,
);
const ANGLES = 1 << Quantity.magnetic_heading | 1 << Quantity.wind_direction;

/**
 * The offsets of the numbers that are kept for each quantity. `RATE` is the change per microsecond between the last two
 * hearings, or NaN if no aircraft can change so fast. `TOLD_UNTIL_US` is the sink's last answer.
 */
const [HEARD, HEARD_US, RATE, SQUITTER_US, CONFIRMED, CONFIRMED_US, TOLD_UNTIL_US, FIELDS] = [
  0,
  1,
  2,
  3,
  4,
  5,
  6,
  7,
];

export interface ReadingSink {
  /** Returns the time up to which the sink need not hear of the same value again. */
  confirmed(quantity: number, value: number, timeUs: number): number;
}

/** By the index of each quantity that has been heard: its numbers, except `TOLD_UNTIL_US`. JSON turns NaN into null. */
export type SavedGauges = Record<number, (number | null)[]>;

function isSameSighting(sinceUs: number): boolean {
  return sinceUs < ONE_SIGHTING_US && sinceUs > -FORGOTTEN_US;
}

export class Gauges {
  declare private readonly sink?: ReadingSink;
  readonly #state = new Float64Array(QUANTITY_NAMES.length * FIELDS).fill(NaN);

  constructor(sink?: ReadingSink) {
    this.sink = sink;
  }

  /** `given` has a bit for each `Quantity` that is heard, and `values` has its value. The sink is not told of `withheld` ones. */
  hear(values: Float64Array, given: number, timeUs: number, isReply: boolean, withheld = 0): void {
    const state = this.#state;
    for (; given !== 0; given &= given - 1) {
      const quantity = 31 - Math.clz32(given & -given);
      const at = quantity * FIELDS;
      const sinceUs = timeUs - state[at + HEARD_US];
      if (isSameSighting(sinceUs)) continue;
      if (!isReply) state[at + SQUITTER_US] = timeUs;
      else if (Math.abs(timeUs - state[at + SQUITTER_US]) < OUTRANKS_US[quantity]) continue;

      const value = values[quantity];
      const jitter = JITTER[quantity];
      let step = sinceUs > 0 && sinceUs < FORGOTTEN_US ? value - state[at + HEARD] : NaN;
      if (ANGLES & 1 << quantity) step = wrapDeg(step);
      let isBelieved = Math.abs(step) <= jitter;
      if (!(Math.abs(step) <= jitter + PER_US[quantity] * sinceUs)) step = NaN;
      else if (!isBelieved && step * state[at + RATE] > 0) {
        this.#confirmLastHearing(quantity, withheld);
        isBelieved = Math.abs(step - state[at + RATE] * sinceUs) <= jitter;
      }
      state[at + HEARD] = value;
      state[at + HEARD_US] = timeUs;
      state[at + RATE] = step / sinceUs;
      if (isBelieved) this.#confirmLastHearing(quantity, withheld);
    }
  }

  /** Whether `hear` would pass over all of these quantities in a reply at that time. */
  ignoresReplies(given: number, timeUs: number): boolean {
    const state = this.#state;
    for (; given !== 0; given &= given - 1) {
      const quantity = 31 - Math.clz32(given & -given);
      const at = quantity * FIELDS;
      if (isSameSighting(timeUs - state[at + HEARD_US])) continue;
      if (!(Math.abs(timeUs - state[at + SQUITTER_US]) < OUTRANKS_US[quantity])) return false;
    }
    return true;
  }

  #confirmLastHearing(quantity: number, withheld: number): void {
    const state = this.#state;
    const at = quantity * FIELDS;
    const value = state[at + HEARD];
    const timeUs = state[at + HEARD_US];
    const isKnown = value === state[at + CONFIRMED] && timeUs <= state[at + TOLD_UNTIL_US];
    state[at + CONFIRMED] = value;
    state[at + CONFIRMED_US] = timeUs;
    if (!this.sink || isKnown || withheld & 1 << quantity) return;
    state[at + TOLD_UNTIL_US] = this.sink.confirmed(quantity, value, timeUs);
  }

  /** The time of the quantity's confirmed value, or NaN. */
  confirmedUs(quantity: number): number {
    return this.#state[quantity * FIELDS + CONFIRMED_US];
  }

  /** The confirmed value, if it is from within `withinUs` of that time. Otherwise NaN. */
  valueAt(quantity: number, timeUs: number, withinUs: number): number {
    const at = quantity * FIELDS;
    return Math.abs(timeUs - this.#state[at + CONFIRMED_US]) <= withinUs ? this.#state[at + CONFIRMED] : NaN;
  }

  save(): SavedGauges {
    const saved: SavedGauges = {};
    for (let at = 0; at < this.#state.length; at += FIELDS) {
      if (!Number.isNaN(this.#state[at + HEARD])) {
        saved[at / FIELDS] = Array.from(this.#state.subarray(at, at + TOLD_UNTIL_US));
      }
    }
    return saved;
  }

  restore(saved: SavedGauges): void {
    this.#state.fill(NaN);
    for (const [quantity, fields] of Object.entries(saved)) {
      this.#state.set(fields.map((value) => value ?? NaN), Number(quantity) * FIELDS);
    }
  }
}

/** Multilateration: a server places an aircraft by the times at which several stations heard its replies. */
import type { Coordinates } from "../protocol/frame.ts";
import { METRES_PER_NM, travel } from "../protocol/sphere.ts";
import { US_PER_SECOND } from "../protocol/time.ts";
import { airbornePosition, velocity } from "./encode.ts";
import type { Random } from "./random.ts";
import type { TrueFlight } from "./truth.ts";

/** A result is late by between these two times, and is up to `MLAT_ERROR_M` from where the aircraft then was. */
export const MLAT_DELAY_SECONDS = [1, 2.5] as const;
export const MLAT_ERROR_M = 300;
const EVERY_SECONDS = [2, 5] as const;
/** Lower down, too few stations hear an aircraft. */
const LOWEST_FT = 1_000;
const FINE_TIS_B = 2;
const NO_STATED_ACCURACY = 18;

interface MlatResult extends Coordinates {
  altitudeFt: number | null;
  speedKt: number | null;
  trackDeg: number;
  verticalFpm: number | null;
}

/**
 * One result as mlat-client passes it on: an even and an odd frame of the same position, then a velocity if any of it
 * is known. The frames look like TIS-B, and only `Frame.isMlat` tells the two apart.
 */
export function mlatFrames(address: number, result: MlatResult): Uint8Array[] {
  const sender = { address, controlField: FINE_TIS_B };
  const frames = [false, true].map((odd) =>
    airbornePosition(sender, { ...result, odd, typeCode: NO_STATED_ACCURACY })
  );
  if (result.speedKt === null && result.verticalFpm === null) return frames;
  return [...frames, velocity(sender, { ...result, nacV: 0 })];
}

/** Makes the results of the flights that have no ADS-B, and counts them in each flight's truth. */
export class MlatServer {
  readonly #followed = new WeakMap<TrueFlight, { sinceUs: number; dueUs: number }>();

  constructor(private readonly random: Random) {}

  /**
   * The frames that are due when the flight has just sent a reply: mostly none. The result of a reply that was not
   * heard is made and dropped, which leaves the random numbers of the other results as they are.
   */
  resultsAt(flight: TrueFlight, timeUs: number, isHeard = true): Uint8Array[] {
    const { random } = this;
    const followed = this.#followed.get(flight);
    if (followed !== undefined && timeUs < followed.dueUs) return [];
    const dueUs = timeUs + random.between(...EVERY_SECONDS) * US_PER_SECOND;
    this.#followed.set(flight, { sinceUs: followed?.sinceUs ?? timeUs, dueUs });
    if (followed === undefined) return [];
    const heardUs = Math.max(
      followed.sinceUs,
      timeUs - random.between(...MLAT_DELAY_SECONDS) * US_PER_SECOND,
    );
    const state = flight.stateAt(heardUs);
    if (state.altitudeFt < LOWEST_FT) return [];
    const frames = mlatFrames(flight.address, {
      ...state,
      ...travel(state, random.between(0, 360), random.between(0, MLAT_ERROR_M) / METRES_PER_NM),
      speedKt: state.speedKt * random.between(0.97, 1.03),
      trackDeg: state.trackDeg + random.between(-2, 2),
    });
    if (!isHeard) return [];
    flight.countFrames(timeUs, frames.length);
    flight.positionCount += 2;
    return frames;
  }
}

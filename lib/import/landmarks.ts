/**
 * Recognises a recording without wall-clock times, or a piece of one, that was imported before. Such a file is dated
 * by its modification time, which a copy or a further hour of recording changes, so it is recognised by its frames.
 */
import type { FlightIndex } from "../archive/flight_index.ts";
import { sha256Hex } from "../base/hash.ts";
import { ADDRESS_MASK, CLEAN, identify } from "../decode/identify.ts";
import { formatAddress, type Frame, type FrameSink, hashOfFrame } from "../protocol/frame.ts";
import type { SharedState } from "../state/shared_state.ts";

/** A hash in shared state: the time that each landmark was given, in microseconds. */
const LANDMARKS_KEY = "import:landmarks";
const FIELDS_PER_CALL = 1_000;
/** A landmark is a run of this many frames. A parked aircraft repeats itself, so half of them must differ. */
const RUN_FRAMES = 16;
/**
 * One run in 32 is a landmark until there are 256 landmarks, so that a short recording has enough. Then one in 512
 * is.
 */
const DENSE_EVERY = 32;
const SPARSE_EVERY = 512;
const DENSE_LANDMARKS = 256;
const SAME_SHIFT_US = 1_000;

interface Landmark {
  name: string;
  /** The time of the run's last frame, after the recording's start. */
  offsetUs: number;
  /** The address of the run's last frame. */
  address: number;
}

/** Picks runs of frames by their content, so that any two copies or pieces of a capture pick the same ones. */
export class Landmarks implements FrameSink {
  /** Set by `earlierStartsUs` when an earlier import had the same frames with other times between them. */
  wasSpacedOtherwise = false;
  readonly #landmarks: Landmark[] = [];
  readonly #run = new Int32Array(RUN_FRAMES);
  #frames = 0;

  /** Takes the recording's frames, with times that start at 0. */
  frame(frame: Frame): void {
    const hash = this.#run[this.#frames++ % RUN_FRAMES] = hashOfFrame(frame);
    if (this.#frames < RUN_FRAMES) return;
    const before = this.#run[(this.#frames - 2) % RUN_FRAMES];
    const draw = Math.imul(hash ^ Math.imul(before, 0x85ebca6b), 0x9e3779b1) >>> 16;
    const every = this.#landmarks.length < DENSE_LANDMARKS ? DENSE_EVERY : SPARSE_EVERY;
    if (this.#landmarks.length > 0 && draw % every !== 0) return;
    const identity = identify(frame.bytes, frame.start, frame.length);
    if (identity < 0 || !(identity & CLEAN) || new Set(this.#run).size < RUN_FRAMES / 2) return;
    const inOrder = this.#run.map((_, index, run) => run[(this.#frames + index) % RUN_FRAMES]);
    const name = sha256Hex(new Uint8Array(inOrder.buffer)).slice(0, 16);
    this.#landmarks.push({ name, offsetUs: frame.timeUs, address: identity & ADDRESS_MASK });
  }

  reject(): void {}

  uplink(): void {}

  /**
   * Each start that gives this recording the times that an earlier import gave the same frames. There are several when
   * its pieces were imported apart, at times that do not fit together.
   */
  async earlierStartsUs(state: SharedState): Promise<number[]> {
    const matches: { landmark: Landmark; startUs: number }[] = [];
    for (const landmarks of this.#slices()) {
      const times = await state.hashGet(LANDMARKS_KEY, landmarks.map(({ name }) => name));
      for (const [at, landmark] of landmarks.entries()) {
        if (times[at] !== null) matches.push({ landmark, startUs: Number(times[at]) - landmark.offsetUs });
      }
    }
    // One of many landmarks could match by chance. So a match counts only if the next match gives the same start, or if
    // its landmark is the recording's first.
    const startsUs: number[] = [];
    for (const [at, { landmark, startUs }] of matches.entries()) {
      const isSure = landmark === this.#landmarks[0] ||
        Math.abs(matches[at + 1]?.startUs - startUs) <= SAME_SHIFT_US;
      const isNew = startsUs.every((otherUs) => Math.abs(otherUs - startUs) > SAME_SHIFT_US);
      if (isSure && isNew) startsUs.push(startUs);
    }
    this.wasSpacedOtherwise = matches.length > 2 &&
      matches.every(({ startUs }, at) => !(Math.abs(matches[at + 1]?.startUs - startUs) <= SAME_SHIFT_US));
    return startsUs;
  }

  /** Whether the archive still has a flight of this recording, supposing that the recording starts at `startUs`. */
  isArchivedFrom(startUs: number, index: FlightIndex): boolean {
    return this.#landmarks.some(({ address, offsetUs }) =>
      index.near(
        formatAddress(address),
        startUs + offsetUs - SAME_SHIFT_US,
        startUs + offsetUs + SAME_SHIFT_US,
      ).length > 0
    );
  }

  async remember(startUs: number, state: SharedState): Promise<void> {
    for (const landmarks of this.#slices()) {
      await state.hashSet(
        LANDMARKS_KEY,
        landmarks.map(({ name, offsetUs }) => [name, String(startUs + offsetUs)]),
      );
    }
  }

  *#slices(): Generator<Landmark[]> {
    for (let at = 0; at < this.#landmarks.length; at += FIELDS_PER_CALL) {
      yield this.#landmarks.slice(at, at + FIELDS_PER_CALL);
    }
  }
}

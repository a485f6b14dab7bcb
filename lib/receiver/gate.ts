import * as fromIdentify from "../decode/identify.ts";
import type { Frame } from "../protocol/frame.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { ADDRESS_MASK, CLEAN, CONFIRMS_REPLIES, identify, UNCONFIRMED } = fromIdentify;

/** A damaged reply names a random address, so the fewer are believed at once, the fewer get through. */
const CONFIRMATION_LASTS_US = 60e6;
const FORGOTTEN_AFTER_US = 600e6;
/** Gives many more slots than the aircraft that one station hears. */
const SLOT_BITS = 13;

function slotOf(address: number): number {
  return Math.imul(address, 0x9e3779b1) >>> 32 - SLOT_BITS;
}

export interface Passage {
  /** When a squitter last showed that a transponder has this address. */
  confirmedUs: number;
  lastUs: number;
}

/** Keeps noise out: frames with a bad CRC, and replies from an address that nothing has confirmed lately. */
export class Gate<Entry extends Passage> {
  declare private readonly newEntry: (address: number) => Entry;
  readonly entries: Map<number, Entry> = new Map();
  /** Why the last frame was refused, for `reasonOf`. */
  rejection = 0;
  #tidiedUs = 0;
  /** The entry last found, by a hash of its address. This is several times quicker than the map. */
  readonly #recent = new Array<Entry | undefined>(1 << SLOT_BITS).fill(undefined);
  readonly #recentAddresses = new Int32Array(1 << SLOT_BITS).fill(-1);

  constructor(newEntry: (address: number) => Entry) {
    this.newEntry = newEntry;
  }

  /** The aircraft's entry, or null for noise. */
  admit({ bytes, start, length, timeUs }: Frame): Entry | null {
    const identity = identify(bytes, start, length);
    this.rejection = identity < 0 ? identity : UNCONFIRMED;
    if (identity < 0) return null;
    const address = identity & ADDRESS_MASK;
    const slot = slotOf(address);
    if (this.#recentAddresses[slot] !== address && !this.#find(address, (identity & CLEAN) !== 0)) {
      return null;
    }
    const entry = this.#recent[slot]!;
    if (identity & CONFIRMS_REPLIES) entry.confirmedUs = timeUs;
    else if (!(Math.abs(timeUs - entry.confirmedUs) <= CONFIRMATION_LASTS_US || identity & CLEAN)) {
      return null;
    }
    entry.lastUs = timeUs;
    return entry;
  }

  /** Puts the address's entry into its slot. False when there is none, and none may be made. */
  #find(address: number, mayBeNew: boolean): boolean {
    const { entries } = this;
    const entry = mayBeNew ? entries.getOrInsertComputed(address, this.newEntry) : entries.get(address);
    if (!entry) return false;
    this.#recent[slotOf(address)] = entry;
    this.#recentAddresses[slotOf(address)] = address;
    return true;
  }

  /** Restores a confirmation from before a restart. */
  confirm(address: number, timeUs: number): void {
    const entry = this.entries.get(address) ?? this.newEntry(address);
    entry.confirmedUs = entry.lastUs = timeUs;
    this.entries.set(address, entry);
  }

  /** Carries confirmations from before a step of the clock over to the time after it. */
  followClockStep(stepUs: number, nowUs: number): void {
    for (const entry of this.entries.values()) {
      if (Math.abs(nowUs - entry.lastUs - stepUs) > Math.abs(nowUs - entry.lastUs)) continue;
      entry.confirmedUs += stepUs;
      entry.lastUs += stepUs;
    }
  }

  /** Forgets aircraft that are long gone. Cheap to call often. */
  tidy(nowUs: number): void {
    if (Math.abs(nowUs - this.#tidiedUs) < CONFIRMATION_LASTS_US) return;
    this.#tidiedUs = nowUs;
    for (const [address, { lastUs }] of this.entries) {
      if (!(Math.abs(nowUs - lastUs) > FORGOTTEN_AFTER_US)) continue;
      this.entries.delete(address);
      this.#recentAddresses[slotOf(address)] = -1;
      this.#recent[slotOf(address)] = undefined;
    }
  }
}

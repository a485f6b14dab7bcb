import { US_PER_SECOND } from "../protocol/time.ts";
import * as encode from "./encode.ts";
import { interpolate, type State } from "./path.ts";
import type { Random } from "./random.ts";
import type { TrueFlight } from "./truth.ts";

/** What a station hears of one aircraft in ten seconds: a blend of real recordings from three continents. */
const FRAMES_PER_CYCLE = {
  position: 15,
  velocity: 15,
  identification: 2,
  emergencyStatus: 2,
  targetState: 6,
  operationalStatus: 3,
  df11: 42,
  df0: 33,
  df4: 16,
  df5: 3,
  df16: 2,
  df20: 6,
  df21: 5,
};
type Message = keyof typeof FRAMES_PER_CYCLE;

/** Each kind of message, spread evenly over the cycle. */
const CYCLE: readonly Message[] = Object.entries(FRAMES_PER_CYCLE)
  .flatMap(([message, count], row) =>
    Array.from(
      { length: count },
      (_, n) => ({ message: message as Message, at: (n + (row * 0.37) % 1) / count }),
    )
  )
  .sort((a, b) => a.at - b.at).map(({ message }) => message);

/** A flight opens with squitters, which confirm its address, so that a tracker can count every reply. */
const OPENING: readonly Message[] = ["identification", "position", "operationalStatus", "emergencyStatus"];

export const MODE_S_FRAMES_PER_SECOND = CYCLE.length / 10;
export const UAT_FRAMES_PER_SECOND = 1;

/** Makes the frames of one flight, and counts them in its truth. Times never go back. */
export class Transponder {
  readonly #gillham: boolean;
  readonly #random: Random;
  readonly #phase: number;
  #leg = 1;
  #state: State | null = null;

  constructor(readonly flight: TrueFlight, readonly endUs: number, gillham: boolean, random: Random) {
    this.#gillham = gillham;
    this.#random = random;
    this.#phase = random.integer(0, CYCLE.length - 1);
  }

  modeS(timeUs: number): Uint8Array {
    const sent = this.#count(timeUs);
    const message = sent < OPENING.length ? OPENING[sent] : CYCLE[(sent + this.#phase) % CYCLE.length];
    // The other messages can make do with the state of half a second ago, which saves most of the arithmetic.
    if (this.#state === null || message === "position" || message === "velocity") {
      this.#state = this.#stateAt(timeUs);
    }
    return this.#encode(message, this.#state, timeUs >= this.flight.emergencyUs);
  }

  /** Every frame has a position; one in four adds the callsign, and one in four the squawk. */
  uat(timeUs: number): Uint8Array {
    const { flight } = this;
    const turn = this.#count(timeUs) % 4;
    const state = this.#stateAt(timeUs);
    const emergency = timeUs >= flight.emergencyUs;
    flight.positionCount++;
    return encode.uatDownlink({
      ...state,
      address: flight.address,
      position: state,
      category: flight.category,
      callsign: turn === 0 ? flight.callsign : undefined,
      squawk: turn !== 2 ? undefined : emergency ? "7700" : flight.squawk,
      emergency: emergency ? 1 : 0,
    });
  }

  /** Returns how many frames came before this one. */
  #count(timeUs: number): number {
    if (this.flight.frameCount === 0) this.flight.firstUs = timeUs;
    this.flight.lastUs = timeUs;
    return this.flight.frameCount++;
  }

  #stateAt(timeUs: number): State {
    const { path, pathStartUs } = this.flight;
    const seconds = (timeUs - pathStartUs) / US_PER_SECOND;
    while (this.#leg < path.length - 1 && path[this.#leg].seconds <= seconds) this.#leg++;
    return interpolate(path[this.#leg - 1], path[this.#leg], seconds);
  }

  #encode(message: Message, state: State, emergency: boolean): Uint8Array {
    const { address, callsign, category } = this.flight;
    const { onGround, altitudeFt } = state;
    const squawk = emergency ? "7700" : this.flight.squawk;
    switch (message) {
      case "position":
        return this.#position(state);
      case "velocity":
        return onGround ? this.#allCall(onGround) : encode.velocity(address, state);
      case "identification":
        return encode.identification(address, callsign, category, onGround);
      case "emergencyStatus":
        return encode.emergencyStatus(address, squawk, emergency ? 1 : 0, onGround);
      case "targetState":
        if (onGround) return this.#allCall(onGround);
        return encode.targetState(address, Math.round(altitudeFt / 1_000) * 1_000);
      case "operationalStatus":
        return encode.operationalStatus(address, 2, onGround);
      case "df11":
        return this.#allCall(onGround);
      case "df0":
        return encode.altitudeReply(0, address, altitudeFt, this.#replyOptions(onGround));
      case "df4":
        return encode.altitudeReply(4, address, altitudeFt, this.#replyOptions(onGround));
      case "df16":
        return encode.altitudeReply(16, address, altitudeFt, this.#replyOptions(onGround));
      case "df20":
        return encode.altitudeReply(20, address, altitudeFt, this.#replyOptions(onGround));
      case "df5":
        return encode.squawkReply(5, address, squawk, this.#replyOptions(onGround));
      case "df21":
        return encode.squawkReply(21, address, squawk, this.#replyOptions(onGround));
    }
  }

  #position({ latitude, longitude, altitudeFt, speedKt, trackDeg, onGround }: State): Uint8Array {
    const { address } = this.flight;
    const odd = this.flight.positionCount++ % 2 === 1;
    if (onGround) return encode.surfacePosition(address, { latitude, longitude, odd, speedKt, trackDeg });
    return encode.airbornePosition(address, { latitude, longitude, odd, altitudeFt, gillham: this.#gillham });
  }

  /** Most all-call replies answer a radar, and carry its code. */
  #allCall(onGround: boolean): Uint8Array {
    const interrogator = this.#random.chance(0.7) ? this.#random.integer(1, 15) : 0;
    return encode.allCallReply(this.flight.address, interrogator, onGround);
  }

  #replyOptions(onGround: boolean): encode.ReplyOptions {
    const callsign = this.#random.chance(0.15) ? this.flight.callsign : undefined;
    return { onGround, gillham: this.#gillham, callsign };
  }
}

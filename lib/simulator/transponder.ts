import { distanceNm } from "../protocol/sphere.ts";
import { US_PER_SECOND } from "../protocol/time.ts";
import * as encode from "./encode.ts";
import type { AdvisoryReport } from "./encode_advisory.ts";
import { REGISTER_BYTES } from "./encode_registers.ts";
import type { Hearing } from "./hearing.ts";
import { interpolate, type State } from "./path.ts";
import type { Random } from "./random.ts";
import { fadingTenths, meanSignalDbfs, TENTHS_PER_DB } from "./signal.ts";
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

/** A transponder goes on reporting an advisory for this long after its end, marked as ended. */
const ADVISORY_KEPT_US = 18 * US_PER_SECOND;
/** What a transponder answers when it has no data for a register. */
const EMPTY_REGISTER = new Uint8Array(REGISTER_BYTES);
const EXTENDED_SQUITTER = 17;
/** An aircraft that is within hearing for less time is not heard, since a tracker might not confirm so few frames. */
const SHORTEST_STRETCH_SECONDS = 5;

/**
 * Makes the frames of one flight, and counts those that the station hears in its truth. A frame that is not heard is
 * made all the same, so that it draws the same random numbers. Times never go back.
 */
export class Transponder {
  /** The level of the frame that was made last. */
  signalTenths = 0;
  /** Whether the station heard the frame that was made last. */
  isHeard = false;
  readonly #gillham: boolean;
  readonly #random: Random;
  readonly #phase: number;
  readonly #hearing: Hearing | null;
  #leg = 1;
  #state: State | null = null;
  #sent = 0;
  #positionsSent = 0;
  #registersAsked = 0;
  #meanTenths = 0;

  /** Without `hearing`, every frame is heard. */
  constructor(
    readonly flight: TrueFlight,
    readonly endUs: number,
    gillham: boolean,
    random: Random,
    hearing: Hearing | null = null,
  ) {
    this.#hearing = hearing;
    this.#gillham = gillham;
    this.#random = random;
    this.#phase = random.integer(0, CYCLE.length - 1);
  }

  modeS(timeUs: number): Uint8Array {
    const { flight } = this;
    const sent = this.#sent;
    const message = sent < OPENING.length ? OPENING[sent] : CYCLE[(sent + this.#phase) % CYCLE.length];
    // The other messages can make do with the state of half a second ago, which saves most of the arithmetic.
    if (this.#state === null || message === "position" || message === "velocity") {
      this.#state = this.#stateAt(timeUs);
    }
    const state = this.#state;
    this.#listen(timeUs, message);
    if (sent === 0 || message === "position") this.#locate(state, message === "position" && flight.hasAdsb);
    this.#count(timeUs);
    const bytes = this.#encode(message, state, timeUs);
    // Replacing the squitter only now draws the same random numbers, and so leaves the other flights as they are.
    if (flight.hasAdsb || bytes[0] >> 3 !== EXTENDED_SQUITTER) return bytes;
    return encode.allCallReply(flight.address, 0, state.onGround);
  }

  /** Every frame has a position. One in four adds the callsign, one in four the squawk, and both the GNSS height. */
  uat(timeUs: number): Uint8Array {
    const { flight } = this;
    const turn = this.#sent % 4;
    const state = this.#stateAt(timeUs);
    const emergency = timeUs >= flight.emergencyUs;
    const { nic, nacP, nacV, sil } = flight.accuracy;
    const { altitudeFt, onGround, speedKt, trackDeg, verticalFpm } = state;
    this.#listen(timeUs, "position");
    this.#locate(state, true);
    this.#count(timeUs);
    return encode.uatDownlink({
      address: flight.address,
      position: state,
      altitudeFt,
      onGround,
      speedKt,
      trackDeg,
      verticalFpm,
      category: flight.category,
      callsign: turn === 0 ? flight.callsign : undefined,
      squawk: turn !== 2 ? undefined : emergency ? "7700" : flight.squawk,
      emergency: emergency ? 1 : 0,
      otherAltitudeFt: turn % 2 === 0 ? flight.avionics.gnssHeightFt(state) : undefined,
      nic,
      nacP,
      nacV,
      sil,
      advisoryActive: this.#isAdvised(timeUs),
    });
  }

  /** Decides whether the station hears this frame. Each stretch opens with a squitter, as a flight does. */
  #listen(timeUs: number, message: Message): void {
    const hearing = this.#hearing;
    if (this.isHeard) {
      if (hearing !== null) this.isHeard = hearing.reaches(this.flight.stateAt(timeUs));
    } else if (OPENING.includes(message) && (hearing === null || this.#staysWithin(hearing, timeUs))) {
      this.isHeard = true;
      this.flight.stretches.push({ firstUs: timeUs, lastUs: timeUs, frameCount: 0 });
    }
  }

  #staysWithin(hearing: Hearing, timeUs: number): boolean {
    for (let seconds = 0; seconds <= SHORTEST_STRETCH_SECONDS; seconds++) {
      const laterUs = timeUs + seconds * US_PER_SECOND;
      if (laterUs >= this.endUs || !hearing.reaches(this.flight.stateAt(laterUs))) return false;
    }
    return true;
  }

  #count(timeUs: number): void {
    const tenths = this.#meanTenths + fadingTenths(this.#sent++);
    this.signalTenths = tenths;
    if (!this.isHeard) return;
    this.flight.countFrames(timeUs, 1);
    const { signal } = this.flight;
    if (signal.samples === 0 || tenths > signal.peakTenths) signal.peakTenths = tenths;
    signal.samples++;
    signal.sumTenths += tenths;
  }

  /** Sets the signal level by the aircraft's range, and counts the position if the aircraft sends it. */
  #locate(state: State, isSent: boolean): void {
    const { flight } = this;
    const rangeNm = distanceNm(flight.station, state);
    const meanDbfs = meanSignalDbfs(rangeNm, state.altitudeFt, flight.avionics.isEnhanced);
    this.#meanTenths = Math.round(meanDbfs * TENTHS_PER_DB) | 0;
    if (!isSent) return;
    this.#positionsSent++;
    if (!this.isHeard) return;
    flight.positionCount++;
    if (rangeNm > flight.maxRangeNm) flight.maxRangeNm = rangeNm;
  }

  #stateAt(timeUs: number): State {
    const { path, pathStartUs } = this.flight;
    const seconds = (timeUs - pathStartUs) / US_PER_SECOND;
    while (this.#leg < path.length - 1 && path[this.#leg].seconds <= seconds) this.#leg++;
    return interpolate(path[this.#leg - 1], path[this.#leg], seconds);
  }

  #encode(message: Message, state: State, timeUs: number): Uint8Array {
    const { address, callsign, category, accuracy, emergencyUs } = this.flight;
    const { onGround, altitudeFt } = state;
    const emergency = timeUs >= emergencyUs;
    const squawk = emergency ? "7700" : this.flight.squawk;
    switch (message) {
      case "position":
        return this.#position(state);
      case "velocity":
        return onGround ? this.#allCall(onGround) : this.#velocity(state);
      case "identification":
        return encode.identification(address, callsign, category, onGround);
      case "emergencyStatus":
        return encode.emergencyStatus(address, squawk, emergency ? 1 : 0, onGround);
      case "targetState":
        return onGround ? this.#allCall(onGround) : this.#targetState(state, timeUs);
      case "operationalStatus":
        return encode.operationalStatus(address, 2, onGround, {
          nacP: accuracy.nacP,
          nacV: accuracy.nacV,
          sil: accuracy.sil,
          nicSupplementA: this.#hasNicSupplements,
          magneticHeadings: true,
          advisoryActive: this.#isAdvised(timeUs),
        });
      case "df11":
        return this.#allCall(onGround);
      case "df0":
        return encode.altitudeReply(0, address, altitudeFt, this.#replyOptions(0, onGround, timeUs));
      case "df4":
        return encode.altitudeReply(4, address, altitudeFt, this.#replyOptions(4, onGround, timeUs));
      case "df16":
        return encode.altitudeReply(16, address, altitudeFt, this.#replyOptions(16, onGround, timeUs));
      case "df20":
        return encode.altitudeReply(20, address, altitudeFt, this.#replyOptions(20, onGround, timeUs));
      case "df5":
        return encode.squawkReply(5, address, squawk, this.#replyOptions(5, onGround, timeUs));
      case "df21":
        return encode.squawkReply(21, address, squawk, this.#replyOptions(21, onGround, timeUs));
    }
  }

  /** Type codes 7 and 11 mean NIC 8, or NIC 9 with the supplements. */
  get #hasNicSupplements(): boolean {
    return this.flight.accuracy.nic === 9;
  }

  #position({ latitude, longitude, altitudeFt, speedKt, trackDeg, onGround }: State): Uint8Array {
    const { address } = this.flight;
    const odd = this.#positionsSent % 2 === 0;
    if (onGround) return encode.surfacePosition(address, { latitude, longitude, odd, speedKt, trackDeg });
    const gillham = this.#gillham, nicSupplementB = this.#hasNicSupplements;
    return encode.airbornePosition(address, {
      latitude,
      longitude,
      odd,
      altitudeFt,
      gillham,
      nicSupplementB,
    });
  }

  #velocity(state: State): Uint8Array {
    const { address, avionics, accuracy: { nacV } } = this.flight;
    const { speedKt, trackDeg, verticalFpm } = state;
    const gnssMinusBaroFt = avionics.gnssHeightFt(state) - state.altitudeFt;
    return encode.velocity(address, { speedKt, trackDeg, verticalFpm, nacV, gnssMinusBaroFt });
  }

  /** The broadcast of an advisory outranks the target state, and takes its turns. */
  #targetState({ altitudeFt }: State, timeUs: number): Uint8Array {
    const { address, avionics, weather, accuracy: { nacP, sil } } = this.flight;
    const advisory = this.#advisoryAt(timeUs);
    if (advisory) return encode.advisoryBroadcast(address, advisory);
    const { selectedAltitudeFt, selectedHeadingDeg, modes } = avionics.panel(this.#leg);
    const qnhHpa = weather.settingHpa(altitudeFt);
    return encode.targetState(address, selectedAltitudeFt, { qnhHpa, selectedHeadingDeg, modes, nacP, sil });
  }

  #isAdvised(timeUs: number): boolean {
    const { advisory } = this.flight;
    return advisory !== null && timeUs >= advisory.beginUs && timeUs < advisory.endUs;
  }

  #advisoryAt(timeUs: number): AdvisoryReport | null {
    if (this.flight.advisory === null) return null;
    const { advisory, threat, beginUs, endUs } = this.flight.advisory;
    if (advisory === "unspecified" || timeUs < beginUs || timeUs >= endUs + ADVISORY_KEPT_US) return null;
    return { advisory, threat, terminated: timeUs >= endUs };
  }

  /** Most all-call replies answer a radar, and carry its code. */
  #allCall(onGround: boolean): Uint8Array {
    const interrogator = this.#random.chance(0.7) ? this.#random.integer(1, 15) : 0;
    return encode.allCallReply(this.flight.address, interrogator, onGround);
  }

  #replyOptions(format: number, onGround: boolean, timeUs: number): encode.ReplyOptions {
    const callsign = this.#random.chance(0.15) ? this.flight.callsign : undefined;
    let register: Uint8Array | undefined;
    if (format === 16) {
      const advisory = this.#advisoryAt(timeUs);
      if (advisory) register = encode.coordinationMessage(advisory);
    } else if (format >= 20 && callsign === undefined) register = this.#nextRegister(timeUs);
    return { onGround, gillham: this.#gillham, callsign, register };
  }

  /** Radars ask for registers 4,0, 5,0 and 6,0 in turn, and for 3,0 too while there is an advisory to report. */
  #nextRegister(timeUs: number): Uint8Array {
    const { avionics, weather } = this.flight;
    const advisory = this.#advisoryAt(timeUs);
    const turn = this.#registersAsked++ % (advisory ? 4 : 3);
    if (advisory && turn === 3) return encode.advisoryRegister(advisory);
    if (!avionics.isEnhanced) return EMPTY_REGISTER;
    const state = this.#stateAt(timeUs);
    const { altitudeFt, speedKt, trackDeg, verticalFpm } = state;
    if (turn === 0) {
      const { selectedAltitudeFt, modes } = avionics.panel(this.#leg);
      return encode.verticalIntention({ selectedAltitudeFt, modes, qnhHpa: weather.settingHpa(altitudeFt) });
    }
    const { rollDeg, trackRateDegPerSecond, trueAirspeedKt, magneticHeadingDeg, indicatedAirspeedKt, mach } =
      avionics.airData(state, this.#leg);
    return turn === 1
      ? encode.trackAndTurn({ rollDeg, trackDeg, speedKt, trackRateDegPerSecond, trueAirspeedKt })
      : encode.headingAndSpeed({
        magneticHeadingDeg,
        indicatedAirspeedKt,
        mach,
        verticalFpm,
        inertialFpm: verticalFpm,
      });
  }
}

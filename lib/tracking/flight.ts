import * as fromReport from "../decode/report.ts";
import type { Report } from "../decode/report.ts";
import {
  type Aircraft,
  EMERGENCIES,
  type Emergency,
  type LiveFlight,
  type Operator,
} from "../protocol/flight.ts";
import { type Coordinates, formatAddress } from "../protocol/frame.ts";
import * as fromRadio from "../protocol/radio.ts";
import { isSameStation, noteRange, noteSignal } from "./coverage.ts";
import { advisedUsOf, newEvents, noteAdvisory, noteSquawkChange } from "./events.ts";
import type { Fix } from "./fix.ts";
import { type FlightState, type Hearing, NEVER_US, type SavedFlight, unheard } from "./flight_state.ts";
import {
  hearCategory,
  hearEmergency,
  hearSquawk,
  newIdentity,
  newVotes,
  takesFirstCodesBack,
  takesIdentBack,
} from "./identity.ts";
import { Instruments } from "./instruments.ts";
import { Motion } from "./motion.ts";
import { Changed, type ObservedFlight } from "./observer.ts";
import type { Reception } from "./position_finder.ts";
import { noteFrameAt } from "./presence.ts";
import { ReadingWriter } from "./readings.ts";
import { liveFlightOf } from "./summary.ts";
import { Quantity } from "../protocol/series.ts";
import { type Stranger } from "./shared_address.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Encoding, formatSquawk } = fromReport;
const { Source } = fromRadio;

const CLEAN_FRAMES_TO_CONFIRM = 4;
/** Noise that passes the CRC draws no replies, so one clean frame among this many is an aircraft too. */
const ANY_FRAMES_TO_CONFIRM = 6;
const COPY_WITHIN_US = 2e6;

export { type FlightState, type Hearing, NEVER_US, type SavedFlight };

/** One stretch of one aircraft's frames, from every station that hears it. */
export class Flight implements ObservedFlight {
  declare readonly address: number;
  declare readonly state: FlightState;
  readonly icaoHex: string;
  readonly motion: Motion = new Motion((fix) => this.#notePosition(fix));
  /** By the station's index in `hearings`. */
  readonly instruments: Instruments[] = [];
  open = true;
  ruleCache: unknown = null;
  enrichmentCache: unknown = null;
  /** `Changed` bits that observers have not been told of yet. */
  changed: number = Changed.IDENTITY;

  static begin(address: number, key: string, timeUs: number, station: Coordinates | null): Flight {
    return new Flight(address, {
      key,
      firstUs: timeUs,
      lastUs: timeUs,
      frameCount: 0,
      frames: {},
      sourceMask: 0,
      witnesses: [],
      hearings: [],
      station,
      identity: newIdentity(),
      aircraft: { icao_hex: formatAddress(address) },
      operator: null,
      matchedRules: [],
      forceArchive: false,
      notBeforeUs: 0,
      notAfterUs: NEVER_US,
      renamedAtUs: 0,
      renamedAgainAtUs: NEVER_US,
      groundIdent: undefined,
    });
  }

  static restore(address: number, saved: SavedFlight): Flight {
    const flight = new Flight(address, saved.state);
    flight.motion.restore(saved.motion);
    saved.instruments?.forEach((one, hearer) => one && flight.instrumentsOf(hearer).restore(one));
    return flight;
  }

  private constructor(address: number, state: FlightState) {
    this.address = address;
    this.state = state;
    this.icaoHex = formatAddress(address);
  }

  save(): SavedFlight {
    const instruments = Array.from(this.instruments, (one) => one?.save() ?? null);
    return { state: this.state, motion: this.motion.save(), instruments };
  }

  /** The station's index in `hearings`. */
  hearer(receiver: string): number {
    const { hearings } = this.state;
    for (let index = 0; index < hearings.length; index++) {
      if (hearings[index].receiver === receiver) return index;
    }
    return hearings.push({ receiver, heardAtUs: 0, votes: newVotes(), events: newEvents(), ...unheard() }) -
      1;
  }

  instrumentsOf(hearer: number): Instruments {
    return this.instruments[hearer] ?? this.#addInstruments(hearer);
  }

  #addInstruments(hearer: number): Instruments {
    const writer = new ReadingWriter(this.motion.readings, this.state.hearings[hearer].receiver);
    return this.instruments[hearer] = new Instruments(writer);
  }

  /**
   * Whether a reply's altitude or squawk may not be this aircraft's. Damage to a neighbour's reply can give it this
   * address, and the rest of such a reply must not be believed either. An aircraft that is heard well enough to have
   * an altitude can wait for its squawk to be confirmed.
   */
  doubts(report: Report, hearer: number, timeUs: number): boolean {
    if (!report.isReply) return false;
    const { squawk } = this.state.hearings[hearer].events;
    const instruments = this.instrumentsOf(hearer);
    if (report.squawk < 0) return instruments.contradicts(report, timeUs);
    // 0000 is what a transponder sends before a code is set, and is never confirmed.
    return squawk >= 0 ? report.squawk !== squawk : report.squawk > 0 && instruments.knowsAltitude(timeUs);
  }

  /**
   * Whether earlier frames have confirmed what a reply can be compared with: its squawk, or else its altitude. Until
   * then, `doubts` cannot tell a neighbour's replies from the aircraft's own.
   */
  #canJudge(report: Report, hearer: number, timeUs: number): boolean {
    if (!report.isReply) return true;
    if (report.squawk > 0) return this.state.hearings[hearer].events.squawk >= 0;
    return this.motion.onGround || this.instrumentsOf(hearer).knowsAltitude(timeUs);
  }

  /** Returns the position's height above sea level, or NaN. */
  #notePosition(fix: Fix): number {
    // A frame that the previous segment could not place may come from a station that has not heard this segment yet.
    const hearing = this.state.hearings[fix.hearer] as Hearing | undefined;
    if (!hearing) return NaN;
    if (fix.showsRange) noteRange(hearing.coverage, fix, fix.altitudeFt, fix.signalDbfs);
    return this.instrumentsOf(fix.hearer).place(fix);
  }

  /** Counts a frame towards confirming the flight. Another station's copy of a frame adds no evidence. */
  witness(hash: number, { timeUs, hearer }: Reception, isClean: boolean): void {
    const witnesses = this.state.witnesses!;
    const isCopy = witnesses.some(([otherHash, otherUs, otherHearer]) =>
      otherHash === hash && otherHearer !== hearer && Math.abs(otherUs - timeUs) < COPY_WITHIN_US
    );
    if (isCopy || (!isClean && witnesses.length >= ANY_FRAMES_TO_CONFIRM)) return;
    witnesses.push([hash, timeUs, hearer, isClean]);
    const clean = witnesses.filter(([, , , isClean]) => isClean).length;
    if (clean >= CLEAN_FRAMES_TO_CONFIRM || (clean > 0 && witnesses.length >= ANY_FRAMES_TO_CONFIRM)) {
      this.state.witnesses = null;
    }
  }

  /** Counts the frame and takes its values, the callsign aside. */
  apply(report: Report, reception: Reception, source: number): void {
    const { state } = this;
    const { timeUs } = reception;
    state.frameCount++;
    if (timeUs > state.lastUs) state.lastUs = timeUs;
    else if (timeUs < state.firstUs) state.firstUs = timeUs;
    const hearing = state.hearings[reception.hearer];
    noteFrameAt(hearing.presence, timeUs);
    if (report.source === Source.ADSB && !Number.isNaN(report.signalDbfs)) {
      noteSignal(hearing.coverage, report.signalDbfs);
    }
    if (
      report.encoding !== Encoding.NONE && reception.station && reception.station !== hearing.coverage.station
    ) {
      this.#noteStation(hearing, reception.station);
    }

    if ((state.sourceMask & 1 << source) === 0) this.changed |= Changed.IDENTITY;
    state.sourceMask |= 1 << source;
    if (!report.isBare) this.#takeValues(report, reception, hearing);
  }

  /** When a station's position is corrected, the ranges that were measured from the old position are dropped. */
  #noteStation({ coverage }: Hearing, station: Coordinates): void {
    const before = coverage.station;
    coverage.station = station;
    if (before === null || isSameStation(before, station)) return;
    coverage.rangesM = {};
    coverage.levels = {};
    if (!isSameStation(before, this.state.station)) return;
    this.state.station = station;
    this.changed |= Changed.IDENTITY;
  }

  #takeValues(report: Report, reception: Reception, hearing: Hearing): void {
    const { state } = this;
    const { timeUs } = reception;
    let isNew = false;
    const { finder } = this.motion;
    if (finder.stranger) {
      this.changed |= this.motion.applyPosition(report, reception);
      return;
    }
    const hasRegister = report.commBAt >= 0 || report.advisory !== null || report.ident !== null;
    if (hasRegister && this.doubts(report, reception.hearer, timeUs)) {
      report.commBAt = -1;
      if (report.squawk > 0) hearing.votes.squawk.contested = hearing.events.vote.contested = true;
    } else if (report.advisory && this.#canJudge(report, reception.hearer, timeUs)) {
      noteAdvisory(hearing.events, report.advisory, timeUs);
      isNew = true;
    }
    const instruments = this.instrumentsOf(reception.hearer);
    if (
      report.commBAt >= 0 &&
      !(instruments.needsRegisters(timeUs) && this.#canJudge(report, reception.hearer, timeUs))
    ) {
      report.commBAt = -1;
    }
    instruments.hear(report, timeUs);
    if (state.identity.identAltitudeFt !== undefined && report.ident === null) this.#checkIdent(reception);
    if (report.squawk > 0) {
      const { events, votes } = hearing;
      const formerHeardUs = state.identity.squawkUs;
      if (hearSquawk(state.identity, votes.squawk, report.squawk, timeUs)) {
        this.#noteNewSquawk(hearing, formerHeardUs);
      }
      if (hearSquawk(events, events.vote, report.squawk, timeUs)) noteSquawkChange(events);
    }
    if (
      report.emergency >= 0 &&
      hearEmergency(state.identity, hearing.votes.emergency, report.emergency, timeUs)
    ) {
      isNew = true;
    }
    // A category under another callsign may be that of a second aircraft with this address.
    const isOwnCategory = report.category >= 0 &&
      (report.ident === null || report.ident === state.identity.ident);
    if (isOwnCategory && hearCategory(state.aircraft, report.category)) isNew = true;
    if (report.adsbVersion >= 0) state.aircraft.adsb_version ??= report.adsbVersion;
    this.changed |= this.motion.apply(report, reception) | (isNew ? Changed.IDENTITY : 0);
    if (finder.stranger) this.#forgetSince((finder.stranger as Stranger).firstUs);
    if (state.groundIdent === undefined && state.identity.ident !== null) this.#noteGroundIdent();
  }

  #noteNewSquawk({ votes }: Hearing, formerHeardUs: number): void {
    this.changed |= Changed.IDENTITY;
    if (takesFirstCodesBack(this.state.identity, formerHeardUs)) votes.ident.value = this.operator = null;
  }

  #checkIdent({ hearer, timeUs }: Reception): void {
    const altitudeFt = this.instrumentsOf(hearer).gauges.valueAt(Quantity.altitude, timeUs, 0);
    if (Number.isNaN(altitudeFt) || !takesIdentBack(this.state.identity, altitudeFt, timeUs)) return;
    this.state.hearings[hearer].votes.ident.value = this.operator = null;
    this.changed |= Changed.IDENTITY;
  }

  /** Takes back the values since a second aircraft began to send under this address, as some are that aircraft's. */
  #forgetSince(timeUs: number): void {
    this.motion.forgetSince(timeUs);
    this.instruments.forEach(({ gauges }) => gauges.restore({}));
  }

  #noteGroundIdent(): void {
    const { state, motion } = this;
    if (state.identity.identIsFromReply) return;
    if (motion.onGround) state.groundIdent = state.identity.ident;
    else if (motion.hasFlown) state.groundIdent = null;
  }

  live(): LiveFlight {
    return liveFlightOf(this);
  }

  get confirmed(): boolean {
    return this.state.witnesses === null;
  }
  get key(): string {
    return this.state.key;
  }
  get firstUs(): number {
    return this.state.firstUs;
  }
  get lastUs(): number {
    return this.state.lastUs;
  }
  get sourceMask(): number {
    return this.state.sourceMask;
  }
  get ident(): string | null {
    return this.state.identity.ident;
  }
  get squawk(): string | null {
    return this.state.identity.squawk < 0 ? null : formatSquawk(this.state.identity.squawk);
  }
  get emergency(): Emergency | null {
    return EMERGENCIES[this.state.identity.emergency - 1] ?? null;
  }
  get latitude(): number {
    return this.motion.latest.latitude;
  }
  get longitude(): number {
    return this.motion.latest.longitude;
  }
  get altitudeFt(): number {
    return this.motion.latest.positionAltitudeFt;
  }
  get onGround(): boolean {
    return this.motion.onGround;
  }
  get speedKt(): number {
    return this.motion.latest.speedKt;
  }
  get trackDeg(): number {
    return this.motion.latest.trackDeg;
  }
  get verticalFpm(): number {
    return this.motion.latest.verticalFpm;
  }
  get positionUs(): number {
    return this.motion.latest.positionUs;
  }
  get altitudeMslFt(): number {
    return this.motion.latest.altitudeMslFt;
  }
  get positionSource(): number {
    return this.motion.latest.source;
  }
  get velocityUs(): number {
    return this.motion.latest.velocityUs;
  }
  get advisoryUs(): number {
    let latestUs = NaN;
    for (const { events } of this.state.hearings) {
      if (events.advisories.length > 0 && !(latestUs > advisedUsOf(events))) latestUs = advisedUsOf(events);
    }
    return latestUs;
  }
  get stationLatitude(): number {
    return this.state.station?.latitude ?? NaN;
  }
  get stationLongitude(): number {
    return this.state.station?.longitude ?? NaN;
  }
  get matchedRules(): readonly string[] {
    return this.state.matchedRules;
  }
  get aircraft(): Aircraft {
    return this.state.aircraft;
  }
  get operator(): Operator | null {
    return this.state.operator;
  }
  set operator(operator: Operator | null) {
    this.state.operator = operator;
  }
}

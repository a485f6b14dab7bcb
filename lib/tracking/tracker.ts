/**
 * Invariant: each frame of a stream is counted at most once, in the one open flight that covers its time, however
 * often and in whatever order its batches come. A flight closes for silence only when every stream that heard it has
 * moved a TTL on. The tracker has no clock and does no I/O, so the same batches always give the same flights.
 */
import { decodeFrame } from "../decode/decode.ts";
import { ADDRESS_MASK, CLEAN, identify } from "../decode/identify.ts";
import { Report } from "../decode/report.ts";
import { type Batch, BatchReader, UNNUMBERED_STREAM } from "../protocol/batch.ts";
import type { EndReason, FlightSummary } from "../protocol/flight.ts";
import { type Frame, hashOfFrame, SOURCE_TAGS } from "../protocol/frame.ts";
import type { Airframe } from "./airframe.ts";
import { BatchPass } from "./batch_pass.ts";
import type { Flight } from "./flight.ts";
import { confirmsNewIdent, forgetCategory, setIdent } from "./identity.ts";
import { Changed, type FlightObserver } from "./observer.ts";
import type { Reception } from "./position_finder.ts";
import { addRange, inRanges } from "./ranges.ts";
import { followSharing } from "./shared_address.ts";
import { StationClocks } from "./station_clocks.ts";
import { closedSummaryOf } from "./summary.ts";
import { MAX_FLIGHT_POINTS } from "./track.ts";

/** A beacon that sends no positions never reaches the cap on points. */
const MAX_FLIGHT_US = 24 * 3_600e6;
/** The rest of an unconfirmed flight may be in a station's spool, so it is given longer. */
const UNCONFIRMED_GRACE_US = 600e6;
/** A callsign that keeps changing at the gate must not open segments without end. */
const MAX_OPEN_SEGMENTS = 8;
/** A processor that has missed less of an aircraft's frames has missed no landing or change of callsign. */
const SHORTEST_ABSENCE_US = 3e6;
/** Such a feed can come from anywhere, so the station says nothing about its surface positions, range or signal. */
const EXTERNAL = SOURCE_TAGS.indexOf("EXTERNAL");

export interface TrackerCounters {
  frames_processed: number;
  frames_duplicate: number;
  /** Damaged on their way from the receiver. */
  frames_damaged: number;
  /** Of addresses that never proved to be aircraft. */
  frames_unconfirmed: number;
  positions: number;
  /** Times that an observer threw. The other observers, and the flight, are not affected. */
  observer_errors: number;
}

/** Hears of each flight that leaves the tracker. `summary` is null for one that was never confirmed. */
export type CloseListener = (airframe: Airframe, flight: Flight, summary: FlightSummary | null) => void;

/**
 * What ends a segment before a frame. After a renaming or an absence, the flight goes on in the next segment. "silence" is for an
 * aircraft that has left while another goes on under its address.
 */
type Cut = "turnaround" | "size_cap" | "renaming" | "absence" | "silence";

function isFrom({ bytes, start, length }: Frame, address: number): boolean {
  const identity = identify(bytes, start, length);
  return identity >= 0 && (identity & ADDRESS_MASK) === address;
}

function isClean({ bytes, start, length }: Frame): boolean {
  return (identify(bytes, start, length) & CLEAN) !== 0;
}

/** Turns batches into flights. */
export class Tracker {
  declare ttlUs: number;
  declare private readonly onClose: CloseListener;
  readonly clocks: StationClocks = new StationClocks();
  readonly counters: TrackerCounters = {
    frames_processed: 0,
    frames_duplicate: 0,
    frames_damaged: 0,
    frames_unconfirmed: 0,
    positions: 0,
    observer_errors: 0,
  };
  observers: readonly FlightObserver[] = [];
  /** Hears what an observer threw. */
  onObserverError: (error: unknown) => void = () => {};
  readonly #frame = new BatchReader();
  readonly #pass = new BatchPass();
  readonly #report = new Report();
  readonly #reception: Reception = { timeUs: NaN, hearer: 0, station: null, untimed: false, tag: 0 };

  constructor(ttlUs: number, onClose: CloseListener) {
    this.ttlUs = ttlUs;
    this.onClose = onClose;
  }

  /** Applies the frames that it has not seen before. False when there were none. */
  apply(airframe: Airframe, batch: Batch): boolean {
    const { ttlUs, observers } = this;
    const seen = airframe.seenOf(batch);
    const pass = this.#pass.begin(batch, seen);
    pass.clockName = this.clocks.advance(batch, { ttlUs, longestUs: ttlUs + UNCONFIRMED_GRACE_US });
    pass.isEveryFrameWatched = observers.some(({ watched }) => watched === undefined);
    pass.watchedChanges = observers.reduce((bits, { watched = 0 }) => bits | watched, 0);
    this.#reception.untimed = batch.origin.untimed;
    const frame = this.#frame.open(batch);
    try {
      this.#applyFrames(airframe, batch);
    } finally {
      // Also after a bug has thrown, so that the frames before it are not counted again when the batch is retried.
      this.#endRun(batch);
      addRange(seen, batch.firstSequence, frame.sequence);
    }
    this.counters.frames_duplicate += pass.copies;
    this.counters.frames_processed += batch.count - pass.copies;
    return pass.copies < batch.count;
  }

  /** The loop stands alone, so that V8 spends its inlining on the work for a frame, and not on that for a batch. */
  #applyFrames(airframe: Airframe, batch: Batch): void {
    while (this.#frame.next()) this.#applyFrame(airframe, batch);
  }

  #applyFrame(airframe: Airframe, batch: Batch): void {
    const frame = this.#frame;
    const pass = this.#pass;
    const reception = this.#reception;
    reception.timeUs = frame.timeUs;
    let flight: Flight | undefined;
    if (pass.seen !== null && inRanges(pass.seen, frame.sequence)) pass.copies++;
    else if (!pass.isChecked && !isFrom(frame, batch.address)) this.counters.frames_damaged++;
    else {
      decodeFrame(frame, this.#report, !frame.hasTrailer);
      if (frame.source === EXTERNAL) this.#report.signalDbfs = NaN;
      flight = this.#flightOfFrame(airframe, batch);
    }
    if (flight !== pass.run) this.#beginRun(airframe, batch, flight);
    if (!flight) return;

    reception.station = frame.source === EXTERNAL ? null : batch.origin.station;
    flight.apply(this.#report, reception, frame.source);
    if (!flight.confirmed) flight.witness(hashOfFrame(frame), reception, isClean(frame));
    if (flight.confirmed && (pass.isEveryFrameWatched || flight.changed & pass.watchedChanges)) {
      this.notify(flight);
    }
  }

  /** The flight that the current frame belongs to, which is begun if need be. */
  #flightOfFrame(airframe: Airframe, batch: Batch): Flight {
    const pass = this.#pass;
    const { timeUs, sequence } = this.#frame;
    const flight = timeUs >= pass.runFromUs ? pass.run : airframe.openFlightAt(timeUs, this.ttlUs);
    if (!flight) return this.#begin(airframe, batch, sequence);
    const isBack = pass.followsMissingFrames && sequence === batch.firstSequence;
    const cut = this.#cutBefore(airframe, flight, batch.origin.receiver, isBack);
    if (!cut) return flight;
    this.#endRun(batch);
    return this.#cut(airframe, flight, cut, batch, sequence);
  }

  /** From the current frame on, frames go to this flight, or to none. */
  #beginRun(airframe: Airframe, batch: Batch, flight: Flight | undefined): void {
    this.#endRun(batch);
    if (!flight) return;
    const pass = this.#pass, reception = this.#reception;
    const { timeUs, sequence } = this.#frame;
    pass.run = flight;
    pass.runFirstSequence = sequence;
    if (airframe.open.length === 1 && airframe.openFlightAt(batch.lastUs, this.ttlUs)) {
      pass.runFromUs = timeUs;
    }
    reception.hearer = flight.hearer(batch.origin.receiver);
    airframe.bringEvidence(flight, reception.hearer, timeUs, this.ttlUs);
    const hearing = flight.state.hearings[reception.hearer];
    hearing.clocks[pass.clockName] = hearing.heardAtUs = this.clocks.of(pass.clockName).nowUs;
  }

  /** Notes in the run's flight the numbers of the run's frames, which end before the current one. */
  #endRun({ origin: { stream } }: Batch): void {
    const pass = this.#pass;
    const flight = pass.run;
    if (!flight) return;
    pass.run = undefined;
    pass.runFromUs = Infinity;
    if (stream !== UNNUMBERED_STREAM) {
      addRange(flight.state.frames[stream] ??= [], pass.runFirstSequence, this.#frame.sequence);
    }
    this.counters.positions += flight.motion.newPositions;
    flight.motion.newPositions = 0;
  }

  resetCounters(): void {
    for (const name of Object.keys(this.counters) as (keyof TrackerCounters)[]) this.counters[name] = 0;
  }

  notify(flight: Flight): void {
    const { changed } = flight;
    flight.changed = 0;
    for (const observer of this.observers) {
      try {
        observer.observe(flight, changed);
      } catch (error) {
        this.noteObserverError(error);
      }
    }
  }

  noteObserverError(error: unknown): void {
    this.counters.observer_errors++;
    this.onObserverError(error);
  }

  /** The least time that has passed, on any stream that heard the flight, since that stream last heard it. */
  silenceUs({ state }: Flight): number {
    let leastUs = Infinity;
    for (const { clocks } of state.hearings) {
      for (const name in clocks) leastUs = Math.min(leastUs, this.clocks.silentForUs(name, clocks[name]));
    }
    return leastUs;
  }

  /**
   * Closes the flights that every stream that heard them has stopped hearing. A segment from before a renaming waits
   * for the one after it, so that the later segment gives its ID and callsign to the archive's key.
   */
  closeSilent(airframe: Airframe): void {
    for (const flight of airframe.open.toReversed()) {
      const isReal = flight.confirmed || airframe.segmentsNextTo(flight, this.ttlUs).length > 0;
      const limitUs = this.ttlUs + (isReal ? 0 : UNCONFIRMED_GRACE_US);
      if (this.silenceUs(flight) > limitUs && !airframe.isContinued(flight)) {
        this.close(airframe, flight, "silence");
      }
    }
  }

  close(airframe: Airframe, flight: Flight, reason: EndReason): void {
    if (!flight.confirmed && airframe.segmentsNextTo(flight, this.ttlUs).length > 0) {
      flight.state.witnesses = null;
    }
    if (!flight.confirmed) this.counters.frames_unconfirmed += flight.state.frameCount;
    // The next recording may be the same one grown longer, in which these frames are the start of a real flight.
    if (!flight.confirmed && reason === "end_of_recording") airframe.forgetFramesOf(flight);
    airframe.close(flight);
    this.onClose(airframe, flight, flight.confirmed ? closedSummaryOf(flight, reason, this.ttlUs) : null);
  }

  /**
   * Why the segment must end before the current frame, if it must. Takes the frame's callsign otherwise. `isBack` says
   * that the frames before this one in its stream never came here.
   */
  #cutBefore(airframe: Airframe, flight: Flight, receiver: string, isBack: boolean): Cut | undefined {
    const { state, motion } = flight;
    const { timeUs } = this.#reception;
    const isFull = motion.pointCount >= MAX_FLIGHT_POINTS || timeUs - state.firstUs >= MAX_FLIGHT_US;
    if (isFull && timeUs > state.lastUs) return "size_cap";
    // Another processor had the aircraft meanwhile, and only the archiver can tell whether it turned round there.
    const wasAway = isBack && timeUs - state.lastUs > SHORTEST_ABSENCE_US;
    if (wasAway && flight.confirmed && airframe.open.length < MAX_OPEN_SEGMENTS) return "absence";
    if (motion.finder.stranger) return this.#followSharing(flight);
    if (this.#report.ident === null) return undefined;

    const { identity } = state;
    const hearer = flight.hearer(receiver);
    if (flight.doubts(this.#report, hearer, timeUs)) return undefined;
    if (!confirmsNewIdent(identity, state.hearings[hearer].votes.ident, this.#report, timeUs)) {
      return undefined;
    }
    if (identity.ident !== null && !identity.identIsFromReply && motion.onGround) {
      // Another station may have shown this change already, a moment later than this one does.
      const isNews = Math.min(state.notAfterUs, state.renamedAgainAtUs) - timeUs > this.ttlUs;
      if (motion.hasLandedBy(timeUs)) return isNews && timeUs > state.firstUs ? "turnaround" : undefined;
      if (!isNews) return undefined;
      // The landing may be in another processor's segment. Only the archiver can tell, and it needs the two apart.
      if (flight.confirmed && timeUs > state.firstUs && airframe.open.length < MAX_OPEN_SEGMENTS) {
        return "renaming";
      }
    }
    setIdent(identity, this.#report, timeUs);
    flight.changed |= Changed.IDENTITY;
    return undefined;
  }

  #followSharing(flight: Flight): Cut | undefined {
    const { state: { identity }, motion: { finder } } = flight;
    const { ident: identBefore } = identity;
    const heard = { ident: this.#report.ident, timeUs: this.#reception.timeUs, placedUs: finder.placedUs };
    const outcome = followSharing(finder.stranger!, identity, heard);
    if (identity.ident !== identBefore) {
      flight.operator = null;
      forgetCategory(flight.aircraft);
      flight.changed |= Changed.IDENTITY;
    }
    if (outcome === "gone") finder.stranger = null;
    else if (outcome === "same") finder.followStranger();
    return outcome === "remains" ? "silence" : undefined;
  }

  #begin(airframe: Airframe, { origin }: Batch, sequence: number): Flight {
    const key = `${airframe.address.toString(16)}-${origin.stream}-${sequence}`;
    const flight = airframe.begin(key, this.#reception.timeUs, this.ttlUs, origin.station);
    const { identity, hearings } = flight.state;
    const vote = hearings[flight.hearer(origin.receiver)].votes.ident;
    const { timeUs } = this.#reception;
    if (confirmsNewIdent(identity, vote, this.#report, timeUs)) setIdent(identity, this.#report, timeUs);
    return flight;
  }

  /** Ends the segment at the current frame, and opens the next with what still holds. */
  #cut(airframe: Airframe, flight: Flight, reason: Cut, batch: Batch, sequence: number): Flight {
    const { timeUs } = this.#reception;
    const goesOn = reason === "renaming" || reason === "absence";
    // Each station's frames stop and come back at slightly different times.
    if (goesOn) {
      airframe.addRenaming(reason === "absence" ? Math.round((flight.lastUs + timeUs) / 2) : timeUs);
    } else {
      airframe.addSeam(timeUs);
      this.close(airframe, flight, reason);
    }
    const next = this.#begin(airframe, batch, sequence);
    if (reason === "silence") return next;
    const { identity, aircraft, operator, matchedRules, forceArchive, witnesses } = structuredClone(
      flight.state,
    );
    Object.assign(next.state, { aircraft, witnesses });
    // A size cap ends the record but not the flight, so its alerts are not raised again.
    if (reason === "size_cap") Object.assign(next.state, { identity, operator, matchedRules, forceArchive });
    next.motion.restore({ ...flight.motion.save(), pointCount: goesOn ? flight.motion.pointCount : 0 });
    if (reason === "turnaround") {
      Object.assign(next.motion.latest, { airborneFrames: 0, firstAirborneUs: NaN });
    }
    return next;
  }
}

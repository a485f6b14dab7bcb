import { type BatchHeader, UNNUMBERED_STREAM } from "../protocol/batch.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { newCoverage } from "./coverage.ts";
import { Flight, type FlightState, NEVER_US, type SavedFlight } from "./flight.ts";
import { unheard } from "./flight_state.ts";
import { type Ranges, withoutRanges } from "./ranges.ts";
import { TRACKER_STATE_VERSION, upgradeAirframe } from "./saved_state.ts";

const MAX_CLOSED_FLIGHTS = 32;
const MAX_SEAMS = 32;
const MAX_STREAMS = 256;
/** More than can await acknowledgement at once, and so more than can be delivered again. */
const MAX_HASHES = 4_096;

/**
 * A frame from longer before a flight's first belongs to a backlog, and begins a segment of its own. The backlog may
 * hold an earlier callsign or a landing, which can be told only by hearing its frames in their order.
 */
const MAX_DISORDER_US = 6e6;

/** What is remembered of a closed flight, so that late frames continue it. */
type Closed = SavedFlight;

export interface SavedAirframe {
  /** Absent in version 1. */
  version?: number;
  open: SavedFlight[];
  closed: Closed[];
  seamsUs: number[];
  renamingsUs?: number[];
  seen: [stream: string, ranges: Ranges][];
  hashes: number[];
}

function covers(flight: FlightState, timeUs: number, ttlUs: number): boolean {
  return timeUs <= flight.lastUs + ttlUs && timeUs >= flight.firstUs - Math.min(ttlUs, MAX_DISORDER_US) &&
    timeUs >= flight.notBeforeUs && timeUs < flight.notAfterUs && timeUs >= flight.renamedAtUs &&
    timeUs < flight.renamedAgainAtUs;
}

function withTime(timesUs: readonly number[], timeUs: number): number[] {
  return [...timesUs.slice(1 - MAX_SEAMS), timeUs].sort((a, b) => a - b);
}

/**
 * All that is known of one address. It can have several flights open at once: a station that drains a backlog
 * may still be in the morning's flight while another hears the afternoon's.
 */
export class Airframe {
  open: Flight[] = [];
  #closed: Closed[] = [];
  /** Turnarounds and size caps, in order. */
  #seamsUs: number[] = [];
  /** Changes of callsign on the ground with no landing known before them, and absences, in order. */
  #renamingsUs: number[] = [];
  /** The frames already applied, by stream. */
  #seen = new Map<string, Ranges>();
  /** The hashes of the frames without numbers that have been applied. */
  #hashes: number[] = [];

  constructor(readonly address: number, saved?: SavedAirframe) {
    if (!saved) return;
    upgradeAirframe(saved);
    this.#renamingsUs = saved.renamingsUs ?? [];
    this.open = saved.open.map((flight) => Flight.restore(address, flight));
    this.#closed = saved.closed;
    this.#seamsUs = saved.seamsUs;
    this.#seen = new Map(saved.seen);
    this.#hashes = saved.hashes;
  }

  save(): SavedAirframe {
    return {
      version: TRACKER_STATE_VERSION,
      open: this.open.map((flight) => flight.save()),
      closed: this.#closed,
      seamsUs: this.#seamsUs,
      renamingsUs: this.#renamingsUs,
      seen: [...this.#seen],
      hashes: this.#hashes,
    };
  }

  /** The numbers already applied from the batch's stream. The caller adds the batch's own. */
  seenOf({ origin: { stream }, firstSequence }: BatchHeader): Ranges {
    if (stream === UNNUMBERED_STREAM) {
      if (this.#hashes.lastIndexOf(firstSequence) >= 0) return [[firstSequence, firstSequence + 1]];
      if (this.#hashes.push(firstSequence) > MAX_HASHES + 256) this.#hashes.splice(0, 256);
      return [];
    }
    let ranges = this.#seen.get(stream);
    if (!ranges) {
      setBounded(this.#seen, stream, ranges = [], MAX_STREAMS);
    }
    return ranges;
  }

  /** Lets the flight's frames be applied again, as if they had never come. */
  forgetFramesOf({ state }: Flight): void {
    for (const [stream, ranges] of Object.entries(state.frames)) {
      const seen = this.#seen.get(stream);
      if (seen) this.#seen.set(stream, withoutRanges(seen, ranges));
    }
  }

  /**
   * The open flight that covers the time. Of several, the one that ends nearest, so that a station keeps to its
   * segment.
   */
  openFlightAt(timeUs: number, ttlUs: number): Flight | undefined {
    if (this.open.length === 1) return covers(this.open[0].state, timeUs, ttlUs) ? this.open[0] : undefined;
    let nearest: Flight | undefined;
    for (const flight of this.open) {
      if (!covers(flight.state, timeUs, ttlUs)) continue;
      if (!nearest || Math.abs(timeUs - flight.lastUs) < Math.abs(timeUs - nearest.lastUs)) nearest = flight;
    }
    return nearest;
  }

  /** Opens a flight. Within a TTL of a closed one, it carries on from what that one knew. */
  begin(key: string, timeUs: number, ttlUs: number, station: Coordinates | null): Flight {
    const flight = Flight.begin(this.address, key, timeUs, station);
    this.#bound(flight.state);
    const [earlier] = this.#closed.filter(({ state }) => covers(state, timeUs, ttlUs))
      .sort((a, b) => Math.abs(timeUs - a.state.lastUs) - Math.abs(timeUs - b.state.lastUs));
    if (earlier) {
      const { identity, hearings, aircraft, operator, matchedRules, forceArchive, lastUs } = structuredClone(
        earlier.state,
      );
      // The closed flight's streams have been silent for long enough, and must not be waited for again.
      for (const hearing of hearings) Object.assign(hearing, unheard());
      Object.assign(flight.state, {
        identity,
        hearings,
        aircraft,
        operator,
        matchedRules,
        forceArchive,
        witnesses: null,
      });
      // A late station goes over the same ground again, so its points do not add to the flight's size.
      flight.motion.restore({
        ...earlier.motion,
        pointCount: timeUs >= lastUs ? earlier.motion.pointCount : 0,
      });
    }
    this.open.push(flight);
    return flight;
  }

  /**
   * Call this before a station's frames go to `flight`. If its previous frames went to another segment, its instruments
   * and events are copied from there, so that its readings do not depend on where segments begin.
   */
  bringEvidence(flight: Flight, hearer: number, timeUs: number, ttlUs: number): void {
    const hearing = flight.state.hearings[hearer];
    if (hearing.presence.length > 0 && this.open.length === 1) return;
    let latestUs = hearing.presence.at(-1) ?? timeUs - ttlUs;
    for (const other of [...this.#closed, ...this.open]) {
      const at = other.state.hearings.findIndex(({ receiver }) => receiver === hearing.receiver);
      const heardUs = other.state.hearings[at]?.presence.at(-1) ?? NaN;
      if (other === flight || !(heardUs > latestUs && heardUs <= timeUs)) continue;
      latestUs = heardUs;
      const instruments = other instanceof Flight ? other.instruments[at]?.save() : other.instruments?.[at];
      if (instruments) flight.instrumentsOf(hearer).restore(instruments);
      const isSameFlight = other.state.notBeforeUs === flight.state.notBeforeUs;
      if (isSameFlight) hearing.events = structuredClone(other.state.hearings[at].events);
    }
  }

  /** Ends flights at `timeUs` for good. */
  addSeam(timeUs: number): void {
    this.#seamsUs = withTime(this.#seamsUs, timeUs);
    for (const { state } of [...this.open, ...this.#closed]) this.#bound(state);
  }

  /** Keeps the frames on either side of `timeUs` in different segments, which the archiver may yet stitch. */
  addRenaming(timeUs: number): void {
    this.#renamingsUs = withTime(this.#renamingsUs, timeUs);
    for (const { state } of [...this.open, ...this.#closed]) this.#bound(state);
  }

  /** Whether the flight goes on, under a new callsign, in another open segment. */
  isContinued({ state }: Flight): boolean {
    return this.open.some((other) =>
      other.state.renamedAtUs === state.renamedAgainAtUs && other.state.notBeforeUs === state.notBeforeUs
    );
  }

  #bound(state: FlightState): void {
    const isLater = (timeUs: number): boolean => timeUs > state.firstUs;
    state.notBeforeUs = this.#seamsUs.findLast((timeUs) => !isLater(timeUs)) ?? 0;
    state.notAfterUs = this.#seamsUs.find(isLater) ?? NEVER_US;
    state.renamedAtUs = this.#renamingsUs.findLast((timeUs) => !isLater(timeUs)) ?? 0;
    state.renamedAgainAtUs = this.#renamingsUs.find(isLater) ?? NEVER_US;
  }

  /** The other segments, open or closed, that will be stitched to this one. */
  segmentsNextTo({ state }: Flight, ttlUs: number): FlightState[] {
    return [...this.open, ...this.#closed].map((other) => other.state).filter((other) =>
      other !== state && other.witnesses === null && other.notBeforeUs === state.notBeforeUs &&
      other.firstUs <= state.lastUs + ttlUs && other.lastUs >= state.firstUs - ttlUs
    );
  }

  close(flight: Flight): void {
    flight.open = false;
    this.open = this.open.filter((other) => other !== flight);
    if (!flight.confirmed) return;
    // The copy leaves fields out and adds them anew. Overwriting a field of the copy would make V8 discard the compiled
    // code of the hot path.
    const { state: { frames: _frames, hearings, ...others }, motion, instruments } = flight.save();
    const closed: Closed = {
      state: {
        ...others,
        frames: {},
        hearings: hearings.map(({ coverage: _coverage, ...hearing }) => ({
          ...hearing,
          coverage: newCoverage(),
        })),
      },
      instruments,
      motion: { ...motion, finder: { ...motion.finder, held: motion.finder.held.slice(-16) } },
    };
    this.#closed = [...this.#closed.slice(1 - MAX_CLOSED_FLIGHTS), closed];
  }
}

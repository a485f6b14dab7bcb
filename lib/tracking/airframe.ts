import { type BatchHeader, UNNUMBERED_STREAM } from "../protocol/batch.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { Flight, type FlightState, NEVER_US, type SavedFlight } from "./flight.ts";
import type { Ranges } from "./ranges.ts";

const MAX_CLOSED_FLIGHTS = 32;
const MAX_SEAMS = 32;
const MAX_STREAMS = 256;
/** More than can await acknowledgement at once, and so more than can be delivered again. */
const MAX_HASHES = 4_096;

/** What is remembered of a closed flight, so that late frames continue it. */
type Closed = SavedFlight;

export interface SavedAirframe {
  open: SavedFlight[];
  closed: Closed[];
  seamsUs: number[];
  seen: [stream: string, ranges: Ranges][];
  hashes: number[];
}

function covers(flight: FlightState, timeUs: number, ttlUs: number): boolean {
  return timeUs <= flight.lastUs + ttlUs && timeUs >= flight.firstUs - ttlUs &&
    timeUs >= flight.notBeforeUs && timeUs < flight.notAfterUs;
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
  /** The frames already applied, by stream. */
  #seen = new Map<string, Ranges>();
  /** The same for frames without numbers. */
  #hashes: number[] = [];

  constructor(readonly address: number, saved?: SavedAirframe) {
    if (!saved) return;
    this.open = saved.open.map((flight) => Flight.restore(address, flight));
    this.#closed = saved.closed;
    this.#seamsUs = saved.seamsUs;
    this.#seen = new Map(saved.seen);
    this.#hashes = saved.hashes;
  }

  save(): SavedAirframe {
    return {
      open: this.open.map((flight) => flight.save()),
      closed: this.#closed,
      seamsUs: this.#seamsUs,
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

  /** Of two that overlap, the one that ends nearer, so that a station keeps to the segment that it began. */
  openFlightAt(timeUs: number, ttlUs: number): Flight | undefined {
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

  /** Ends flights at `timeUs` for good. */
  addSeam(timeUs: number): void {
    this.#seamsUs = [...this.#seamsUs.slice(1 - MAX_SEAMS), timeUs].sort((a, b) => a - b);
    for (const { state } of [...this.open, ...this.#closed]) this.#bound(state);
  }

  #bound(state: FlightState): void {
    state.notBeforeUs = this.#seamsUs.findLast((seamUs) => seamUs <= state.firstUs) ?? 0;
    state.notAfterUs = this.#seamsUs.find((seamUs) => seamUs > state.firstUs) ?? NEVER_US;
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
    const { state, motion } = flight.save();
    const closed: Closed = {
      state: { ...state, frames: {} },
      motion: { ...motion, finder: { ...motion.finder, held: motion.finder.held.slice(-16) } },
    };
    this.#closed = [...this.#closed.slice(1 - MAX_CLOSED_FLIGHTS), closed];
  }
}

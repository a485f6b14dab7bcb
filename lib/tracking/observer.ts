import type { Aircraft, Emergency, LiveFlight, Operator } from "../protocol/flight.ts";
import type { PackedFlight } from "../protocol/tracks.ts";

/** Bits that say what a frame, or a look-up, changed in a flight. */
export const Changed = {
  /** Also its altitude and `onGround`. */
  POSITION: 1,
  VELOCITY: 2,
  /** Anything slow: callsign, squawk, emergency, sources, an advisory, `aircraft`, `operator`. Set when a flight starts. */
  IDENTITY: 4,
} as const;

/** A confirmed flight in progress, as rules and enrichment see it. Unknown numbers are NaN. */
export interface ObservedFlight {
  /** Unique to the flight, and the same after a restart. */
  readonly key: string;
  readonly icaoHex: string;
  readonly firstUs: number;
  readonly lastUs: number;
  /** False once the flight has been closed. */
  readonly open: boolean;
  /** A bit for each index of `SOURCE_TAGS` that heard it. */
  readonly sourceMask: number;
  readonly ident: string | null;
  readonly squawk: string | null;
  /** The emergency that is being declared now. */
  readonly emergency: Emergency | null;
  /** The latest position, and its altitude. */
  readonly latitude: number;
  readonly longitude: number;
  readonly altitudeFt: number;
  readonly onGround: boolean;
  /** The latest velocity. */
  readonly speedKt: number;
  readonly trackDeg: number;
  readonly verticalFpm: number;
  // A program written for the first release may give none of the next five.
  /** Of the latest position: its time, its height above sea level, and its index in `POSITION_SOURCES`. */
  readonly positionUs?: number;
  readonly altitudeMslFt?: number;
  readonly positionSource?: number;
  readonly velocityUs?: number;
  /** When a confirmed ACAS advisory was last heard to apply. */
  readonly advisoryUs?: number;
  /** Where the station that first heard it stands, if it knows. */
  readonly stationLatitude: number;
  readonly stationLongitude: number;
  /** Includes those of the earlier segments that this one continues. */
  readonly matchedRules: readonly string[];
  /** Enrichment adds to `aircraft` and sets `operator`, then calls `FlightHost.touch`. Both are saved. */
  readonly aircraft: Aircraft;
  operator: Operator | null;
  /** A slot each for the caches of rules and enrichment: null at first and after a restart, never saved. */
  ruleCache: unknown;
  enrichmentCache: unknown;
  live(): LiveFlight;
}

/** What the processor does for its observers. */
export interface FlightHost {
  /** Saves what an observer changed, and has every observer look at the flight again. */
  touch(flight: ObservedFlight): void;
  /**
   * Records that a rule matched. False when this flight, or a segment that it will be stitched to,
   * has already matched it: then nothing must be sent.
   */
  recordMatch(flight: ObservedFlight, identifier: string, forceArchive: boolean): boolean;
  /** Queues an alert, committed at once and in the same transaction as the match just recorded. */
  queueAlert(body: Uint8Array): void;
  openFlights(): Iterable<ObservedFlight>;
}

/** Rules and enrichment plug into the processor through this. Replaying the journal calls neither. */
export interface FlightObserver {
  /**
   * On the hot path, after each counted frame of a confirmed flight: it must not wait or allocate.
   * `changed` is a set of `Changed` bits, often empty.
   */
  observe(flight: ObservedFlight, changed: number): void;
  /** `observe` does nothing unless `changed` has one of these bits. Absent for an observer of every frame. */
  watched?: number;
  /** Resolves when the look-ups under way have ended. `import` waits for it between slices of frames. */
  settled?(): Promise<void>;
  /**
   * Completes the summary of a closed flight as it leaves the outbox, with its route for instance.
   * In a role it must not reject, nor wait for a server that is away; in `import` a rejection ends the command.
   */
  finish?(flight: PackedFlight): Promise<void>;
}

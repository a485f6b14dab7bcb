/** What a flight in progress holds as plain data. */
import type { Aircraft, Operator } from "../protocol/flight.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { type Coverage, newCoverage } from "./coverage.ts";
import type { Events } from "./events.ts";
import type { Identity, Votes } from "./identity.ts";
import type { SavedInstruments } from "./instruments.ts";
import type { SavedMotion } from "./motion.ts";
import type { Presence } from "./presence.ts";
import type { Ranges } from "./ranges.ts";

/** One station's part in a flight. */
export interface Hearing {
  receiver: string;
  /** When the station last heard the flight, on the clock of the stream that brought the frame. */
  heardAtUs: number;
  /** When each of the station's streams last heard the flight, by the name of the stream's clock. */
  clocks: Record<string, number>;
  presence: Presence;
  coverage: Coverage;
  events: Events;
  votes: Votes;
}

/** The fields of a hearing that each segment starts anew. */
export function unheard(): Pick<Hearing, "clocks" | "presence" | "coverage"> {
  return { clocks: {}, presence: [], coverage: newCoverage() };
}

type Witness = [hash: number, timeUs: number, hearer: number, isClean: boolean];

/** What a flight holds as plain data, saved as it is. */
export interface FlightState {
  key: string;
  firstUs: number;
  lastUs: number;
  frameCount: number;
  /** The frames counted, by stream. */
  frames: Record<string, Ranges>;
  sourceMask: number;
  /** The first frames, until they have shown the aircraft to be real; then null. */
  witnesses: Witness[] | null;
  hearings: Hearing[];
  station: Coordinates | null;
  identity: Identity;
  aircraft: Aircraft;
  operator: Operator | null;
  matchedRules: string[];
  forceArchive: boolean;
  /** The times of the turnarounds or size caps before and after the flight. */
  notBeforeUs: number;
  notAfterUs: number;
  /**
   * The cuts around the flight that the archiver may stitch: a new callsign on the ground with no landing known, or
   * an absence.
   */
  renamedAtUs: number;
  renamedAgainAtUs: number;
  /** The flight's first callsign if it was heard on the ground, or null if in the air. Absent until either is known. */
  groundIdent?: string | null;
}

export interface SavedFlight {
  state: FlightState;
  motion: SavedMotion;
  /** By the station's index in `hearings`. Absent in version 1. */
  instruments?: (SavedInstruments | null)[];
}

/** Stands for "no later turnaround". JSON has no Infinity. */
export const NEVER_US = Number.MAX_SAFE_INTEGER;

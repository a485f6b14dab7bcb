import type { Report } from "../decode/report.ts";
import type { Aircraft } from "../protocol/flight.ts";
import { cast, hasWon, hasWonAsEmergency, newVote, type Vote } from "./vote.ts";
import { repliesAgree } from "./distance.ts";

const EMERGENCY_SQUAWKS = [0o7400, 0o7500, 0o7600, 0o7700, 0o7777];
const MAX_SQUAWKS = 64;
/** Codes that went on being heard for longer than one more sweep of a radar are the aircraft's own. */
const STRAY_CODES_US = 5e6;
/** By the emitter categories A1 to A5. */
export const WAKE_CATEGORIES = [undefined, "light", "medium", "medium", "medium", "heavy"] as const;

/** A flight's confirmed codes, each with the time at which it was last heard. Plain data, saved as it is. */
export interface Identity {
  ident: string | null;
  identUs: number;
  /** When the flight took this callsign. */
  identFirstUs: number;
  /** A Comm-B callsign gives way to one from a squitter, and never replaces it. */
  identIsFromReply: boolean;
  /** The altitude in the reply that gave the callsign, until the aircraft's other frames have borne it out. */
  identAltitudeFt?: number;
  squawk: number;
  squawkUs: number;
  squawks: [squawk: number, firstUs: number][];
  /** As in `Report`. */
  emergency: number;
  emergencyUs: number;
  /** The last emergency other than "none". */
  declaredEmergency: number;
}

/** Each station votes by itself, so that one frame heard by two is no repeat. */
export interface Votes {
  ident: Vote;
  squawk: Vote;
  emergency: Vote;
}

export function newIdentity(): Identity {
  return {
    ident: null,
    identUs: 0,
    identFirstUs: 0,
    identIsFromReply: false,
    identAltitudeFt: undefined,
    squawk: -1,
    squawkUs: 0,
    squawks: [],
    emergency: 0,
    emergencyUs: 0,
    declaredEmergency: 0,
  };
}

export function newVotes(): Votes {
  return { ident: newVote(), squawk: newVote(), emergency: newVote() };
}

/** True when the report confirms a callsign other than the flight's. The caller decides what that means. */
export function confirmsNewIdent(identity: Identity, vote: Vote, report: Report, timeUs: number): boolean {
  const { ident, isReply } = report;
  if (ident === null) return false;
  const hasSquitterIdent = identity.ident !== null && !identity.identIsFromReply;
  if (isReply && hasSquitterIdent) return false;
  if (ident === identity.ident) {
    vote.value = null;
    setIdent(identity, report, Math.max(timeUs, identity.identUs));
    return false;
  }
  if (!isReply && !hasSquitterIdent) return true;
  cast(vote, ident, timeUs);
  return hasWon(vote, ident, isReply && identity.ident !== null ? 3 : 2) && timeUs >= identity.identUs;
}

export function setIdent(identity: Identity, report: Report, timeUs: number): void {
  const isNew = identity.ident !== report.ident;
  if (isNew) identity.identFirstUs = timeUs;
  if (isNew || identity.identAltitudeFt !== undefined) {
    identity.identAltitudeFt = report.isReply && !Number.isNaN(report.altitudeFt)
      ? report.altitudeFt
      : undefined;
  }
  identity.ident = report.ident;
  identity.identUs = timeUs;
  identity.identIsFromReply = report.isReply;
}

/**
 * Checks a callsign from a reply against the first altitude that is confirmed afterwards. If the altitude shows that the
 * reply was a neighbour's, this clears the callsign and returns true.
 */
export function takesIdentBack(identity: Identity, altitudeFt: number, timeUs: number): boolean {
  const isOwn = repliesAgree(identity.identAltitudeFt!, altitudeFt, timeUs - identity.identUs);
  identity.identAltitudeFt = undefined;
  if (!isOwn) identity.ident = null;
  return !isOwn;
}

/**
 * Call this when the squawk has changed. A first squawk that was heard only for a moment, in the very replies which gave
 * the callsign, was a neighbour's, unless an emergency explains the change. This then clears both, and returns true.
 */
export function takesFirstCodesBack(identity: Identity, formerSquawkHeardUs: number): boolean {
  const { squawk, squawks, identIsFromReply, identFirstUs, identUs } = identity;
  const cameTogether = identIsFromReply && squawks[0]?.[1] === identFirstUs &&
    formerSquawkHeardUs === identUs;
  const wasBrief = squawks.length === 2 && identUs - identFirstUs <= STRAY_CODES_US;
  if (!cameTogether || !wasBrief || EMERGENCY_SQUAWKS.includes(squawk)) return false;
  identity.ident = null;
  squawks.shift();
  return true;
}

type Squawks = Pick<Identity, "squawk" | "squawkUs" | "squawks">;

/** True when the flight's squawk changed. */
export function hearSquawk(identity: Squawks, vote: Vote, squawk: number, timeUs: number): boolean {
  if (squawk !== identity.squawk) return hearOtherSquawk(identity, vote, squawk, timeUs);
  vote.value = null;
  if (timeUs > identity.squawkUs) identity.squawkUs = timeUs;
  return false;
}

function hearOtherSquawk(identity: Squawks, vote: Vote, squawk: number, timeUs: number): boolean {
  cast(vote, squawk, timeUs);
  const isConfirmed = EMERGENCY_SQUAWKS.includes(squawk)
    ? hasWonAsEmergency(vote, squawk)
    : hasWon(vote, squawk, identity.squawk < 0 && !vote.contested ? 2 : 3);
  if (!isConfirmed) return false;
  vote.value = null;
  const listed = identity.squawks.find(([code]) => code === squawk);
  if (listed) listed[1] = Math.min(listed[1], timeUs);
  else if (identity.squawks.length < MAX_SQUAWKS) identity.squawks.push([squawk, timeUs]);
  if (timeUs < identity.squawkUs) return false;
  identity.squawk = squawk;
  identity.squawkUs = timeUs;
  return true;
}

/** True when the flight's emergency state changed. */
export function hearEmergency(identity: Identity, vote: Vote, state: number, timeUs: number): boolean {
  if (state === identity.emergency) {
    vote.value = null;
    if (timeUs > identity.emergencyUs) identity.emergencyUs = timeUs;
    return false;
  }
  cast(vote, state, timeUs);
  if (!(state === 0 ? hasWon(vote, state, 2) : hasWonAsEmergency(vote, state))) return false;
  vote.value = null;
  const isLatest = timeUs >= identity.emergencyUs;
  if (state !== 0 && (isLatest || identity.declaredEmergency === 0)) identity.declaredEmergency = state;
  if (!isLatest) return false;
  identity.emergency = state;
  identity.emergencyUs = timeUs;
  return true;
}

/** True when the broadcast category changed. Number 0 in each set means "no information". */
export function hearCategory(aircraft: Aircraft, category: number): boolean {
  if (category % 8 === 0) return false;
  const name = "ABCD"[category >> 3] + category % 8;
  if (name === aircraft.emitter_category) return false;
  aircraft.emitter_category = name;
  aircraft.wake_turbulence_category = WAKE_CATEGORIES[category];
  return true;
}

/** Takes back what `hearCategory` has set. */
export function forgetCategory(aircraft: Aircraft): void {
  delete aircraft.emitter_category;
  delete aircraft.wake_turbulence_category;
}

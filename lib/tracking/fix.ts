/** A position frame, before and after it has been placed, and how far an aircraft can move between two of them. */
import { type CprFrame, decodeLocal } from "../decode/cpr.ts";
import { Encoding } from "../decode/report.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { altitudesAgree, METRES_PER_SECOND_PER_KT, roughDistanceM } from "./distance.ts";

/** Frames sent 3 NM apart make a pair in the wrong zone. */
const MAX_PAIR_TRAVEL_M = 5_000;
/** For an aircraft of unknown speed. */
const AIRBORNE_PAIR_US = 10e6;
const LONGEST_AIRBORNE_PAIR_US = 30e6;
const SURFACE_PAIR_US = 25e6;
/** A fix vouches for another only within this reach: well inside the half zone that local decoding needs. */
export const MAX_REACH_M = 55_000;
/** Two fixes that were decoded from separate pairs of frames confirm each other within this greater reach. */
export const MAX_INDEPENDENT_REACH_M = 3 * MAX_REACH_M;
/** The times of two stations, or of a feed that arrives in bursts, can be off by this much. */
const TIME_SLACK_S = 2;
/** A relayed position is late by up to some seconds, and one from multilateration can be kilometres out. */
const RELAYED_SLACK = { seconds: 10, metres: 4_000 };

export class Fix implements Coordinates, CprFrame {
  timeUs = NaN;
  latitude = NaN;
  longitude = NaN;
  altitudeFt = NaN;
  onGround = false;
  /** The caller's own number for the frame. */
  tag = 0;
  /** These are as in the frame's `Report`. */
  encoding: number = Encoding.NONE;
  encodedLatitude = NaN;
  encodedLongitude = NaN;
  gnssAltitudeFt = NaN;
  source = 0;
  signalDbfs = NaN;
  /** The station that heard the frame, as in `Reception`. */
  hearer = 0;
  /** The frame came straight from the aircraft to a station whose place is known. */
  showsRange = false;

  copyFrom(other: Fix): this {
    this.timeUs = other.timeUs;
    this.latitude = other.latitude;
    this.longitude = other.longitude;
    this.altitudeFt = other.altitudeFt;
    this.onGround = other.onGround;
    this.tag = other.tag;
    this.encoding = other.encoding;
    this.encodedLatitude = other.encodedLatitude;
    this.encodedLongitude = other.encodedLongitude;
    this.gnssAltitudeFt = other.gnssAltitudeFt;
    this.source = other.source;
    this.signalDbfs = other.signalDbfs;
    this.hearer = other.hearer;
    this.showsRange = other.showsRange;
    return this;
  }
}

export function copyOf(fix: Fix): Fix {
  return new Fix().copyFrom(fix);
}

/** Places the frame near another. False when no place fits. */
export function locate(frame: Fix, near: Coordinates): boolean {
  if (frame.encoding !== Encoding.DEGREES) return decodeLocal(frame, near, frame);
  frame.latitude = frame.encodedLatitude;
  frame.longitude = frame.encodedLongitude;
  return true;
}

/** Where an aircraft was at one time. On the ground, its altitude is NaN or infinite. */
export type Position = Pick<Fix, "timeUs" | "latitude" | "longitude" | "altitudeFt">;

/** Whether both have an altitude, and no aircraft can get from one to the other in the time. */
export function levelsDiffer(a: Position, b: Position): boolean {
  return Number.isFinite(a.altitudeFt + b.altitudeFt) &&
    !altitudesAgree(a.altitudeFt, b.altitudeFt, a.timeUs - b.timeUs);
}

/** A fix as JSON has it, where NaN is null. Saved state names the fields by their order here. */
export type SavedFix = (number | boolean | null)[];
const LATER_FIELDS = ["gnssAltitudeFt", "source", "signalDbfs", "hearer", "showsRange"] as const;
export const PLACED_FIELDS = [
  ...["timeUs", "latitude", "longitude", "onGround", "altitudeFt"],
  ...["encoding", "encodedLatitude", "encodedLongitude", ...LATER_FIELDS],
] as readonly (keyof Fix)[];
export const HELD_FIELDS = [
  ...["timeUs", "encoding", "encodedLatitude", "encodedLongitude", "onGround", "altitudeFt", ...LATER_FIELDS],
] as readonly (keyof Fix)[];

export function saveFix(fix: Fix, fields: readonly (keyof Fix)[]): SavedFix {
  return fields.map((field) => fix[field] as number | boolean);
}

/** State of version 1 has only the first fields. */
export function restoreFix(saved: SavedFix, fields: readonly (keyof Fix)[]): Fix {
  return Object.assign(new Fix(), Object.fromEntries(saved.map((value, at) => [fields[at], value ?? NaN])));
}

/** How far one aircraft can move, going by the speed that it last reported. */
export class Reach {
  declare private readonly isRelayed: boolean;
  speedKt = NaN;
  speedUs = NaN;
  /** The times are made up, so speeds cannot be checked. */
  untimed = false;

  constructor(isRelayed: boolean) {
    this.isRelayed = isRelayed;
  }

  /** NaN until the aircraft has reported a speed. */
  get #generousSpeedKt(): number {
    return this.speedKt * 1.3 + 40;
  }

  /** A slow aircraft's frames make a pair for longer, and a supersonic one's for less. */
  pairWindowUs({ onGround, timeUs }: Fix): number {
    if (onGround) return SURFACE_PAIR_US;
    if (Number.isNaN(this.speedKt)) return AIRBORNE_PAIR_US;
    const isCurrent = Math.abs(timeUs - this.speedUs) < 2 * LONGEST_AIRBORNE_PAIR_US;
    return Math.min(
      MAX_PAIR_TRAVEL_M / (this.#generousSpeedKt * METRES_PER_SECOND_PER_KT) * 1e6,
      isCurrent ? LONGEST_AIRBORNE_PAIR_US : AIRBORNE_PAIR_US,
    );
  }

  /** How far the aircraft can have moved between two fixes. */
  betweenM(from: Fix, to: Fix): number {
    if (this.untimed) return from.timeUs === 0 ? Infinity : MAX_REACH_M;
    const seconds = Math.abs(to.timeUs - from.timeUs) / 1e6;
    const taxiing = from.onGround && to.onGround;
    const reportedKt = this.#generousSpeedKt;
    let speedKt = taxiing ? 200 : reportedKt > 1_000 ? reportedKt : 1_000;
    const speedAgeS = Math.abs(to.timeUs - this.speedUs) / 1e6;
    if (speedAgeS < 30) {
      speedKt = Math.min(reportedKt + 4 * Math.max(seconds, speedAgeS), Math.max(speedKt, reportedKt));
    }
    const metresPerSecond = speedKt * METRES_PER_SECOND_PER_KT;
    if (this.isRelayed && !taxiing) {
      return metresPerSecond * (seconds + RELAYED_SLACK.seconds) + RELAYED_SLACK.metres;
    }
    return metresPerSecond * (seconds + TIME_SLACK_S) + (taxiing ? 100 : 500);
  }

  agree(a: Fix, b: Fix, maxReachM = MAX_REACH_M): boolean {
    const reachM = this.betweenM(a, b);
    return reachM <= maxReachM && roughDistanceM(a, b) <= reachM;
  }
}

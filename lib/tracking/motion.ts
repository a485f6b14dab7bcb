import * as fromReport from "../decode/report.ts";
import type { Report } from "../decode/report.ts";
import * as fromRadio from "../protocol/radio.ts";
import { READINGS, VELOCITIES } from "../protocol/series.ts";
import { DETAIL_FIELDS, ON_GROUND_FT, type Tracks } from "../protocol/tracks.ts";
import { altitudesAgree } from "./distance.ts";
import { Changed } from "./observer.ts";
import { Points, Rows } from "./points.ts";
import {
  type Fix,
  type FixSink,
  PositionFinder,
  type Reception,
  SAME_POSITION_US,
  type SavedFinder,
} from "./position_finder.ts";
import { isRuledOut, OWN_OUTRANKS_US, RETRACTED_FT } from "./sources.ts";
import { takeBackSince } from "./shared_address.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Encoding } = fromReport;
const { Source } = fromRadio;

export const SAME_VELOCITY_US: number = VELOCITIES.copyWithinUs;
/** For this long, an altitude from a squitter outranks those of replies. */
const SQUITTER_OUTRANKS_US = 15e6;
/** Some transponders send a stray airborne frame while they taxi. */
export const FRAMES_TO_BE_AIRBORNE = 4;
/** Longer than frames can be out of order. */
const STRAY_FORGOTTEN_US = 6e6;

/** The latest values, by frame time. NaN is unknown. */
class Latest {
  positionUs = NaN;
  latitude = NaN;
  longitude = NaN;
  /** The altitude of the latest position. */
  positionAltitudeFt = NaN;
  altitudeMslFt = NaN;
  /** An index into `POSITION_SOURCES`. */
  source = NaN;
  /** The time of the latest position that the aircraft itself sent. */
  ownPositionUs = NaN;
  /** The time of the last relayed position, if the aircraft's own track rules that position out. */
  ruledOutUs = NaN;
  velocityUs = NaN;
  /** The time of the latest ground speed that the aircraft itself sent. */
  ownVelocityUs = NaN;
  speedKt = NaN;
  trackDeg = NaN;
  verticalFpm = NaN;
  /** The last altitude that agreed with the one before it, from any frame. Replies can make it `ON_GROUND_FT`. */
  altitudeFt = NaN;
  altitudeUs = NaN;
  /** The last altitude heard, believed or not. */
  heardAltitudeFt = NaN;
  heardAltitudeUs = NaN;
  squitterAltitudeUs = NaN;
  surfaceUs = NaN;
  airborneUs = NaN;
  firstAirborneUs = NaN;
  airborneFrames = 0;
}

export interface SavedMotion {
  /** JSON turns NaN into null. */
  latest: Record<string, number | null>;
  finder: SavedFinder;
  relayedFinder?: SavedFinder;
  pointCount: number;
}

/** Hears of each position, and returns its height above sea level, or NaN. */
export type FixListener = (fix: Fix) => number;

/** Where one flight is and has been. */
export class Motion implements FixSink {
  declare private readonly onFix: FixListener;
  readonly latest: Latest = new Latest();
  readonly positions: Points = new Points(SAME_POSITION_US);
  readonly positionDetails: Rows = new Rows(DETAIL_FIELDS);
  readonly velocities: Points = new Points(SAME_VELOCITY_US);
  /** The flight's instruments write these. */
  readonly readings: Rows = new Rows(READINGS.width);
  /** Positions and velocities, those on disk and in earlier segments included. */
  pointCount = 0;
  /** Positions added since the tracker last counted them. */
  newPositions = 0;
  /**
   * Whether the latest vertical rate was measured by GNSS. This is not saved, since the next velocity frame tells it
   * again.
   */
  isGnssRate = false;
  /** For the aircraft's own positions. */
  readonly finder: PositionFinder = new PositionFinder(this);
  #relayedFinder: PositionFinder | undefined;
  #changed = 0;

  constructor(onFix: FixListener = () => NaN) {
    this.onFix = onFix;
  }

  /** The rows that are not on disk yet. */
  get unsaved(): Required<Tracks> {
    return {
      positions: this.positions.unsaved,
      positionDetails: this.positionDetails.unsaved,
      velocities: this.velocities.unsaved,
      readings: this.readings.unsaved,
    };
  }

  /** The arrays are filled again, since growing new ones makes most of a backlog's lasting garbage. */
  markSaved(): void {
    for (const rows of [this.positions, this.positionDetails, this.velocities, this.readings]) {
      rows.markSaved(true);
    }
  }

  get onGround(): boolean {
    return this.latest.surfaceUs > 0 && !(this.latest.airborneUs > this.latest.surfaceUs);
  }

  get hasFlown(): boolean {
    return this.latest.airborneFrames >= FRAMES_TO_BE_AIRBORNE;
  }

  hasLandedBy(timeUs: number): boolean {
    return this.onGround && this.hasFlown && this.latest.firstAirborneUs < timeUs;
  }

  /** Returns `Changed` bits. */
  apply(report: Report, reception: Reception): number {
    const { timeUs } = reception;
    if (report.source !== Source.ADSB && this.#ignoresRelayedAt(timeUs)) {
      return this.applyPosition(report, reception);
    }
    if (!Number.isNaN(report.altitudeFt)) this.#hearAltitude(report, timeUs);
    if (report.isReply) return 0;
    this.#changed = 0;
    const { latest } = this;
    if (report.onGround) {
      if (!(timeUs < latest.surfaceUs)) latest.surfaceUs = timeUs;
      // Stray airborne frames must not add up to a flight, however long the aircraft stands at its gate.
      if (latest.airborneFrames < FRAMES_TO_BE_AIRBORNE && timeUs - latest.airborneUs > STRAY_FORGOTTEN_US) {
        latest.airborneFrames = 0;
        latest.firstAirborneUs = NaN;
      }
    } else if (report.encoding !== Encoding.NONE) {
      if (!(timeUs < latest.airborneUs)) latest.airborneUs = timeUs;
      if (!(timeUs > latest.firstAirborneUs)) latest.firstAirborneUs = timeUs;
      latest.airborneFrames++;
    }
    if (report.speedKt >= 0 || !Number.isNaN(report.verticalFpm)) this.#addVelocity(report, timeUs);
    this.#finderFor(report).see(report, reception);
    return this.#changed;
  }

  /** Takes only the report's position, if it has one. Returns `Changed` bits. */
  applyPosition(report: Report, reception: Reception): number {
    this.#changed = 0;
    if (report.encoding !== Encoding.NONE) this.#finderFor(report).see(report, reception);
    return this.#changed;
  }

  #finderFor({ source }: Report): PositionFinder {
    return source === Source.ADSB ? this.finder : this.#relayedFinder ??= new PositionFinder(this, true);
  }

  #ignoresRelayedAt(timeUs: number): boolean {
    const { ownPositionUs, ruledOutUs } = this.latest;
    return Math.abs(timeUs - ownPositionUs) <= OWN_OUTRANKS_US ||
      Math.abs(timeUs - ruledOutUs) <= OWN_OUTRANKS_US;
  }

  placed(fix: Fix): void {
    const { timeUs, latitude, longitude, altitudeFt, source } = fix;
    const altitudeMslFt = Math.round(this.onFix(fix));
    if (this.#addPosition(fix, fix.onGround ? ON_GROUND_FT : altitudeFt, altitudeMslFt)) {
      this.pointCount++;
      this.newPositions++;
    }
    const { latest } = this;
    if (source !== Source.ADSB) {
      latest.ruledOutUs = isRuledOut(fix, this.finder.lastFix()) ? timeUs : NaN;
      if (this.#ignoresRelayedAt(timeUs)) return;
    }
    if (source === Source.ADSB && !(timeUs < latest.ownPositionUs)) latest.ownPositionUs = timeUs;
    // Relayed positions arrive late, so the aircraft's own position replaces one that is stamped a little later.
    if (timeUs < latest.positionUs - (latest.source > source ? OWN_OUTRANKS_US : 0)) return;
    latest.positionUs = timeUs;
    latest.latitude = latitude;
    latest.longitude = longitude;
    latest.source = source;
    // With two aircraft on one address, only a frame that has been placed is surely this one's.
    if (this.finder.stranger) {
      latest[fix.onGround ? "surfaceUs" : "airborneUs"] = timeUs;
      if (altitudeFt > -Infinity) this.#takeAltitude(altitudeFt, timeUs);
    }
    const isBelieved = !fix.onGround &&
      altitudesAgree(latest.altitudeFt, altitudeFt, timeUs - latest.altitudeUs);
    latest.positionAltitudeFt = isBelieved ? altitudeFt : NaN;
    latest.altitudeMslFt = isBelieved || Number.isNaN(altitudeFt) ? altitudeMslFt : NaN;
    this.#changed |= Changed.POSITION;
  }

  /** The position may be on disk already, so a second row takes it back. */
  retracted(fix: Fix): void {
    this.#addPosition(fix, RETRACTED_FT, NaN);
  }

  /** Takes back the velocities and readings from that time on. They may be on disk already, so a marker row is added. */
  forgetSince(timeUs: number): void {
    for (const rows of [this.velocities, this.readings]) takeBackSince(rows, timeUs);
    const { latest } = this;
    latest.speedKt = latest.trackDeg = latest.verticalFpm = NaN;
    latest.altitudeFt = latest.heardAltitudeFt = latest.positionAltitudeFt;
  }

  #addPosition(
    { timeUs, latitude, longitude, source }: Fix,
    altitudeFt: number,
    altitudeMslFt: number,
  ): boolean {
    const { positions, positionDetails } = this;
    if (!positions.add(timeUs, latitude, longitude, altitudeFt)) return false;
    const at = positionDetails.append();
    positionDetails.values[at] = altitudeMslFt;
    positionDetails.values[at + 1] = source === Source.ADSB ? NaN : source;
    return true;
  }

  #takeAltitude(altitudeFt: number, timeUs: number): void {
    this.latest.altitudeFt = altitudeFt;
    this.latest.altitudeUs = timeUs;
  }

  #addVelocity({ speedKt, trackDeg, verticalFpm, isGnssRate, source }: Report, timeUs: number): void {
    const { latest } = this;
    if (source !== Source.ADSB && Math.abs(timeUs - latest.ownVelocityUs) <= OWN_OUTRANKS_US) return;
    if (source === Source.ADSB && speedKt >= 0 && !(timeUs < latest.ownVelocityUs)) {
      latest.ownVelocityUs = timeUs;
    }
    if (this.velocities.add(timeUs, speedKt, trackDeg, verticalFpm)) this.pointCount++;
    if (timeUs < latest.velocityUs) return;
    latest.velocityUs = timeUs;
    latest.speedKt = speedKt;
    latest.trackDeg = trackDeg;
    latest.verticalFpm = verticalFpm;
    this.isGnssRate = isGnssRate;
    this.#changed |= Changed.VELOCITY;
  }

  #hearAltitude(report: Report, timeUs: number): void {
    const { latest } = this;
    const { isReply } = report;
    const altitudeFt = report.isGroundReply ? ON_GROUND_FT : report.altitudeFt;
    if (timeUs < latest.altitudeUs) return;
    if (!isReply) latest.squitterAltitudeUs = timeUs;
    else if (timeUs - latest.squitterAltitudeUs < SQUITTER_OUTRANKS_US || this.onGround) return;
    // A reply may be a damaged one from another aircraft, so a long gap earns it no more room.
    const sinceUs = Math.min(timeUs - latest.heardAltitudeUs, SQUITTER_OUTRANKS_US);
    const agrees = altitudeFt === latest.heardAltitudeFt ||
      altitudesAgree(latest.heardAltitudeFt, altitudeFt, sinceUs) ||
      (!isReply && altitudesAgree(latest.altitudeFt, altitudeFt, timeUs - latest.altitudeUs));
    if (agrees) this.#takeAltitude(altitudeFt, timeUs);
    latest.heardAltitudeFt = altitudeFt;
    latest.heardAltitudeUs = timeUs;
  }

  save(): SavedMotion {
    return {
      latest: { ...this.latest },
      finder: this.finder.save(),
      relayedFinder: this.#relayedFinder?.save(),
      pointCount: this.pointCount,
    };
  }

  restore(saved: SavedMotion): void {
    for (const name of Object.keys(this.latest) as (keyof Latest)[]) {
      this.latest[name] = saved.latest[name] ?? NaN;
    }
    this.finder.restore(saved.finder);
    if (saved.relayedFinder) {
      (this.#relayedFinder = new PositionFinder(this, true)).restore(saved.relayedFinder);
    }
    this.pointCount = saved.pointCount;
  }
}

import { decodePair } from "../decode/cpr.ts";
import * as fromReport from "../decode/report.ts";
import type { Report } from "../decode/report.ts";
import type { Coordinates } from "../protocol/frame.ts";
import * as fromRadio from "../protocol/radio.ts";
import * as fromSeries from "../protocol/series.ts";
import { roughDistanceM } from "./distance.ts";
import {
  copyOf,
  Fix,
  HELD_FIELDS,
  levelsDiffer,
  locate,
  MAX_INDEPENDENT_REACH_M,
  MAX_REACH_M,
  PLACED_FIELDS,
  Reach,
  restoreFix,
  type SavedFix,
  saveFix,
} from "./fix.ts";
import { isStrangerTo, type Stranger, STRANGER_GONE_US } from "./shared_address.ts";
import { type SavedZoneCheck, ZoneCheck } from "./zone_check.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Encoding } = fromReport;
const { Source } = fromRadio;
const { POSITIONS, Quantity } = fromSeries;

export { Fix };

/** Without times, a frame pairs only with one of the last few. */
const UNTIMED_PAIR_FRAMES = 4;
/** No aircraft moves further between two position frames that follow each other. */
const CLOSE_PAIR_M = 400;
const SEARCHED_FRAMES = 16;
/** Enough for a whole taxi-out, which cannot be placed before take-off when the station is unknown. */
const MAX_HELD_FRAMES = 4_000;
/** Identical frames closer than this are one transmission, heard twice. */
export const SAME_POSITION_US: number = POSITIONS.copyWithinUs;
/** A wrong surface pair lands at least a zone (167 km) away, so one this near the station is right. */
const NEAR_STATION_M = 30_000;
/** When one parity keeps failing, it is the track that is wrong. */
const FAILURES_TO_START_OVER = 3;

/** The circumstances of one frame. */
export interface Reception {
  timeUs: number;
  /** Counts the stations that hear this aircraft, from 0. */
  hearer: number;
  /** Null when it is unknown, or says nothing about where the aircraft is. */
  station: Coordinates | null;
  untimed: boolean;
  tag: number;
}

export interface FixSink {
  /** The fix is reused: copy what you keep. Held frames come late, in time order. */
  placed(fix: Fix): void;
  /** A fix that was placed has turned out to be in the wrong zone. Its frame may be placed again. */
  retracted?(fix: Fix): void;
}

export interface SavedFinder {
  anchors: (SavedFix | null)[];
  held: SavedFix[];
  failures: number[];
  speed: [kt: number, timeUs: number] | null;
  // State of version 1 has none of the fields below.
  zone?: SavedZoneCheck;
  last?: SavedFix | null;
  stranger?: Stranger | null;
  discardedUs?: number;
}

/** A position, and the one or two frames that gave it. */
interface Paired {
  fix: Fix;
  used: Fix[];
}

const scratch = new Fix();

function isCopy(a: Fix, b: Fix): boolean {
  return a.encoding === b.encoding && a.encodedLatitude === b.encodedLatitude &&
    a.encodedLongitude === b.encodedLongitude && Math.abs(a.timeUs - b.timeUs) < SAME_POSITION_US;
}

/**
 * Turns one aircraft's position frames into fixes that can be believed. Frames are held until two fixes
 * that share no frame agree. From then on each frame is decoded against the nearest fix in time, and must
 * lie within the aircraft's reach of it, while fresh pairs go on checking the zone.
 */
export class PositionFinder {
  declare private readonly sink: FixSink;
  declare private readonly isRelayed: boolean;
  /** Another aircraft that sends under this address. Its frames are held, and not placed. */
  stranger: Stranger | null = null;
  /** The time of the fix that was placed last, or NaN. */
  placedUs = NaN;
  /** The last fix from each station, since one may be hours behind another. */
  #anchors: (Fix | undefined)[] = [];
  /** The anchor that was set last. */
  #last: Fix | null = null;
  #held: Fix[] = [];
  /** Failures in a row, by encoding. */
  #failures = [0, 0, 0];
  /** The time of the first of the latest frames that did not fit the track, which may be a stranger's first. */
  #discardedUs = 0;
  declare private readonly reach: Reach;
  declare private readonly zone: ZoneCheck;

  /** Relayed positions need a finder of their own, so that they never pair with the aircraft's or stand in their way. */
  constructor(sink: FixSink, isRelayed = false) {
    this.sink = sink;
    this.isRelayed = isRelayed;
    this.reach = new Reach(isRelayed);
    this.zone = new ZoneCheck(this.reach);
  }

  get holdsSurfaceFrames(): boolean {
    return this.#held.some(({ onGround }) => onGround);
  }

  /** Takes any report of the aircraft. */
  see(report: Report, reception: Reception): void {
    if (report.speedKt >= 0) {
      this.reach.speedKt = report.speedKt;
      this.reach.speedUs = reception.timeUs;
    }
    if (report.encoding === Encoding.NONE) return;
    this.reach.untimed = reception.untimed;
    const frame = frameOf(report, reception);
    const anchor = this.#nearestAnchor(reception);
    const reachM = anchor ? this.reach.betweenM(anchor, frame) : Infinity;
    if (anchor && reachM <= MAX_REACH_M) {
      const stepM = locate(frame, anchor) ? roughDistanceM(anchor, frame) : Infinity;
      if (stepM <= reachM) {
        this.#failures[frame.encoding] = 0;
        const corrected = this.zone.judge(frame, anchor, stepM);
        if (corrected) return this.#release(corrected);
        this.#anchor(frame);
        return this.#place(frame);
      }
      // With its time set to 0, the anchor places no more frames, but still tells the quadrant of surface positions.
      if (!levelsDiffer(anchor, frame) && ++this.#failures[frame.encoding] >= FAILURES_TO_START_OVER) {
        anchor.timeUs = 0;
      }
    }
    this.#hold(copyOf(frame), reception.station, anchor);
  }

  /** Takes the stranger for this flight's own aircraft from now on. */
  followStranger(): void {
    this.stranger = this.#last = null;
    for (const anchor of this.#anchors) if (anchor) anchor.timeUs = 0;
  }

  #nearestAnchor({ hearer, timeUs }: Reception): Fix | undefined {
    let nearest = this.#anchors[hearer];
    if (this.#anchors.length === 1 && nearest) return nearest;
    for (const anchor of this.#anchors) {
      if (anchor && !(nearest && Math.abs(nearest.timeUs - timeUs) <= Math.abs(anchor.timeUs - timeUs))) {
        nearest = anchor;
      }
    }
    return nearest;
  }

  #anchor(fix: Fix): void {
    this.#last = (this.#anchors[fix.hearer] ??= new Fix()).copyFrom(fix);
    this.placedUs = fix.timeUs;
  }

  #place(fix: Fix): void {
    this.zone.note(fix);
    this.sink.placed(fix);
  }

  /** The fix that was placed last, with its time even if it no longer vouches for others. */
  lastFix(): Fix | null {
    return this.#last && Object.assign(copyOf(this.#last), { timeUs: this.placedUs });
  }

  #hold(frame: Fix, station: Coordinates | null, anchor: Fix | undefined): void {
    if (this.#held.push(frame) > MAX_HELD_FRAMES) this.#held.splice(0, MAX_HELD_FRAMES / 10);
    const quadrant = anchor?.timeUs ? anchor : station ?? anchor ?? null;
    if (frame.onGround && !quadrant && frame.encoding !== Encoding.DEGREES) return;
    const recent = this.#held.slice(-SEARCHED_FRAMES).reverse();
    const first = this.#fixAlone(recent, quadrant);
    if (!first) return;
    const { fix, used } = first;
    const others = recent.filter((other) => !used.some((one) => isCopy(one, other)));
    const isVouchedFor = anchor
      ? used.length === 2 && this.reach.agree(anchor, fix, MAX_INDEPENDENT_REACH_M)
      : this.#isAtStation(fix, used, station);
    const agrees = (other: Paired): boolean => this.reach.agree(fix, other.fix, MAX_INDEPENDENT_REACH_M);
    const second = isVouchedFor ? null : this.#pairsIn(others, quadrant).find(agrees);
    if (!isVouchedFor && !second) return;
    // Stale pairs err by whole zones: one way when the even frame is the later one, and the other way when the odd is.
    const isTimely = isVouchedFor || !this.reach.untimed || frame.encoding === Encoding.DEGREES ||
      this.#pairsIn(recent, quadrant).some((other) => other.fix.encoding !== fix.encoding && agrees(other));
    if (!isTimely || this.#noteStranger(fix, second?.used.at(-1))) return;
    this.#held.pop();
    this.#release(fix);
  }

  /** The position of each frame that has one, from itself or with one of the frames after it in the list. */
  *#pairsIn(frames: readonly Fix[], quadrant: Coordinates | null): Generator<Paired> {
    for (let at = 0; at < frames.length; at++) {
      const paired = this.#fixAlone(frames.slice(at), quadrant);
      if (paired) yield paired;
    }
  }

  /** The position of `frames[0]`, from itself or from it and the first of the others that makes a pair. */
  #fixAlone(frames: readonly Fix[], quadrant: Coordinates | null): Paired | null {
    const [frame] = frames;
    const fix = copyOf(frame);
    if (frame.encoding === Encoding.DEGREES) return locate(fix, fix) ? { fix, used: [frame] } : null;
    const windowUs = this.reach.pairWindowUs(frame);
    const partners = frames.filter((other, index) =>
      other.encoding === 1 - frame.encoding && other.onGround === frame.onGround &&
      !levelsDiffer(frame, other) &&
      (this.reach.untimed ? index <= UNTIMED_PAIR_FRAMES : Math.abs(other.timeUs - frame.timeUs) <= windowUs)
    );
    // A frame also makes a pair with one of another aircraft, but the two then land kilometres apart.
    const partner = partners.find((other) => {
      const placed = copyOf(other);
      return decodePair(frame, other, quadrant, fix) && locate(placed, fix) &&
        roughDistanceM(fix, placed) <= CLOSE_PAIR_M;
    }) ?? partners[0];
    return partner && decodePair(frame, partner, quadrant, fix) ? { fix, used: [frame, partner] } : null;
  }

  #isAtStation(fix: Fix, [, partner]: Fix[], station: Coordinates | null): boolean {
    if (!fix.onGround || !partner || !station || roughDistanceM(fix, station) > NEAR_STATION_M) return false;
    const other = copyOf(partner);
    return locate(other, fix) && this.reach.agree(fix, other);
  }

  /** True when the confirmed fix is another aircraft's. `oldest` is the first of the frames that confirmed it. */
  #noteStranger(fix: Fix, oldest: Fix = fix): boolean {
    const last = this.lastFix();
    if (!last || this.isRelayed) return false;
    const firstHeldUs = this.#held.find(({ timeUs }) => fix.timeUs - timeUs < STRANGER_GONE_US)!.timeUs;
    const alternates = last.hearer === fix.hearer && last.timeUs > oldest.timeUs && last.timeUs <= fix.timeUs;
    if (!isStrangerTo(last, fix, this.reach, { isProven: this.zone.isProven, alternates })) return false;
    const firstUs = fix.timeUs - this.#discardedUs < STRANGER_GONE_US ? this.#discardedUs : Infinity;
    this.stranger ??= {
      firstUs: Math.min(firstUs, firstHeldUs),
      confirmedUs: fix.timeUs,
      lastUs: 0,
      idents: [],
    };
    this.stranger.lastUs = fix.timeUs;
    return true;
  }

  /** Places the held frames, working outwards in time from the confirmed fix. */
  #release(confirmed: Fix): void {
    const last = this.lastFix();
    const goesOn = last !== null && this.reach.agree(last, confirmed, MAX_INDEPENDENT_REACH_M);
    const misplaced = goesOn ? [] : this.zone.startOver(confirmed);
    for (const fix of misplaced) this.sink.retracted?.(fix);
    const frames = [...misplaced, ...this.#held].sort((a, b) => a.timeUs - b.timeUs);
    const outOfReach: Fix[] = [];
    const discardedUs: number[] = [];
    const follow = (outwards: Fix[]): Fix[] => {
      const fixes: Fix[] = [];
      for (const frame of outwards) {
        const from = fixes.at(-1) ?? confirmed;
        if (this.reach.betweenM(from, frame) > MAX_REACH_M) outOfReach.push(frame);
        else if (locate(frame, from) && this.reach.agree(from, frame)) fixes.push(frame);
        else discardedUs.push(frame.timeUs);
      }
      return fixes;
    };
    const earlier = follow(frames.filter((frame) => frame.timeUs <= confirmed.timeUs).reverse()).reverse();
    const later = follow(frames.filter((frame) => frame.timeUs > confirmed.timeUs));
    this.#held = outOfReach.slice(0, SEARCHED_FRAMES).reverse();
    if (discardedUs.length > 0) this.#discardedUs = Math.min(...discardedUs);
    this.#failures.fill(0);
    this.#anchor(confirmed);
    for (const fix of [...earlier, confirmed, ...later]) this.#place(fix);
  }

  save(): SavedFinder {
    const { speedKt, speedUs } = this.reach;
    const last = this.lastFix();
    return {
      anchors: Array.from(this.#anchors, (fix) => fix ? saveFix(fix, PLACED_FIELDS) : null),
      held: this.#held.map((frame) => saveFix(frame, HELD_FIELDS)),
      failures: [...this.#failures],
      speed: speedKt >= 0 ? [speedKt, speedUs] : null,
      zone: this.zone.save(),
      last: last && saveFix(last, PLACED_FIELDS),
      stranger: this.stranger && structuredClone(this.stranger),
      discardedUs: this.#discardedUs,
    };
  }

  restore(saved: SavedFinder): void {
    this.#anchors = saved.anchors.map((fix) => fix ? restoreFix(fix, PLACED_FIELDS) : undefined);
    this.#held = saved.held.map((frame) => restoreFix(frame, HELD_FIELDS));
    this.#failures = [...saved.failures];
    [this.reach.speedKt, this.reach.speedUs] = saved.speed ?? [NaN, NaN];
    if (saved.zone) this.zone.restore(saved.zone);
    this.#last = saved.last ? restoreFix(saved.last, PLACED_FIELDS) : null;
    this.placedUs = this.#last?.timeUs ?? NaN;
    this.stranger = saved.stranger ? structuredClone(saved.stranger) : null;
    this.#discardedUs = saved.discardedUs ?? 0;
  }
}

/** The result is valid until the next call. */
function frameOf(report: Report, { timeUs, tag, hearer, station }: Reception): Fix {
  scratch.timeUs = timeUs;
  scratch.altitudeFt = report.altitudeFt;
  scratch.onGround = report.onGround;
  scratch.tag = tag;
  scratch.encoding = report.encoding;
  scratch.encodedLatitude = report.encodedLatitude;
  scratch.encodedLongitude = report.encodedLongitude;
  scratch.gnssAltitudeFt = report.valueFor(Quantity.gnss_altitude);
  scratch.source = report.source;
  scratch.signalDbfs = report.signalDbfs;
  scratch.hearer = hearer;
  scratch.showsRange = station !== null && report.source === Source.ADSB;
  return scratch;
}

/** Collects one aircraft's decoded values in time order, and cuts them into tracks where a flight ends. Pure. */
import type { Aircraft, Emergency, EndReason, ImportFormat } from "../../protocol/flight.ts";
import { POSITIONS, READINGS, VELOCITIES } from "../../protocol/series.ts";
import { ON_GROUND_FT } from "../../protocol/tracks.ts";
import { FRAMES_TO_BE_AIRBORNE } from "../../tracking/motion.ts";
import { Rows } from "../../tracking/points.ts";
import { endOfStepUs } from "../../tracking/readings.ts";
import { MAX_FLIGHT_POINTS } from "../../tracking/track.ts";
import { type Change, LONGEST_FLIGHT_US, type Track } from "./track.ts";

/** A day of replies from an aircraft that stands next to the antenna. */
const MAX_MESSAGES = 2_000_000;
/** Two stations' lines, or two threads', are never this far out of order. A longer step back begins a new track. */
const MAX_DISORDER_US = 60e6;
const USUAL_TRACE_POINTS = 400;

export interface TrackSink {
  /** The silence that ends a flight. */
  ttlUs: number;
  track(track: Track): void;
}

function noteChange<Value>(changes: Change<Value>[], timeUs: number, value: Value): void {
  if (changes.at(-1)?.[1] !== value) changes.push([timeUs, value]);
}

export class TrackBuilder {
  /** The latest time so far. */
  lastUs = NaN;
  #timeUs = NaN;
  readonly #heard = new Rows(1);
  readonly #positions = new Rows(POSITIONS.width);
  readonly #velocities = new Rows(VELOCITIES.width);
  readonly #readings = new Rows(READINGS.width);
  #idents: Change<string>[] = [];
  #squawks: Change<string>[] = [];
  #emergencies: Change<Emergency>[] = [];
  #beginsAnew = false;
  #beganAtTurnaround = false;
  #airborneInARow = 0;
  #hasFlown = false;

  /** `aircraft` may gain fields until a track is handed on. */
  constructor(
    private readonly format: ImportFormat,
    readonly aircraft: Aircraft,
    private readonly sink: TrackSink,
  ) {}

  get ident(): string | undefined {
    return this.#idents.at(-1)?.[1];
  }

  /** Call this for a track that may continue one from another file, in which the aircraft may have flown and landed. */
  assumeFlown(): void {
    this.#hasFlown = true;
  }

  /**
   * Begins a point or a line. The values that follow are of this time. `startsLeg` means that the file marks a new leg
   * here.
   */
  at(timeUs: number, ident?: string, startsLeg = false): void {
    const heard = this.#heard;
    if (timeUs - this.lastUs > this.sink.ttlUs || this.lastUs - timeUs > MAX_DISORDER_US) this.end();
    // As in the tracker, a new callsign on the ground after a flight begins the next flight.
    const isRenamed = ident !== undefined && this.ident !== undefined && ident !== this.ident;
    const isTurnaround = isRenamed && this.#hasFlown && this.#airborneInARow === 0;
    // readsb marks a leg somewhere between the landing and the take-off, and the callsign may have changed before that.
    const isNewLeg = isTurnaround || startsLeg && (this.#hasFlown || !this.#beganAtTurnaround);
    const pointCount = this.#positions.used / POSITIONS.width + this.#velocities.used / VELOCITIES.width;
    const isFull = pointCount >= MAX_FLIGHT_POINTS || heard.used >= MAX_MESSAGES ||
      timeUs - heard.values[0] > LONGEST_FLIGHT_US;
    // `lastUs` is NaN before the first point, and the negated comparisons hold then too.
    if ((isNewLeg || isFull) && !(timeUs <= this.lastUs)) {
      this.end({ atUs: timeUs, reason: isNewLeg ? "turnaround" : "size_cap" });
      this.#beginsAnew = true;
      this.#beganAtTurnaround = isTurnaround;
    }
    // Only one trace is in memory at a time, so reserving room costs little, and spares the garbage of growing the
    // arrays.
    if (heard.used === 0 && this.format === "readsb") {
      for (const rows of [this.#positions, this.#velocities, this.#readings]) {
        rows.reserve(USUAL_TRACE_POINTS);
      }
    }
    const at = heard.append();
    heard.values[at] = this.#timeUs = timeUs;
    if (!(timeUs <= this.lastUs)) this.lastUs = timeUs;
    if (ident !== undefined) noteChange(this.#idents, timeUs, ident);
  }

  /** `altitudeFt` is `ON_GROUND_FT` on the ground. What is unknown is NaN, and so is the source of ADS-B. */
  position(latitude: number, longitude: number, altitudeFt: number, mslFt: number, source: number): void {
    const at = this.#positions.append();
    const { values } = this.#positions;
    values[at] = this.#timeUs;
    values[at + 1] = latitude;
    values[at + 2] = longitude;
    values[at + 3] = altitudeFt;
    values[at + 4] = mslFt;
    values[at + 5] = source;
    this.#airborneInARow = altitudeFt === ON_GROUND_FT ? 0 : this.#airborneInARow + 1;
    this.#hasFlown ||= this.#airborneInARow >= FRAMES_TO_BE_AIRBORNE;
  }

  velocity(speedKt: number, trackDeg: number, verticalFpm: number): void {
    if (Number.isNaN(speedKt) && Number.isNaN(trackDeg) && Number.isNaN(verticalFpm)) return;
    const at = this.#velocities.append();
    const { values } = this.#velocities;
    values[at] = this.#timeUs;
    values[at + 1] = speedKt;
    values[at + 2] = trackDeg;
    values[at + 3] = verticalFpm;
  }

  /** `quantity` is one of `Quantity`. The values of one step of the readings share a row. */
  reading(quantity: number, value: number): void {
    if (Number.isNaN(value)) return;
    const rows = this.#readings;
    let at = rows.used - READINGS.width;
    if (at < 0 || endOfStepUs(rows.values[at]) !== endOfStepUs(this.#timeUs)) {
      at = rows.append();
      rows.values.fill(NaN, at, at + READINGS.width);
    }
    rows.values[at] = this.#timeUs;
    rows.values[at + 1 + quantity] = value;
  }

  /** 0000 is what a transponder sends before a code is set. */
  squawk(code: string): void {
    if (/^[0-7]{4}$/.test(code) && code !== "0000") noteChange(this.#squawks, this.#timeUs, code);
  }

  emergency(kind: Emergency): void {
    noteChange(this.#emergencies, this.#timeUs, kind);
  }

  /** Hands on what has been collected. */
  end(next?: { atUs: number; reason: EndReason }): void {
    const all = [this.#heard, this.#positions, this.#velocities, this.#readings];
    const [heardUs, positions, velocities, readings] = all.map((rows) => rows.unsaved);
    if (heardUs.length > 0) {
      this.sink.track({
        format: this.format,
        aircraft: { ...this.aircraft },
        heardUs: heardUs.sort(),
        series: { positions, velocities, readings },
        idents: this.#idents,
        squawks: this.#squawks,
        emergencies: this.#emergencies,
        beginsAnew: this.#beginsAnew,
        end: next ?? null,
      });
    }
    for (const rows of all) rows.markSaved();
    [this.#idents, this.#squawks, this.#emergencies] = [[], [], []];
    this.#beginsAnew = this.#beganAtTurnaround = this.#hasFlown = false;
    this.#airborneInARow = 0;
    this.lastUs = NaN;
  }
}

import type { Movement } from "../protocol/flight.ts";
import { type Coordinates, formatAddress } from "../protocol/frame.ts";
import type { Advisory, InstrumentValues, PositionSource } from "../protocol/radio.ts";
import { READINGS } from "../protocol/series.ts";
import { distanceNm, METRES_PER_NM } from "../protocol/sphere.ts";
import { formatTime, US_PER_SECOND } from "../protocol/time.ts";
import { ZERO_CELSIUS_K } from "../protocol/units.ts";
import { type FlightKind, isLightAircraft } from "./airspace.ts";
import { Avionics } from "./avionics.ts";
import type { AdvisoryKind } from "./encode_advisory.ts";
import type { Identity } from "./identity.ts";
import { MOVEMENT_HEARD_WITHIN_FT, spanOfMovement } from "./movements.ts";
import { interpolate, type State, type Waypoint } from "./path.ts";
import { meanSignalDbfs, TENTHS_PER_DB } from "./signal.ts";
import { STILL_AIR, Weather } from "./weather.ts";

/** The silence that ends a flight in the archive, unless `FLIGHT_TTL_SECONDS` is set. */
const USUAL_TTL_SECONDS = 300;

/** What a flight's navigation claims for itself: with satellite-based augmentation, and without. */
const AUGMENTED = { nic: 9, nacP: 10, nacV: 2, sil: 3 };
const UNAUGMENTED = { nic: 8, nacP: 9, nacV: 1, sil: 3 };

export interface TrueAdvisory {
  /** UAT says only that there is one. */
  advisory: AdvisoryKind | "unspecified";
  threat?: number;
  beginUs: number;
  endUs: number;
}

/** A time in which the station heard a flight, from one frame to another. */
export interface Stretch {
  firstUs: number;
  lastUs: number;
  frameCount: number;
}

/** The values that are present, rounded as a flight record rounds them. */
function asReading(values: InstrumentValues): Record<string, unknown> {
  return Object.fromEntries(READINGS.columns.flatMap(({ name, steps }) => {
    const value = values[name as keyof InstrumentValues];
    if (value === undefined) return [];
    return [[name, typeof value === "number" ? Math.round(value * steps) / steps : value]];
  }));
}

/** What really happened to one simulated flight. The times and counts grow with each frame that is heard. */
export class TrueFlight {
  readonly address: number;
  readonly icaoHex: string;
  readonly callsign: string;
  readonly squawk: string;
  readonly category: string;
  firstUs = NaN;
  lastUs = NaN;
  frameCount = 0;
  positionCount = 0;
  /**
   * The times in which the flight was heard, in order. There is one stretch, unless a blind sector or a floor hides a
   * part of the flight.
   */
  readonly stretches: Stretch[] = [];
  /** When the squawk changes to 7700. */
  emergencyUs = Infinity;
  advisory: TrueAdvisory | null = null;
  /** Without ADS-B, the aircraft sends only replies, and its positions are results of MLAT. */
  hasAdsb = true;
  /** The greatest range of the positions that the aircraft sent itself. */
  maxRangeNm = 0;
  /** The levels of the frames that the aircraft sent itself. */
  readonly signal = { samples: 0, sumTenths: 0, peakTenths: 0 };
  readonly accuracy: typeof AUGMENTED;
  readonly avionics: Avionics;

  /** `pathStartUs` is the time of the first waypoint, which may lie before the first frame. */
  constructor(
    identity: Identity,
    readonly kind: FlightKind,
    readonly path: readonly Waypoint[],
    readonly pathStartUs: number,
    readonly station: Coordinates = path[0],
    readonly weather: Weather = new Weather(STILL_AIR, station),
  ) {
    this.address = identity.address;
    this.icaoHex = formatAddress(identity.address);
    this.callsign = identity.callsign;
    this.squawk = identity.squawk;
    this.category = identity.category;
    this.accuracy = identity.address % 3 === 0 ? AUGMENTED : UNAUGMENTED;
    this.avionics = new Avionics(path, weather, pathStartUs, !isLightAircraft(kind) && kind !== "helicopter");
  }

  /** Adds frames that were heard to the latest stretch. */
  countFrames(timeUs: number, count: number): void {
    const stretch = this.stretches[this.stretches.length - 1];
    if (this.frameCount === 0) this.firstUs = timeUs;
    this.lastUs = stretch.lastUs = timeUs;
    this.frameCount += count;
    stretch.frameCount += count;
  }

  /** The flights that an archive makes of this one: the stretches, joined across silences of up to `ttlSeconds`. */
  archivedFlights(ttlSeconds: number = USUAL_TTL_SECONDS): Stretch[] {
    const flights: Stretch[] = [];
    for (const stretch of this.stretches) {
      const latest = flights.at(-1);
      if (latest && stretch.firstUs - latest.lastUs <= ttlSeconds * US_PER_SECOND) {
        latest.lastUs = stretch.lastUs;
        latest.frameCount += stretch.frameCount;
      } else flights.push({ ...stretch });
    }
    return flights;
  }

  /**
   * The movements in order, at the times when they really happened, even where that was just before the first frame or
   * after the last.
   */
  get movements(): Movement[] {
    return this.movementsHeardWithin(MOVEMENT_HEARD_WITHIN_FT);
  }

  /** The movements whose approach or climb was heard within `heightFt` of their lowest point. */
  movementsHeardWithin(heightFt: number): Movement[] {
    return this.path.flatMap(({ movement, seconds }, at) => {
      if (movement === undefined) return [];
      const [fromSeconds, toSeconds] = spanOfMovement(this.path, at, heightFt);
      if (this.#stretchesDuring(this.#timeUs(fromSeconds), this.#timeUs(toSeconds)).length === 0) return [];
      const { kind, airport, runway } = movement;
      return [{ kind, timestamp: formatTime(this.#timeUs(seconds)), airport, runway }];
    });
  }

  /** Where the aircraft was, exactly as a position or velocity frame of that time says. */
  stateAt(timeUs: number): State {
    const to = this.#legAt(timeUs);
    return interpolate(this.path[to - 1], this.path[to], (timeUs - this.pathStartUs) / US_PER_SECOND);
  }

  /** The aircraft's true height above sea level. */
  altitudeMslAt(timeUs: number): number {
    return this.weather.heightMslFt(this.stateAt(timeUs).altitudeFt);
  }

  /** What the instruments showed and the state of the air, unrounded, whether or not the aircraft sends those values. */
  readingAt(timeUs: number): InstrumentValues {
    const { avionics, weather, accuracy } = this;
    const state = this.stateAt(timeUs);
    const leg = this.#legAt(timeUs);
    const air = avionics.airData(state, leg);
    const panel = avionics.panel(leg);
    const gnssFt = avionics.gnssHeightFt(state);
    return {
      gnss_altitude: gnssFt,
      gnss_minus_baro: gnssFt - state.altitudeFt,
      selected_altitude: panel.selectedAltitudeFt,
      selected_heading: panel.selectedHeadingDeg ?? undefined,
      qnh: weather.settingHpa(state.altitudeFt),
      nav_modes: panel.modes ?? undefined,
      indicated_airspeed: air.indicatedAirspeedKt ?? undefined,
      true_airspeed: air.trueAirspeedKt ?? undefined,
      mach: air.mach ?? undefined,
      magnetic_heading: air.magneticHeadingDeg ?? undefined,
      roll: air.rollDeg,
      track_rate: air.trackRateDegPerSecond,
      ...this.hasAdsb && { nic: accuracy.nic, nac_p: accuracy.nacP, nac_v: accuracy.nacV, sil: accuracy.sil },
      wind_speed: weather.windKt(state.altitudeFt),
      wind_direction: weather.windFromDeg(state.altitudeFt),
      temperature: weather.temperatureK(state.altitudeFt) - ZERO_CELSIUS_K,
    };
  }

  /** The level about which the flight's frames fade. */
  signalAt(timeUs: number): number {
    const state = this.stateAt(timeUs);
    return meanSignalDbfs(distanceNm(this.station, state), state.altitudeFt, this.avionics.isEnhanced);
  }

  get positionSources(): PositionSource[] {
    return this.positionCount === 0 ? [] : [this.hasAdsb ? "adsb" : "mlat"];
  }

  /** The flight's advisory, as far as the station heard it. */
  get advisories(): Advisory[] {
    if (!this.advisory) return [];
    const { advisory, threat, beginUs, endUs } = this.advisory;
    const heard = this.#stretchesDuring(beginUs, endUs);
    if (heard.length === 0) return [];
    return [{
      timestamp: formatTime(Math.max(beginUs, heard[0].firstUs)),
      last_heard: formatTime(Math.min(endUs, heard[heard.length - 1].lastUs)),
      advisory,
      ...threat !== undefined && { threat: formatAddress(threat) },
    }];
  }

  #stretchesDuring(fromUs: number, toUs: number): Stretch[] {
    return this.stretches.filter(({ firstUs, lastUs }) => firstUs <= toUs && lastUs >= fromUs);
  }

  #timeUs(pathSeconds: number): number {
    return Math.round(this.pathStartUs + pathSeconds * US_PER_SECOND);
  }

  /** The times of a stretch's ends, and of the waypoints between them. */
  #trackTimesUs({ firstUs, lastUs }: Stretch): number[] {
    const turnsUs = this.path.map(({ seconds }) => this.#timeUs(seconds));
    return [firstUs, ...turnsUs.filter((timeUs) => timeUs > firstUs && timeUs < lastUs), lastUs];
  }

  /** The altitudes of a stretch's airborne points. The points of lift-off and touchdown count as flown. */
  #flownFt(stretch: Stretch): number[] {
    const states = this.#trackTimesUs(stretch).map((timeUs) => this.stateAt(timeUs));
    const isFlown = (at: number): boolean =>
      states.slice(Math.max(0, at - 1), at + 2).some(({ onGround }) => !onGround);
    return states.filter((_, at) => isFlown(at)).map(({ altitudeFt }) => Math.round(altitudeFt));
  }

  #legAt(timeUs: number): number {
    const seconds = (timeUs - this.pathStartUs) / US_PER_SECOND;
    let [low, high] = [1, this.path.length - 1];
    while (low < high) {
      const middle = low + high >> 1;
      if (this.path[middle].seconds > seconds) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** One line of a truth file, with the flight record's names. The track is straight between its points. */
  toJSON(): Record<string, unknown> {
    const timesUs = this.#trackTimesUs(this);
    const flownFt = this.stretches.flatMap((stretch) => this.#flownFt(stretch));
    const { samples, sumTenths, peakTenths } = this.signal;
    return {
      icao_hex: this.icaoHex,
      ident: this.callsign,
      squawk: this.squawk,
      category: this.category,
      kind: this.kind,
      first_message: formatTime(this.firstUs),
      last_message: formatTime(this.lastUs),
      total_messages: this.frameCount,
      position_messages: this.positionCount,
      emergency_at: this.emergencyUs <= this.lastUs ? formatTime(this.emergencyUs) : null,
      stretches: this.stretches.map(({ firstUs, lastUs, frameCount }) => ({
        first_message: formatTime(firstUs),
        last_message: formatTime(lastUs),
        total_messages: frameCount,
      })),
      archived_flights: this.archivedFlights().length,
      movements: this.movements,
      track: timesUs.map((timeUs) => {
        const state = this.stateAt(timeUs);
        return {
          timestamp: formatTime(timeUs),
          latitude: Number(state.latitude.toFixed(6)),
          longitude: Number(state.longitude.toFixed(6)),
          altitude: Math.round(state.altitudeFt),
          velocity: Math.round(state.speedKt),
          heading: Math.round(state.trackDeg) % 360,
          on_ground: state.onGround,
          altitude_msl: Math.round(this.weather.heightMslFt(state.altitudeFt)),
        };
      }),
      readings: timesUs.map((timeUs) => ({
        timestamp: formatTime(timeUs),
        ...asReading(this.readingAt(timeUs)),
      })),
      ...flownFt.length > 0 && { min_altitude: Math.min(...flownFt), max_altitude: Math.max(...flownFt) },
      position_sources: this.positionSources,
      advisories: this.advisories,
      reception: [{
        frames: this.frameCount,
        ...this.maxRangeNm > 0 && { max_range_m: Math.round(this.maxRangeNm * METRES_PER_NM) },
        signal: Math.round(sumTenths / samples) / TENTHS_PER_DB,
        signal_peak: peakTenths / TENTHS_PER_DB,
      }],
    };
  }
}

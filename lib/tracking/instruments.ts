/**
 * One aircraft's instruments, as one station hears them. What they show depends only on that station's frames, and so
 * not on how those were mixed with another station's on their way here.
 */
import { qnhCorrectionFt, temperatureC } from "../decode/atmosphere.ts";
import { COMM_B_QUANTITIES, inferCommB, type OwnTrack } from "../decode/comm_b.ts";
import { type Report, Supplement } from "../decode/report.ts";
import { nicOf } from "../decode/status.ts";
import * as fromRadio from "../protocol/radio.ts";
import * as fromSeries from "../protocol/series.ts";
import { altitudesAgree, repliesAgree } from "./distance.ts";
import type { Fix } from "./fix.ts";
import { Gauges, type ReadingSink, type SavedGauges } from "./gauges.ts";
import { altitudeMslFt, isWeatherSetting } from "./height.ts";
import { declinationDeg, findWind, type Wind } from "./wind.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Source } = fromRadio;
const { Quantity, QUANTITY_NAMES, READING_EVERY_US } = fromSeries;

/** How long a value may be used, by what it is used for. */
const FRESH_US = {
  toJudgeReplies: 10e6,
  toDoubtReplies: 60e6,
  airData: 2e6,
  place: 60e6,
  height: 30e6,
  qnh: 120e6,
  ground: 60e6,
};
/** The most that an altimeter on the ground moves with the weather and the slope, the highest airfield, and the fastest roll. */
const ON_THE_GROUND = { driftFt: 500, highestFt: 16_000, fastestKt: 200 };
/** An aircraft that banks more than this is turning, and its heading and its track are then of different moments. */
const LEVEL_WINGS_DEG = 3;
/** Below this, the steps of the airspeed and the Mach number make the temperature uncertain by over 4 K. */
const SLOWEST_MACH_FOR_TEMPERATURE = 0.4;
/** The weather is derived twice for each reading. The steps are fixed on the clock, so that segments agree on them. */
const WEATHER_EVERY_US = READING_EVERY_US / 2;
const STRONGEST_WIND_KT = 250;
const [COLDEST_C, HOTTEST_C] = [-90, 55];
const AIR_DATA = 1 << Quantity.magnetic_heading | 1 << Quantity.true_airspeed;
const WIND = 1 << Quantity.wind_speed | 1 << Quantity.wind_direction;
const { altitude: ALTITUDE } = Quantity;

/** What the aircraft's own frames said last. NaN is unknown. */
class Known {
  speedKt = NaN;
  trackDeg = NaN;
  verticalFpm = NaN;
  velocityUs = NaN;
  latitude = NaN;
  longitude = NaN;
  placeUs = NaN;
  /** NaN once an airborne position has followed. */
  surfaceUs = NaN;
  /** The altitude of the first of the replies in a row that have claimed the ground. */
  groundFt = NaN;
  /** The last step of `WEATHER_EVERY_US` in which the wind was derived. */
  weatherStep = NaN;
  version = -1;
  nicSupplements = 0;
  hasTrueHeadings = 0;
}

export interface SavedInstruments {
  known: Record<string, number | null>;
  gauges: SavedGauges;
}

const own: OwnTrack = { altitudeFt: NaN, speedKt: NaN, trackDeg: NaN, verticalFpm: NaN };
const wind: Wind = { speedKt: NaN, directionDeg: NaN };
/** By `Quantity`. */
const weather = new Float64Array(QUANTITY_NAMES.length);

export class Instruments {
  declare readonly gauges: Gauges;
  readonly #known = new Known();
  #qnhHpa = NaN;
  #qnhCorrectionFt = NaN;

  constructor(sink?: ReadingSink) {
    this.gauges = new Gauges(sink);
  }

  /** Whether a reply's altitude shows it to be another aircraft's, with an address that damage has changed. */
  contradicts({ altitudeFt }: Report, timeUs: number): boolean {
    const believedFt = this.gauges.valueAt(ALTITUDE, timeUs, FRESH_US.toDoubtReplies);
    return !Number.isNaN(altitudeFt + believedFt) &&
      !repliesAgree(believedFt, altitudeFt, timeUs - this.gauges.confirmedUs(ALTITUDE));
  }

  /** Whether an altitude has been confirmed lately, by which a reply can be judged. */
  knowsAltitude(timeUs: number): boolean {
    return !Number.isNaN(this.gauges.valueAt(ALTITUDE, timeUs, FRESH_US.toDoubtReplies));
  }

  /**
   * Adds to the report what only the aircraft's other frames can tell, and then takes the report's values. The caller
   * has taken the Comm-B field out of a reply that `contradicts` the aircraft.
   */
  hear(report: Report, timeUs: number): void {
    const { source, isReply, values } = report;
    if (source !== Source.ADSB && source !== Source.ADSR) {
      // What a server or a radar has measured is no reading of the aircraft's. But a target may have no other height.
      const height = report.given & 1 << Quantity.gnss_altitude;
      if (source === Source.TISB) this.gauges.hear(values, height, timeUs, true);
      return;
    }
    if (!isReply) this.#hearSquitter(report, timeUs);
    else if (report.commBAt >= 0) inferCommB(this.#ownTrack(timeUs, FRESH_US.toJudgeReplies), report);
    if (report.isGroundReply) report.isGroundReply = this.#believesGround(report.altitudeFt);
    else if (isReply && !Number.isNaN(report.altitudeFt)) this.#known.groundFt = NaN;
    let { given } = report;
    if (!Number.isNaN(report.altitudeFt) && !this.#isOnGround(timeUs)) {
      values[ALTITUDE] = report.altitudeFt;
      given |= 1 << ALTITUDE;
    }
    // An altitude on the ground is no reading, but still tells the aircraft's replies from a neighbour's.
    if (given !== 0) {
      this.gauges.hear(values, given, timeUs, isReply, report.isGroundReply ? 1 << ALTITUDE : 0);
    }
    if (given & AIR_DATA && this.#isWeatherDue(timeUs)) this.#deriveWeather(timeUs);
  }

  /** A transponder's ground switch can stick. The aircraft then claims the ground while it climbs, or flies fast. */
  #believesGround(altitudeFt: number): boolean {
    const known = this.#known;
    if (Number.isNaN(known.groundFt)) known.groundFt = altitudeFt;
    return Math.abs(altitudeFt - known.groundFt) <= ON_THE_GROUND.driftFt &&
      altitudeFt < ON_THE_GROUND.highestFt && !(known.speedKt > ON_THE_GROUND.fastestKt);
  }

  /** False when no Comm-B register could change anything now, as for nearly half of the replies in a radar's burst. */
  needsRegisters(timeUs: number): boolean {
    return this.#isWeatherDue(timeUs) || !this.gauges.ignoresReplies(COMM_B_QUANTITIES, timeUs);
  }

  #isWeatherDue(timeUs: number): boolean {
    return Math.floor(timeUs / WEATHER_EVERY_US) !== this.#known.weatherStep;
  }

  /** Takes a position that this station has heard, and returns its height above sea level, or NaN. */
  place(fix: Fix): number {
    const { gauges } = this;
    const { timeUs, altitudeFt } = fix;
    const known = this.#known;
    known.latitude = fix.latitude;
    known.longitude = fix.longitude;
    known.placeUs = timeUs;
    if (fix.onGround) return NaN;
    let gnssFt = altitudeFt + gauges.valueAt(Quantity.gnss_minus_baro, timeUs, FRESH_US.height);
    const believedFt = gauges.valueAt(Quantity.gnss_altitude, timeUs, FRESH_US.height);
    if (altitudesAgree(believedFt, fix.gnssAltitudeFt, timeUs - gauges.confirmedUs(Quantity.gnss_altitude))) {
      gnssFt = fix.gnssAltitudeFt;
    }
    // An aircraft that vouches for no position has lost its satellites, or is being jammed.
    if (gauges.valueAt(Quantity.nic, timeUs, FRESH_US.height) === 0) gnssFt = NaN;
    return altitudeMslFt(fix, altitudeFt, gnssFt, this.#qnhCorrectionAt(timeUs));
  }

  #qnhCorrectionAt(timeUs: number): number {
    const qnhHpa = this.gauges.valueAt(Quantity.qnh, timeUs, FRESH_US.qnh);
    if (!isWeatherSetting(qnhHpa)) return NaN;
    if (qnhHpa !== this.#qnhHpa) this.#qnhCorrectionFt = qnhCorrectionFt(this.#qnhHpa = qnhHpa);
    return this.#qnhCorrectionFt;
  }

  #isOnGround(timeUs: number): boolean {
    return Math.abs(timeUs - this.#known.surfaceUs) < FRESH_US.ground;
  }

  #hearSquitter(report: Report, timeUs: number): void {
    const known = this.#known;
    if (report.speedKt >= 0) {
      known.speedKt = report.speedKt;
      known.trackDeg = report.trackDeg;
      known.verticalFpm = report.verticalFpm;
      known.velocityUs = timeUs;
    }
    if (report.onGround || report.encoding >= 0) known.surfaceUs = report.onGround ? timeUs : NaN;
    if (report.adsbVersion >= 0) {
      known.version = report.adsbVersion;
      known.nicSupplements = report.nicSupplements;
      known.hasTrueHeadings = report.hasTrueHeadings ? 1 : 0;
    } else if (report.positionType >= 0) {
      const supplements = known.nicSupplements | report.nicSupplements & Supplement.B;
      const nic = nicOf(report.positionType, known.version, supplements);
      if (nic >= 0) report.give(Quantity.nic, nic);
    } else if (known.hasTrueHeadings) report.given &= ~(1 << Quantity.magnetic_heading);
  }

  /** The result is valid until the next call. */
  #ownTrack(timeUs: number, withinUs: number): OwnTrack {
    const known = this.#known;
    const isFresh = Math.abs(timeUs - known.velocityUs) <= withinUs;
    own.speedKt = isFresh ? known.speedKt : NaN;
    own.trackDeg = isFresh ? known.trackDeg : NaN;
    own.verticalFpm = isFresh ? known.verticalFpm : NaN;
    own.altitudeFt = this.gauges.valueAt(ALTITUDE, timeUs, withinUs);
    return own;
  }

  /** Derives the temperature and the wind from confirmed values. The results must be confirmed too, as any value must. */
  #deriveWeather(timeUs: number): void {
    const { gauges } = this;
    const airspeedKt = gauges.valueAt(Quantity.true_airspeed, timeUs, FRESH_US.airData);
    const rollDeg = gauges.valueAt(Quantity.roll, timeUs, FRESH_US.airData);
    if (!(airspeedKt > 0 && Math.abs(rollDeg) <= LEVEL_WINGS_DEG) || this.#isOnGround(timeUs)) return;

    const mach = gauges.valueAt(Quantity.mach, gauges.confirmedUs(Quantity.true_airspeed), FRESH_US.airData);
    const celsius = mach >= SLOWEST_MACH_FOR_TEMPERATURE ? temperatureC(airspeedKt, mach) : NaN;
    if (celsius >= COLDEST_C && celsius <= HOTTEST_C) {
      weather[Quantity.temperature] = celsius;
      gauges.hear(weather, 1 << Quantity.temperature, timeUs, true);
    }

    const headingDeg = gauges.valueAt(Quantity.magnetic_heading, timeUs, FRESH_US.airData);
    if (Number.isNaN(headingDeg) || !(Math.abs(timeUs - this.#known.placeUs) <= FRESH_US.place)) return;
    const trueHeadingDeg = headingDeg + declinationDeg(this.#known, timeUs);
    findWind(this.#ownTrack(timeUs, FRESH_US.airData), airspeedKt, trueHeadingDeg, wind);
    if (!(wind.speedKt <= STRONGEST_WIND_KT)) return;
    this.#known.weatherStep = Math.floor(timeUs / WEATHER_EVERY_US);
    weather[Quantity.wind_speed] = wind.speedKt;
    weather[Quantity.wind_direction] = Math.round(wind.directionDeg) % 360;
    gauges.hear(weather, WIND, timeUs, true);
  }

  save(): SavedInstruments {
    return { known: { ...this.#known }, gauges: this.gauges.save() };
  }

  restore({ known, gauges }: SavedInstruments): void {
    for (const name of Object.keys(this.#known) as (keyof Known)[]) this.#known[name] = known[name] ?? NaN;
    this.gauges.restore(gauges);
  }
}

/**
 * Reads one of readsb's traces: `{"icao", "timestamp", "trace": [point, ...]}`, with `r`, `t`, `desc` and `dbFlags` from
 * its database. A point is a list: seconds after the timestamp, latitude, longitude, altitude or "ground", ground speed,
 * track, flags, vertical rate, and details as in aircraft.json or null. Newer files add the source, the GNSS height,
 * its rate, the indicated airspeed and the roll. Pure.
 */
import { Unusable } from "../../base/errors.ts";
import { qnhCorrectionFt } from "../../decode/atmosphere.ts";
import type { Aircraft, Emergency } from "../../protocol/flight.ts";
import { type Fields, isFields } from "../../protocol/json.ts";
import { whyNotJson } from "../../protocol/json_syntax.ts";
import { Source } from "../../protocol/radio.ts";
import { Quantity, type QuantityName, READINGS } from "../../protocol/series.ts";
import { US_PER_MS, US_PER_SECOND } from "../../protocol/time.ts";
import { ON_GROUND_FT, packValue } from "../../protocol/tracks.ts";
import { US_PER_DAY } from "../../tables/layout.ts";
import { altitudeMslFt, isWeatherSetting } from "../../tracking/height.ts";
import { hearCategory } from "../../tracking/identity.ts";
import { TrackBuilder, type TrackSink } from "./track_builder.ts";
import {
  addressIn,
  altitudeFtIn,
  callsignIn,
  headingDegIn,
  isPlace,
  isTime,
  numberIn,
  speedKtIn,
  verticalFpmIn,
} from "./values.ts";

const Flag = { NEW_LEG: 2, ALTITUDE_IS_GNSS: 8 };
const MILITARY_DB_FLAG = 1;
/**
 * Only some points have details. The heights in the details hold for this long, while the aircraft stays near that
 * altitude.
 */
const DETAILS_HOLD = { us: 180 * US_PER_SECOND, withinFt: 1_000 };
const MAX_TEXT_LENGTH = 64;

/** By the start of readsb's name for a source. ADS-B has no mark in a record. */
const SOURCES: Record<string, number> = {
  adsb: NaN,
  mlat: Source.MLAT,
  tisb: Source.TISB,
  adsr: Source.ADSR,
};
const EMERGENCIES = new Map<unknown, Emergency>([
  ["general", "general"],
  ["lifeguard", "medical"],
  ["minfuel", "minimum_fuel"],
  ["nordo", "no_communications"],
  ["unlawful", "unlawful_interference"],
  ["downed", "downed"],
]);
/** Each detail that is a reading, with the range in which the detail is believed. */
const DETAILS: [name: string, quantity: QuantityName, least: number, greatest: number][] = [
  ["ias", "indicated_airspeed", 0, 1_100],
  ["tas", "true_airspeed", 0, 4_100],
  ["mach", "mach", 0, 4.1],
  ["mag_heading", "magnetic_heading", 0, 360],
  ["roll", "roll", -90, 90],
  ["track_rate", "track_rate", -16, 16],
  ["nav_altitude_mcp", "selected_altitude", 0, 66_000],
  ["nav_heading", "selected_heading", 0, 360],
  ["nav_qnh", "qnh", 800, 1_210],
  ["nic", "nic", 0, 11],
  ["nac_p", "nac_p", 0, 11],
  ["nac_v", "nac_v", 0, 4],
  ["sil", "sil", 0, 3],
  ["ws", "wind_speed", 0, 300],
  ["wd", "wind_direction", 0, 360],
  ["oat", "temperature", -100, 60],
];
const DETAILS_BY_NAME = new Map(
  DETAILS.map((
    [name, quantity, least, greatest],
  ) => [name, { quantity: Quantity[quantity], least, greatest }]),
);

function textIn(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  return value.trim().slice(0, MAX_TEXT_LENGTH).replace(/\p{Cc}/gu, " ") || undefined;
}

function aircraftOf(icao_hex: string, { r, t, desc, dbFlags }: Fields): Aircraft {
  const military = (Number(dbFlags) & MILITARY_DB_FLAG) !== 0 || undefined;
  const known = {
    registration: textIn(r),
    type_designator: textIn(t),
    manufacturer_model: textIn(desc),
    military,
  };
  return {
    icao_hex,
    ...Object.fromEntries(Object.entries(known).filter(([, value]) => value !== undefined)),
  };
}

function sourceOf(name: string): number {
  return Object.hasOwn(SOURCES, name.slice(0, 4)) ? SOURCES[name.slice(0, 4)] : Source.OTHER;
}

/** An old file names the source only in its details, and that holds until other details name another. */
function sourceNameIn(point: unknown[]): string | undefined {
  const name = point[9] ?? (isFields(point[8]) ? point[8].type : undefined);
  return typeof name === "string" ? name : undefined;
}

class TraceReader {
  readonly #builder: TrackBuilder;
  #source: number;
  /** The values of the latest details. */
  #held = { timeUs: NaN, altitudeFt: NaN, gnssLessBaroFt: NaN, qnhHpa: NaN, nic: NaN };

  constructor(aircraft: Aircraft, sink: TrackSink, private sourceName: string) {
    this.#builder = new TrackBuilder("readsb", aircraft, sink);
    this.#source = sourceOf(sourceName);
  }

  add(timeUs: number, point: unknown[]): void {
    const builder = this.#builder;
    const [latitude, longitude, flags] = [point[1] as number, point[2] as number, Number(point[6])];
    const details = isFields(point[8]) ? point[8] : null;
    const isOnGround = point[3] === "ground";
    const isGnss = (flags & Flag.ALTITUDE_IS_GNSS) !== 0;
    const baroFt = isGnss ? NaN : altitudeFtIn(point[3]);
    const gnssFt = isOnGround ? NaN : altitudeFtIn(isGnss ? point[3] : point[10] ?? details?.alt_geom);
    builder.at(timeUs, callsignIn(details?.flight), (flags & Flag.NEW_LEG) !== 0);
    if (details) this.#addDetails(details, timeUs, baroFt, gnssFt);
    const sourceName = sourceNameIn(point) ?? this.sourceName;
    if (sourceName !== this.sourceName) {
      this.sourceName = sourceName;
      this.#source = sourceOf(sourceName);
    }
    const mslFt = isOnGround ? NaN : this.#heightFt(latitude, longitude, timeUs, baroFt, gnssFt);
    builder.position(
      latitude,
      longitude,
      isOnGround ? ON_GROUND_FT : baroFt,
      mslFt,
      this.#source,
    );
    builder.velocity(speedKtIn(point[4]), headingDegIn(point[5]), isOnGround ? NaN : verticalFpmIn(point[7]));
    builder.reading(Quantity.gnss_altitude, gnssFt);
    builder.reading(Quantity.gnss_minus_baro, gnssFt - baroFt);
    builder.reading(Quantity.indicated_airspeed, numberIn(point[12], 0, 1_100));
    builder.reading(Quantity.roll, numberIn(point[13], -90, 90));
  }

  /** readsb begins a new file at midnight, so a trace that begins then may continue a flight. */
  beginAt(timeUs: number, ttlUs: number): void {
    if (timeUs % US_PER_DAY <= ttlUs) this.#builder.assumeFlown();
  }

  end(): void {
    this.#builder.end();
  }

  #addDetails(details: Fields, timeUs: number, altitudeFt: number, gnssFt: number): void {
    const builder = this.#builder;
    for (const name in details) {
      const detail = DETAILS_BY_NAME.get(name);
      if (detail) builder.reading(detail.quantity, numberIn(details[name], detail.least, detail.greatest));
    }
    builder.reading(Quantity.nav_modes, packValue(READINGS.columns[Quantity.nav_modes], details.nav_modes));
    const { squawk, category, version } = details;
    if (typeof squawk === "string") builder.squawk(squawk);
    const emergency = EMERGENCIES.get(details.emergency);
    if (emergency) builder.emergency(emergency);
    if (typeof category === "string" && /^[A-D][0-7]$/.test(category)) {
      hearCategory(builder.aircraft, "ABCD".indexOf(category[0]) * 8 + Number(category[1]));
    }
    // readsb also writes 0 while it has not heard the version.
    if (Number.isInteger(numberIn(version, 1, 7))) builder.aircraft.adsb_version = version as number;
    const [qnhHpa, nic] = [numberIn(details.nav_qnh, 0, Infinity), numberIn(details.nic, 0, 11)];
    this.#held = { timeUs, altitudeFt, gnssLessBaroFt: gnssFt - altitudeFt, qnhHpa, nic };
  }

  /** The height above sea level, by the same rules as in the tracker. */
  #heightFt(latitude: number, longitude: number, timeUs: number, baroFt: number, ownGnssFt: number): number {
    const held = this.#held;
    const holds = timeUs - held.timeUs <= DETAILS_HOLD.us;
    const isNear = holds && Math.abs(baroFt - held.altitudeFt) <= DETAILS_HOLD.withinFt;
    const gnssFt = Number.isNaN(ownGnssFt) && isNear ? baroFt + held.gnssLessBaroFt : ownGnssFt;
    const correctionFt = holds && isWeatherSetting(held.qnhHpa) ? qnhCorrectionFt(held.qnhHpa) : NaN;
    return altitudeMslFt(
      { latitude, longitude },
      baroFt,
      holds && held.nic === 0 ? NaN : gnssFt,
      correctionFt,
    );
  }
}

function parseTrace(text: string): Fields & { trace: unknown[] } {
  let file: unknown;
  try {
    file = JSON.parse(text);
  } catch {
    throw new Unusable(text.trim() === "" ? "the trace is empty" : `the trace ${whyNotJson(text)}`);
  }
  if (isFields(file) && Array.isArray(file.trace)) return file as Fields & { trace: unknown[] };
  throw new Unusable('the file has no list "trace"');
}

/** Hands on the file's tracks, and counts its points. Throws `Unusable` before any track when the file is damaged. */
export function readTrace(text: string, sink: TrackSink): { read: number; unusable: number } {
  const file = parseTrace(text);
  const icaoHex = addressIn(file.icao);
  if (!icaoHex) throw new Unusable('the "icao" of the trace is not an address');
  const baseUs = typeof file.timestamp === "number" ? file.timestamp * US_PER_SECOND : NaN;
  if (!isTime(baseUs)) throw new Unusable('the "timestamp" of the trace is not a time in Unix seconds');
  // The file's times have three decimals at most, which binary fractions miss.
  const timeUsOf = (point: unknown[]): number =>
    Math.round((baseUs + numberIn(point[0], -Infinity, Infinity) * US_PER_SECOND) / US_PER_MS) * US_PER_MS;
  const points = file.trace.filter((point): point is unknown[] =>
    Array.isArray(point) && isTime(timeUsOf(point)) &&
    isPlace(numberIn(point[1], -90, 90), numberIn(point[2], -180, 180))
  ).sort((one, other) => (one[0] as number) - (other[0] as number));
  if (points.length === 0 && file.trace.length > 0) {
    throw new Unusable("no point of the trace has a time and a place");
  }
  const named = points.find(sourceNameIn);
  const reader = new TraceReader(aircraftOf(icaoHex, file), sink, (named && sourceNameIn(named)) ?? "");
  if (points.length > 0) reader.beginAt(timeUsOf(points[0]), sink.ttlUs);
  for (const point of points) reader.add(timeUsOf(point), point);
  reader.end();
  return { read: file.trace.length, unusable: file.trace.length - points.length };
}

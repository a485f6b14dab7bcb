/** An aircraft as the map and its lists use it. */
import type { AircraftRow } from "../../lib/protocol/console.ts";
import type { FlightSummary } from "../../lib/protocol/flight.ts";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import type { PositionSource } from "../../lib/protocol/radio.ts";
import { distanceNm, METRES_PER_NM, wholeBearingDeg } from "../../lib/protocol/sphere.ts";
import { units } from "../app/display.ts";
import { secondsOf } from "../app/local_time.ts";
import type { Heights } from "../history/height_ranges.ts";
import { unwrapped } from "./geometry.ts";

/** An aircraft or a position that was last heard longer ago than this is shown faded. */
export const FRESH_SECONDS = 60;

export type Altitude = AircraftRow[3];
export type Mark = AircraftRow[11];

/** What an aircraft is, and where it is bound. A row from an older processor has only the registration and the type. */
export interface Traits {
  registration: string | null;
  type: string | null;
  emitterCategory: string | null;
  engineCount: number | null;
  engineType: string | null;
  isMilitary: boolean;
  watchlists: string[];
  origin: string | null;
  destination: string | null;
}

/** An `AircraftRow` with names for its fields. Times are in seconds since 1970. */
export interface Plane extends Traits {
  hex: string;
  /** The callsign, or else the registration, or else the address. */
  name: string;
  latitude: number | null;
  longitude: number | null;
  altitude: Altitude;
  speedKt: number | null;
  trackDegrees: number | null;
  verticalFtPerMinute: number | null;
  squawk: string | null;
  mark: Mark;
  stations: string[];
  heardAtSeconds: number;
  /** The time, source and height of the latest position. A processor of the first release gives none of them. */
  positionAtSeconds: number | null;
  source: PositionSource | null;
  altitudeMslFt: number | null;
}

export function planeOf(row: AircraftRow): Plane {
  return {
    hex: row[0],
    name: row[7] ?? row[8] ?? row[0],
    latitude: row[1],
    longitude: row[2],
    altitude: row[3],
    speedKt: row[4],
    trackDegrees: row[5],
    verticalFtPerMinute: row[6],
    registration: row[8],
    type: row[9],
    squawk: row[10],
    mark: row[11],
    stations: row[12],
    heardAtSeconds: row[13],
    positionAtSeconds: row[14] ?? null,
    source: row[15] ?? null,
    altitudeMslFt: row[16] ?? null,
    emitterCategory: row[17] ?? null,
    engineCount: row[18] ?? null,
    engineType: row[19] ?? null,
    isMilitary: row[20] ?? row[11] === "military",
    watchlists: row[21] ?? [],
    origin: row[22] ?? null,
    destination: row[23] ?? null,
  };
}

export function traitsOf(
  { aircraft, origin, destination }: Pick<FlightSummary, "aircraft" | "origin" | "destination">,
): Traits {
  return {
    registration: aircraft.registration ?? null,
    type: aircraft.type_designator ?? null,
    emitterCategory: aircraft.emitter_category ?? null,
    engineCount: aircraft.powerplant?.count ?? null,
    engineType: aircraft.powerplant?.type ?? null,
    isMilitary: aircraft.military ?? false,
    watchlists: aircraft.watchlists ?? [],
    origin,
    destination,
  };
}

/**
 * The time against which the aircraft's ages are measured. That is the server's time, unless the aircraft are over an
 * hour off, as those of a replayed recording are. The newest aircraft's time is then used.
 */
export function nowSecondsOf(planes: Plane[], serverNow: string): number {
  const nowSeconds = secondsOf(serverNow);
  const newest = planes.reduce((latest, plane) => Math.max(latest, plane.heardAtSeconds), 0);
  return Math.abs(nowSeconds - newest) > 3_600 ? newest : Math.max(nowSeconds, newest);
}

export function hasOldPosition({ positionAtSeconds }: Plane, nowSeconds: number): boolean {
  return positionAtSeconds !== null && nowSeconds - positionAtSeconds > FRESH_SECONDS;
}

/** Whether the aircraft has fallen silent, or its positions have stopped while its other frames go on. */
export function isFaded(plane: Plane, nowSeconds: number): boolean {
  return nowSeconds - plane.heardAtSeconds > FRESH_SECONDS || hasOldPosition(plane, nowSeconds);
}

/** Whether the position came from another source than the aircraft itself. */
export function isRelayed({ source }: Plane): boolean {
  return source !== null && source !== "adsb";
}

/** The altitude that the map shows, colours and sorts by: barometric, or else the height above sea level. */
export function shownAltitude({ altitude, altitudeMslFt }: Plane): Altitude {
  return altitude ?? altitudeMslFt;
}

/** As `shownAltitude`, for a recorded position. */
export function shownAltitudeAt({ on_ground, altitude, altitude_msl }: Heights): Altitude {
  return on_ground ? "ground" : altitude ?? altitude_msl ?? null;
}

export function heightsOf({ altitude, altitudeMslFt }: Plane): Heights {
  return altitude === "ground"
    ? { altitude: null, on_ground: true }
    : { altitude, altitude_msl: altitudeMslFt };
}

export function altitudeText(altitude: Altitude): string {
  return altitude === "ground" ? "Ground" : units().text("height", altitude);
}

/** The latitude and longitude of each aircraft that has a position. */
export function placesOf(planes: Plane[]): [number, number][] {
  const placed = planes.filter((plane) => plane.latitude !== null && plane.longitude !== null);
  return placed.map((plane) => [plane.latitude!, unwrapped(plane.longitude!, placed[0].longitude!)]);
}

/** Where an aircraft is, seen from the station. */
export function sightOf(
  { latitude, longitude }: Plane,
  station: Coordinates | null,
): { distanceM: number; bearingDeg: number } | null {
  if (!station || latitude === null || longitude === null) return null;
  return {
    distanceM: distanceNm(station, { latitude, longitude }) * METRES_PER_NM,
    bearingDeg: wholeBearingDeg(station, { latitude, longitude }),
  };
}

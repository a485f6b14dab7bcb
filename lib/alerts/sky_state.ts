/** The values of Home Assistant's sensors for the whole sky. Null stands for unknown. Pure. */
import { membersIn, readingsOf, type Scene } from "../health/fleet_view.ts";
import { type AircraftRow, RowField, type Sky } from "../protocol/console.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { compassPoint } from "../protocol/phrases.ts";
import { distanceNm, METRES_PER_NM, wholeBearingDeg } from "../protocol/sphere.ts";
import { rounded } from "../protocol/tracks.ts";
import type { Units } from "../protocol/units.ts";

/** An older position no longer says where an aircraft is. */
const FRESH_SECONDS = 30;

export interface Viewpoint {
  station: Coordinates | null;
  elevationFt: number | undefined;
  units: Units;
  nowMs: number;
}

export interface SkyState {
  aircraft_in_view: number | null;
  nearest_aircraft: string | null;
  /** The distance and the height are in the user's units. */
  nearest_distance: number | null;
  nearest_height: number | null;
  /** The attributes of `nearest_aircraft`, in the API's units. Empty while there is no such aircraft. */
  nearest: Record<string, string | number | boolean | null>;
}

interface Placed extends Coordinates {
  row: AircraftRow;
  distanceM: number;
}

const NO_NEAREST = { nearest_aircraft: null, nearest_distance: null, nearest_height: null, nearest: {} };
export const UNKNOWN_SKY: SkyState = { aircraft_in_view: null, ...NO_NEAREST };

function isFresh(atSeconds: number, nowMs: number): boolean {
  return nowMs / 1_000 - atSeconds <= FRESH_SECONDS;
}

/**
 * Whether an empty list of aircraft means an empty sky. That takes a feed that is known to be connected or, for
 * stations whose feeds cannot be seen from here, a fresh frame.
 */
export function isSkyKnown({ aircraft, missing }: Sky, scene: Scene, nowMs: number): boolean {
  if (missing.length > 0 || readingsOf(membersIn(scene, "processor")).length === 0) return false;
  return readingsOf(scene.members).some(({ feeds }) => feeds.some(({ state }) => state === "connected")) ||
    aircraft.some((row) => isFresh(row[RowField.HEARD_AT], nowMs));
}

/** The airborne aircraft that is nearest over the ground, as on the console's Today page. */
function nearestOf(rows: AircraftRow[], station: Coordinates, nowMs: number): Placed | null {
  let nearest: Placed | null = null;
  for (const row of rows) {
    const [, latitude, longitude, altitude] = row;
    if (!isFresh(row[RowField.POSITION_AT] ?? row[RowField.HEARD_AT], nowMs)) continue;
    if (latitude === null || longitude === null || altitude === "ground") continue;
    const distanceM = distanceNm(station, { latitude, longitude }) * METRES_PER_NM;
    if (!nearest || distanceM < nearest.distanceM) nearest = { row, latitude, longitude, distanceM };
  }
  return nearest;
}

export function skyStateOf(sky: Sky, { station, elevationFt, units, nowMs }: Viewpoint): SkyState {
  const nearest = station && nearestOf(sky.aircraft, station, nowMs);
  if (!nearest) return { aircraft_in_view: sky.total, ...NO_NEAREST };
  const { row, latitude, longitude, distanceM } = nearest;
  const [icao_hex, , , altitude, velocity, heading, vertical_speed, ident, registration, type, squawk] = row;
  const altitudeMslFt = row[RowField.ALTITUDE_MSL_FT] ?? null;
  const altitudeFt = altitudeMslFt ?? altitude;
  const hasHeight = typeof altitudeFt === "number";
  const bearing = wholeBearingDeg(station, nearest);
  return {
    aircraft_in_view: sky.total,
    nearest_aircraft: ident ?? registration ?? icao_hex,
    nearest_distance: rounded(units.convert("distance", distanceM), 100),
    nearest_height: hasHeight ? Math.round(units.convert("height", altitudeFt - (elevationFt ?? 0))) : null,
    nearest: {
      icao_hex,
      ident,
      registration,
      type_designator: type,
      squawk,
      latitude,
      longitude,
      distance_m: Math.round(distanceM),
      bearing,
      direction: compassPoint(bearing),
      altitude,
      altitude_msl: altitudeMslFt,
      velocity,
      heading,
      vertical_speed,
      height_above: elevationFt === undefined ? "sea level" : "station",
      height_is_barometric: hasHeight ? altitudeMslFt === null : null,
    },
  };
}

import type { AircraftRow } from "../../lib/protocol/console.ts";
import { measure } from "../app/format.ts";
import { unwrapped } from "./geometry.ts";

export type Altitude = AircraftRow[3];
export type Mark = AircraftRow[11];

/** An `AircraftRow`, by name. */
export interface Plane {
  hex: string;
  /** Its callsign, else its registration, else its address. */
  name: string;
  latitude: number | null;
  longitude: number | null;
  altitude: Altitude;
  speedKt: number | null;
  trackDegrees: number | null;
  verticalFtPerMinute: number | null;
  registration: string | null;
  type: string | null;
  squawk: string | null;
  mark: Mark;
  stations: string[];
  heardAt: number;
}

export function planeOf(row: AircraftRow): Plane {
  const [hex, latitude, longitude, altitude, speedKt, trackDegrees, verticalFtPerMinute, ...more] = row;
  const [ident, registration, type, squawk, mark, stations, heardAt] = more;
  const motion = { latitude, longitude, altitude, speedKt, trackDegrees, verticalFtPerMinute };
  return {
    hex,
    name: ident ?? registration ?? hex,
    ...motion,
    registration,
    type,
    squawk,
    mark,
    stations,
    heardAt,
  };
}

export function altitudeText(altitude: Altitude): string {
  return altitude === "ground" ? "Ground" : measure(altitude, "ft");
}

/** Latitude and longitude of those that have a position. */
export function placesOf(planes: Plane[]): [number, number][] {
  const placed = planes.filter((plane) => plane.latitude !== null && plane.longitude !== null);
  return placed.map((plane) => [plane.latitude!, unwrapped(plane.longitude!, placed[0].longitude!)]);
}

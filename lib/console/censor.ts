/** Takes out of a reply what a viewer is never given. Pure. */
import { type AircraftRow, RowField, type Sky } from "../protocol/console.ts";

/**
 * What each field is replaced with, wherever its name stands in a reply. Undefined leaves the field out. Signal
 * levels are removed because they fall with the distance from the station, and so would give its position away.
 */
const REPLACED = new Map<string, unknown>(Object.entries({
  // The station, and what is measured from it.
  reception: undefined,
  station_elevation_ft: null,
  needs_station: undefined,
  farthest: null,
  signal: undefined,
  r_dst: undefined,
  r_dir: undefined,
  rssi: undefined,
  // Rules and notes.
  matched_rules: [],
  force_archive: false,
  starred: undefined,
  note: undefined,
  // The fleet.
  receivers: [],
  segments: [],
  missing: [],
  warning: "A part of the archive or of the sky cannot be searched just now.",
}));

/** JSON for a viewer. */
export function censoredJson(reply: unknown): string {
  return JSON.stringify(
    reply,
    (name, value) => value !== undefined && REPLACED.has(name) ? REPLACED.get(name) : value,
  );
}

function censoredRow(row: AircraftRow): AircraftRow {
  const censored: AircraftRow = [...row];
  censored[RowField.STATIONS] = [];
  // The mark "rule" hides the mark "military". A military aircraft with no mark would show that a rule had matched.
  if (row[RowField.MARK] === "rule") censored[RowField.MARK] = row[RowField.IS_MILITARY] ? "military" : null;
  return censored;
}

/** The fields of an aircraft's row have no names, so `censoredJson` cannot find them. */
export function censoredSky(sky: Sky): Sky {
  return { ...sky, aircraft: sky.aircraft.map(censoredRow) };
}

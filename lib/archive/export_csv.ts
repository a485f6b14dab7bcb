/** One flight as CSV. Programs read the columns by their place, so a new column goes at the end. */
import { stringify } from "csv-stringify/sync";
import type { FlightRecord, Position, Velocity } from "../protocol/flight.ts";
import { allReadingsOf, type Held, heldReadings, hold, valueAt } from "../protocol/held.ts";
import { QUANTITY_NAMES } from "../protocol/series.ts";
import { parseTime, US_PER_SECOND } from "../protocol/time.ts";

/** An older velocity says nothing about a position. */
const MAX_VELOCITY_AGE_US = 30 * US_PER_SECOND;

const COLUMNS = [
  ...["timestamp", "icao_hex", "ident", "latitude", "longitude", "altitude", "on_ground"],
  ...["velocity", "heading", "vertical_speed"],
  ...["altitude_msl", "source", "squawk", "advisory"],
  ...QUANTITY_NAMES.filter((name) => name !== "altitude"),
  "detail",
];

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
export function cellText(text: string): string {
  // A spreadsheet that is set to cut at semicolons or tabs begins a cell after one, whatever the quotes say.
  const safe = text.replace(/[;\t\n\r](?=[ "]*[=+\-@＝＋－＠])/g, "$&'");
  return /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(text) ? `'${safe}` : safe;
}

/** The cells that a row has of its own. Its other cells are the values that hold at its time. */
type OwnCells = Partial<Velocity & Omit<Position, "on_ground" | "source">> & {
  timestamp: string;
  on_ground?: string;
  source?: string;
};

function positionRows({ positions, position_sources }: FlightRecord): OwnCells[] {
  // In a record without `position_sources`, a position that names no source may have come from anywhere.
  const unnamedSource = position_sources && "adsb";
  return positions.map((position) => ({
    ...position,
    on_ground: String(position.on_ground === true),
    source: position.source ?? unnamedSource,
  }));
}

/** A row for each velocity, and for each other time at which something changed. */
function rowsWithoutPositions(record: FlightRecord): OwnCells[] {
  const { velocities, squawk_changes = [], advisories = [] } = record;
  const readings = allReadingsOf(record);
  const times = new Set([...readings, ...squawk_changes, ...advisories].map(({ timestamp }) => timestamp));
  for (const { timestamp } of velocities) times.delete(timestamp);
  return [...velocities, ...[...times].map((timestamp) => ({ timestamp }))]
    .sort((one, other) => parseTime(one.timestamp) - parseTime(other.timestamp));
}

function heldColumns(record: FlightRecord): [column: string, held: Held<unknown>[]][] {
  const advisories = (record.advisories ?? []).map(({ timestamp, last_heard, advisory }) => (
    { fromUs: parseTime(timestamp), untilUs: parseTime(last_heard), value: advisory }
  ));
  return [
    ["squawk", hold(record.squawk_changes ?? [], ({ squawk }) => squawk)],
    ["advisory", advisories],
    ...QUANTITY_NAMES.map((name): [string, Held<unknown>[]] => [name, heldReadings(record, name)]),
  ];
}

export function toCsv(record: FlightRecord): string {
  const velocities = hold(record.velocities, (velocity) => velocity, MAX_VELOCITY_AGE_US);
  const columns = heldColumns(record);
  const rows = (record.positions.length > 0 ? positionRows(record) : rowsWithoutPositions(record)).map(
    (own) => {
      const timeUs = parseTime(own.timestamp);
      const row: Record<string, unknown> = { ...valueAt(velocities, timeUs) };
      for (const [column, held] of columns) row[column] = valueAt(held, timeUs);
      return Object.assign(row, own, {
        icao_hex: record.aircraft.icao_hex,
        ident: record.ident,
        detail: record.detail,
      });
    },
  );
  // The only list is that of the autopilot's modes.
  const cast = {
    string: cellText,
    object: (list: object): string => cellText(Object.values(list).join(" ") || "none"),
  };
  return stringify(rows, { header: true, columns: COLUMNS, cast });
}

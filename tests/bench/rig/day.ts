/** A day's records in an archive, made by copying some flights again and again. */
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { encodeObject } from "../../../lib/archive/record_writer.ts";
import { flightKey, type FlightRecord } from "../../../lib/protocol/flight.ts";
import { formatAddress } from "../../../lib/protocol/frame.ts";
import { READINGS } from "../../../lib/protocol/series.ts";
import { formatTime, parseTime } from "../../../lib/protocol/time.ts";
import { type PackedFlight, packFlight, POINT_FIELDS } from "../../../lib/protocol/tracks.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { uuidOf } from "../../../lib/protocol/flight_id.ts";
import { ALL_TIME, Logbook } from "../../../lib/statistics/logbook.ts";
import { US_PER_DAY } from "../../../lib/tables/layout.ts";
import { tempFolder } from "../../support/temp.ts";
import { decodeRecord } from "../../../lib/archive/record_codec.ts";
import { BLOCK_ROWS } from "../../../lib/archive/columns.ts";
import { pathOfFlight, pathOfPositions } from "../../../lib/archive/path.ts";
import { rowsOfObject } from "../../../lib/archive/record_rows.ts";

const DAY_BEGINS_US = Date.parse("2026-03-01") * 1000;
/** Readings lie on multiples of this. */
const STEP_US = 5e6;
const MEASURED_BLOCKS = 8;
/** The first two blocks have most of them, since over a year a new airframe is the exception. */
const AIRFRAMES = 1_000;

/** Its times and places are stretched a little, so that no compression gains from its likeness to another copy. */
export function copyOf(
  flight: PackedFlight,
  number: number,
  random: Random,
  dayBeginsUs = DAY_BEGINS_US,
): PackedFlight {
  const firstUs = parseTime(flight.summary.first_message);
  const shiftUs = Math.ceil((dayBeginsUs - firstUs) / STEP_US + random.integer(0, 17_000)) * STEP_US;
  const stretch = 1 - random.fraction() / 100;
  const moved = (timeUs: number): number => Math.round(firstUs + shiftUs + (timeUs - firstUs) * stretch);
  const summary = JSON.parse(
    JSON.stringify(flight.summary)
      .replace(/"(\d{4}-\d\d-\d\dT[\d:.]+Z)"/g, (_, time) => `"${formatTime(parseTime(time) + shiftUs)}"`)
      .replaceAll(flight.summary._id, uuidOf(firstUs + shiftUs, number)),
  );
  summary.aircraft.icao_hex = formatAddress(0x400000 + number);
  for (const station of summary.reception ?? []) {
    for (const row of [...station.range_by_bearing ?? [], ...station.signal_by_distance ?? []]) {
      row[2] = Math.round(row[2] * stretch);
    }
  }
  const { positions, velocities, readings } = flight;
  return {
    ...flight,
    summary,
    positions: positions.map((value, at) =>
      [moved(value), value * stretch, value * stretch, value][at % POINT_FIELDS]
    ),
    velocities: velocities.map((value, at) => at % POINT_FIELDS === 0 ? moved(value) : value),
    readings: readings?.map((value, at) => at % READINGS.width === 0 ? value + shiftUs : value),
  };
}

export interface Day {
  dataDir: string;
  flights: number;
  frames: number;
  /** Positions, velocities and readings. */
  points: number;
  recordBytes: number;
}

export function makeDay(originals: readonly FlightRecord[], frames: number): Day {
  const packed = originals.map((record) =>
    packFlight(decodeRecord(new TextEncoder().encode(JSON.stringify(record))))
  );
  const random = new Random(1);
  const day = { dataDir: tempFolder(), flights: 0, frames: 0, points: 0, recordBytes: 0 };
  const index = new FlightIndex(day.dataDir, { durable: false });
  index.settleDoubt(index.doubt!);
  for (; day.frames < frames; day.flights++) {
    const { positions, velocities, readings = [], total_messages } =
      originals[day.flights % originals.length];
    const flight = copyOf(packed[day.flights % packed.length], day.flights, random);
    const [key, bytes] = [flightKey(flight.summary), encodeObject(flight)];
    mkdirSync(dirname(join(day.dataDir, "archive", key)), { recursive: true });
    Deno.writeFileSync(join(day.dataDir, "archive", key), bytes);
    index.put(flight.summary, key, [], pathOfFlight(flight));
    day.frames += total_messages;
    day.points += positions.length + velocities.length + readings.length;
    day.recordBytes += bytes.length;
  }
  index.close();
  return day;
}

/** What one more flight adds to an index. The newest block is not compressed, and is the same in an index of any size. */
export function indexBytesPerFlight({ dataDir, flights: flightCount }: Day): number {
  const source = new FlightIndex(dataDir);
  const flights = source.numbered(0, BLOCK_ROWS).map(({ summary, key }) => (
    {
      summary,
      path: pathOfPositions(
        rowsOfObject(Deno.readFileSync(join(dataDir, "archive", key))).positions,
        summary,
      ),
    }
  ));
  source.close();
  const folder = tempFolder();
  const random = new Random(1);
  let copies = 0;
  const everyUs = Math.round(US_PER_DAY / flightCount);
  const sizeAfter = (blockCount: number): number => {
    const index = new FlightIndex(folder, { durable: false });
    for (let at = 0; at < blockCount * BLOCK_ROWS; at++) {
      const { summary: original, path } = flights[at % flights.length];
      const summary = JSON.parse(
        JSON.stringify(original).replaceAll(original._id, uuidOf(DAY_BEGINS_US + copies * everyUs, copies++)),
      );
      summary.aircraft.icao_hex = formatAddress(random.integer(1, AIRFRAMES));
      index.put(summary, flightKey(summary), [], path);
    }
    index.close();
    return Deno.statSync(index.path).size;
  };
  const before = sizeAfter(2);
  return (sizeAfter(MEASURED_BLOCKS) - before) / (MEASURED_BLOCKS * BLOCK_ROWS);
}

/** What the logbook's digests of the day add to its index. */
export async function digestBytes({ dataDir }: Day): Promise<number> {
  const index = new FlightIndex(dataDir, { durable: false });
  await new Logbook(index).catchUp(ALL_TIME);
  index.close();
  using db = new DatabaseSync(index.path);
  const sql = "SELECT sum(pgsize) AS bytes FROM dbstat WHERE name LIKE '%digests%'";
  return Number(db.prepare(sql).get()!.bytes);
}

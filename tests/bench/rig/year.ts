/** A busy station's year: a million flights in an index, and their paths in the table `paths`. */
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { pathOfOutline } from "../../../lib/archive/path.ts";
import {
  FLIGHT_FORMAT_VERSION,
  flightKey,
  type FlightRecord,
  type FlightSummary,
} from "../../../lib/protocol/flight.ts";
import { formatAddress } from "../../../lib/protocol/frame.ts";
import { type RangeCell, SECTOR_DEG } from "../../../lib/protocol/radio.ts";
import { countryOf } from "../../../lib/reference/address_blocks.ts";
import { ALL_TIME, Logbook } from "../../../lib/statistics/logbook.ts";
import { POSITIONS } from "../../../lib/protocol/series.ts";
import { RADIANS } from "../../../lib/protocol/sphere.ts";
import { formatTime, US_PER_SECOND } from "../../../lib/protocol/time.ts";
import { identityOf } from "../../../lib/simulator/identity.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { DEFAULT_CENTRE, DEFAULT_START_US } from "../../../lib/simulator/traffic.ts";
import { dayOf, tableKey } from "../../../lib/tables/layout.ts";
import { pathOf } from "../../../lib/tables/outline.ts";
import { ParquetDraft } from "../../../lib/tables/parquet_writer.ts";
import { encodePoints, pointSchema } from "../../../lib/tables/point_table.ts";
import { type Rows, rowsOf } from "../../../lib/tables/rows.ts";
import { tempFolder } from "../../support/temp.ts";
import { uuidOf } from "../../../lib/protocol/flight_id.ts";

export const AIRPORT = "ZZMA";
const AIRFRAMES = 20_000;
const TYPES = ["A320", "B738", "A21N", "B77W", "E190", "C172", "AT76", "EC35"];
export const FLIGHT_EVERY_US = 31.5 * US_PER_SECOND;
/** As compaction's first row groups. */
const GROUP_ROWS = 24_000;

/** Half of the flights take off or land at the airport, in a direction that changes every few days. */
function movementsOf(number: number, firstUs: number, lastsUs: number): Partial<FlightSummary> {
  const runway = Math.floor(number / 10_000) % 3 === 0 ? "09" : "27";
  const far = `ZZ${number % 397}`;
  if (number % 4 === 0) {
    const movements = [
      { kind: "takeoff", timestamp: formatTime(firstUs), airport: AIRPORT, runway } as const,
    ];
    return { origin: AIRPORT, destination: far, movements };
  }
  const movements = [
    { kind: "landing", timestamp: formatTime(firstUs + lastsUs), airport: AIRPORT, runway } as const,
  ];
  return number % 4 === 1 ? { origin: far, destination: AIRPORT, movements } : {};
}

/** The reception is that of `original`, turned by any number of sectors. A tenth of the flights have a second station. */
function receptionOf(number: number, original: FlightSummary, random: Random): Partial<FlightSummary> {
  const [heard] = original.reception!;
  const turnDeg = SECTOR_DEG * random.integer(0, 360 / SECTOR_DEG - 1);
  const range_by_bearing = heard.range_by_bearing?.map((
    [bearingDeg, altitudeFt, rangeM],
  ): RangeCell => [(bearingDeg + turnDeg) % 360, altitudeFt, rangeM]);
  const receivers = [number % 50_000 === 0 ? "portable" : "roof", ...number % 10 === 5 ? ["shed"] : []];
  return { receivers, reception: receivers.map((receiver) => ({ ...heard, receiver, range_by_bearing })) };
}

function summaryOf(number: number, original: FlightSummary, lastsUs: number, random: Random): FlightSummary {
  const airframe = random.integer(0, AIRFRAMES - 1);
  const { address, callsign, squawk } = identityOf(airframe, "arrival", random);
  const firstUs = DEFAULT_START_US + number * FLIGHT_EVERY_US;
  const span = {
    first_message: formatTime(firstUs),
    last_message: formatTime(firstUs + lastsUs),
    total_messages: random.integer(100, 30_000),
  };
  const id = uuidOf(firstUs, number);
  return {
    _id: id,
    format_version: FLIGHT_FORMAT_VERSION,
    ...span,
    receiver_sources: ["1090"],
    receivers: [],
    force_archive: false,
    aircraft: {
      icao_hex: formatAddress(address),
      registration: `G-${airframe.toString(36).toUpperCase().padStart(4, "A")}`,
      type_designator: TYPES[airframe % TYPES.length],
      country: countryOf(formatAddress(address)),
    },
    ident: callsign,
    operator: { airline_designator: callsign.slice(0, 3) },
    squawk,
    squawks: [squawk],
    emergency: null,
    origin: null,
    destination: null,
    matched_rules: number % 20_000 === 0 ? ["rare"] : [],
    segments: [{ id, ...span }],
    end_reason: "silence",
    max_velocity: original.max_velocity,
    ...receptionOf(number, original, random),
    ...movementsOf(number, firstUs, lastsUs),
  };
}

/**
 * The path, moved in time and turned about the airport. Half of the flights keep to the runway's direction within a
 * degree, so that the approach is as crowded as a real one.
 */
function copyOf(
  { timesUs, columns: [latitudes, longitudes, ...rest], extras }: Rows,
  firstUs: number,
  random: Random,
): Rows {
  const angle = (random.fraction() - 0.5) * (random.fraction() < 0.5 ? 2 : 360) * RADIANS;
  const [sine, cosine, circle] = [
    Math.sin(angle),
    Math.cos(angle),
    Math.cos(DEFAULT_CENTRE.latitude * RADIANS),
  ];
  const [north0, east0] = [DEFAULT_CENTRE.latitude * 1e6, DEFAULT_CENTRE.longitude * 1e6];
  return {
    timesUs: timesUs.map((timeUs) => timeUs - timesUs[0] + firstUs),
    columns: [
      latitudes.map((north, row) =>
        north0 + (north - north0) * cosine - (longitudes[row] - east0) * circle * sine
      ),
      longitudes.map((east, row) =>
        east0 + (east - east0) * cosine + (latitudes[row] - north0) / circle * sine
      ),
      ...rest,
    ],
    extras,
  };
}

function writePaths(archive: string, day: number, paths: [string, Rows][]): void {
  const file = join(archive, tableKey("paths", day));
  mkdirSync(dirname(file), { recursive: true });
  using draft = new ParquetDraft(file, pointSchema(POSITIONS));
  while (paths.length > 0) {
    let rowCount = 0;
    const count = paths.findIndex(([, rows]) => (rowCount += rows.timesUs.length) >= GROUP_ROWS) + 1 ||
      paths.length;
    draft.addGroup(encodePoints(POSITIONS, new Map(paths.splice(0, count))));
  }
  draft.finish();
}

export interface Year {
  dataDir: string;
  /** An archive with only the table `paths`. */
  archive: string;
  points: number;
}

/** `onFlight` hears of each flight, the oldest first. */
export async function makeYear(
  originals: readonly FlightRecord[],
  flights: number,
  onFlight: (flight: FlightSummary) => void,
): Promise<Year> {
  const outlines = originals.map((original) => ({
    original,
    outline: pathOf(rowsOf(POSITIONS, original.positions)),
  }))
    .filter(({ outline }) => outline.timesUs.length > 1);
  const random = new Random(1);
  const year = { dataDir: tempFolder(), archive: tempFolder(), points: 0 };
  const index = new FlightIndex(year.dataDir, { durable: false });
  index.settleDoubt(index.doubt!);
  const firstUsOf = (number: number): number => DEFAULT_START_US + number * FLIGHT_EVERY_US;
  for (let number = 0; number < flights;) {
    const day = dayOf(firstUsOf(number));
    const paths: [string, Rows][] = [];
    index.transaction(() => {
      for (; number < flights && dayOf(firstUsOf(number)) === day; number++) {
        const { original, outline } = outlines[random.integer(0, outlines.length - 1)];
        const rows = copyOf(outline, firstUsOf(number), random);
        const summary = summaryOf(number, original, rows.timesUs.at(-1)! - rows.timesUs[0], random);
        index.put(summary, flightKey(summary), [], pathOfOutline(rows));
        paths.push([summary._id, rows]);
        year.points += rows.timesUs.length;
        onFlight(summary);
      }
    });
    writePaths(year.archive, day, paths);
  }
  await new Logbook(index).catchUp(ALL_TIME);
  index.close();
  // The flights have no records or tables. Compaction would look every day over for those, during the searches.
  using db = new DatabaseSync(join(year.dataDir, "index.db"));
  db.exec("DELETE FROM days");
  return year;
}

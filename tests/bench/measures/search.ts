import assert from "node:assert/strict";
import type { FlightRecord, FlightSummary } from "../../../lib/protocol/flight.ts";
import type { Coordinates } from "../../../lib/protocol/frame.ts";
import type { FlightPage, Heatmap, OverflightReport, PastSky } from "../../../lib/protocol/history.ts";
import { METRES_PER_DEG, RADIANS } from "../../../lib/protocol/sphere.ts";
import type {
  AirfieldList,
  AirfieldUse,
  Airframe,
  MovementPage,
  ReceptionReport,
  StationList,
  Statistics,
  Today,
} from "../../../lib/protocol/statistics.ts";
import { formatTime, US_PER_SECOND } from "../../../lib/protocol/time.ts";
import { DEFAULT_START_US } from "../../../lib/simulator/traffic.ts";
import { US_PER_DAY } from "../../../lib/tables/layout.ts";
import { queryDuckDb } from "../../support/duckdb.ts";
import { startRole } from "../../support/process.ts";
import { type Figure, figure, type Measure, median, type Target } from "../measure.ts";
import { simulatedFlights } from "../rig/flights.ts";
import { peakResidentMb } from "../rig/usage.ts";
import { AIRPORT, FLIGHT_EVERY_US, makeYear, type Year } from "../rig/year.ts";

const PAGE = 100;
const RADIUS_M = 2_000;

interface Search {
  query: string;
  fits(flight: FlightSummary): boolean;
  /** The ID of each flight that fits, oldest first. */
  ids: string[];
}

/** Newest come first, so the hard ones are those with few matches, or only old ones: they read the whole index. */
function searchesFor({ aircraft, ident }: FlightSummary): Search[] {
  const searches: [string, Search["fits"]][] = [
    ["", () => true],
    [`icao_hex=${aircraft.icao_hex}`, (flight) => flight.aircraft.icao_hex === aircraft.icao_hex],
    [
      `registration=${aircraft.registration}`,
      (flight) => flight.aircraft.registration === aircraft.registration,
    ],
    [`ident=${ident}`, (flight) => flight.ident === ident],
    ["ident=*99XY", (flight) => flight.ident!.endsWith("99XY")],
    ["ident=*NOSUCH*", () => false],
    ["rule=rare", (flight) => flight.matched_rules.includes("rare")],
    ["receiver=portable", (flight) => flight.receivers.includes("portable")],
    [
      "type=B738&operator=BAW",
      (flight) => flight.aircraft.type_designator === "B738" && flight.ident!.startsWith("BAW"),
    ],
    ["to=2026-03-02", (flight) => flight.first_message < "2026-03-03"],
  ];
  return searches.map(([query, fits]) => ({ query, fits, ids: [] }));
}

/** Where an arrival is at 1,500 ft, which makes it one of the busiest places of the sky. */
function underTheApproach(flights: FlightRecord[]): Coordinates {
  const arrival = flights.find(({ positions }) =>
    positions.at(-1)?.on_ground && positions[0].altitude! > 10_000
  );
  const { latitude, longitude } = arrival?.positions.findLast(({ altitude }) => altitude! > 1_500) ??
    flights[0].positions[0];
  return { latitude, longitude };
}

/** The same question in SQL, written to be quick: it first keeps only points that lie within a leg's length of the circle. */
async function askDuckDb(
  { archive }: Year,
  { latitude, longitude }: Coordinates,
  [from, to]: string[],
): Promise<number> {
  const [northM, eastM] = [METRES_PER_DEG, METRES_PER_DEG * Math.cos(latitude * RADIANS)];
  const reachM = RADIUS_M + 16_000;
  const [{ flights }] = await queryDuckDb<{ flights: number }>(`
    WITH points AS (
      SELECT flight_id, timestamp, (longitude::DOUBLE - ${longitude}) * ${eastM} AS x, (latitude::DOUBLE - ${latitude}) * ${northM} AS y
      FROM read_parquet('${archive}/tables/paths/*/*.parquet')
      WHERE date BETWEEN DATE '${from}' - 1 AND DATE '${to}' AND timestamp >= TIMESTAMPTZ '${from} 00:00:00Z'
        AND timestamp < TIMESTAMPTZ '${to} 00:00:00Z' + INTERVAL 24 HOURS
        AND latitude BETWEEN ${(latitude - reachM / northM).toFixed(6)} AND ${
    (latitude + reachM / northM).toFixed(6)
  }
        AND longitude BETWEEN ${(longitude - reachM / eastM).toFixed(6)} AND ${
    (longitude + reachM / eastM).toFixed(6)
  }
    ), legs AS (
      SELECT flight_id, x, y, lead(x) OVER track - x AS dx, lead(y) OVER track - y AS dy,
             epoch_us(lead(timestamp) OVER track) - epoch_us(timestamp) <= 60e6 AS is_leg
      FROM points WINDOW track AS (PARTITION BY flight_id ORDER BY timestamp)
    ), nearest AS (
      SELECT *, CASE WHEN is_leg THEN greatest(0, least(1, -(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9))) END AS share FROM legs
    )
    SELECT count(DISTINCT flight_id) AS flights FROM nearest
    WHERE (x + coalesce(share * dx, 0)) ^ 2 + (y + coalesce(share * dy, 0)) ^ 2 <= ${RADIUS_M ** 2}`);
  return flights;
}

async function medianOfThree<Result>(work: () => Promise<Result>): Promise<[Result, ms: number]> {
  const runs: [Result, number][] = [];
  while (runs.length < 3) {
    const beganMs = performance.now();
    runs.push([await work(), performance.now() - beganMs]);
  }
  return [runs[0][0], median(runs.map(([, ms]) => ms))];
}

export const search: Measure = {
  summary:
    "searches of a million flights with their paths, each the first of its kind after a start, DuckDB beside them, and the logbook's pages",

  async prepare({ quick }) {
    const originals = await simulatedFlights(quick);
    const flightCount = quick ? 20_000 : 1_000_000;
    let searches: Search[] | undefined;
    const year = await makeYear(originals, flightCount, (flight) => {
      for (const search of searches ??= searchesFor(flight)) {
        if (search.fits(flight)) search.ids.push(flight._id);
      }
    });
    const place = underTheApproach(originals);
    const near = `near=${place.latitude},${place.longitude}&radius_m=${RADIUS_M}`;
    const middleUs = DEFAULT_START_US + flightCount / 2 * FLIGHT_EVERY_US;
    const daysOf = (fromUs: number, days: number): string[] =>
      [fromUs, fromUs + (days - 1) * US_PER_DAY].map((timeUs) => formatTime(timeUs).slice(0, 10));
    const periods = {
      "a month": [daysOf(middleUs, 30), 200],
      "the year": [daysOf(DEFAULT_START_US, 366), 2_000],
    } as const;

    return async () => {
      await using role = await startRole("start", { DATA_DIR: year.dataDir, RECEIVER_NAME: "roof" });
      const figures: Figure[] = [
        figure("Points in the paths", year.points / 1e6, "million"),
        figure("The index", Deno.statSync(`${year.dataDir}/index.db`).size / 1e6, "MB"),
      ];
      const timed = async <Reply>(name: string, path: string, target?: Target): Promise<[Reply, number]> => {
        const beganMs = performance.now();
        const reply = await role.json<Reply>(path);
        figures.push(figure(name, performance.now() - beganMs, "ms", target));
        return [reply, figures.at(-1)!.value];
      };
      for (const [name, [[from, to], atMost]] of Object.entries(periods)) {
        const path = `/api/flights?${near}&from=${from}&to=${to}`;
        const [{ total }] = await timed<FlightPage>(`Within 2 km, ${name}`, path, { atMost });
        const [, againMs] = await medianOfThree(() => role.json(path));
        const [expected, withStartMs] = await medianOfThree(() => askDuckDb(year, place, [from, to]));
        const duckDbMs = withStartMs - (await medianOfThree(() => queryDuckDb("SELECT 1")))[1];
        assert(
          total > 0 && Math.abs(total - expected) <= expected / 500 + 2,
          `${total} flights, and DuckDB finds ${expected}`,
        );
        figures.push(
          figure(`Flights found, ${name}`, total, "flights"),
          figure(`The same again, ${name}`, againMs, "ms"),
          figure(`DuckDB without its start, ${name}`, duckDbMs, "ms"),
          figure(`Times as fast as DuckDB, ${name}`, duckDbMs / againMs, "×", { atLeast: 5 }),
        );
      }
      const span = `from=${formatTime(middleUs)}&to=${formatTime(middleUs + 600 * US_PER_SECOND)}`;
      const [sky] = await timed<PastSky>("Ten minutes of sky", `/api/sky?${span}`, { atMost: 300 });
      assert(sky.next === null && sky.flights.length >= 600 * US_PER_SECOND / FLIGHT_EVERY_US);
      for (const { query, ids } of searches!) {
        const [{ flights, total }] = await timed<FlightPage>(
          query ? `\`${query}\`` : "No filter",
          `/api/flights?${query}`,
          { atMost: 200 },
        );
        assert.deepEqual(
          [total, flights.map(({ _id }) => _id)],
          [ids.length, ids.slice(-PAGE).reverse()],
          query,
        );
      }
      const [report] = await timed<OverflightReport>(
        "The year's overflight report",
        `/api/overflights?${near}`,
      );
      const [heatmap] = await timed<Heatmap>("The year's heat map", "/api/heatmap");
      assert(report.passes >= report.flights && heatmap.total === flightCount);
      const lastDay = formatTime(DEFAULT_START_US + (flightCount - 1) * FLIGHT_EVERY_US).slice(0, 10);
      const page = async <Reply>(name: string, path: string): Promise<Reply> =>
        (await timed<Reply>(`The logbook: ${name}`, path, { atMost: 300 }))[0];
      const statistics = await page<Statistics>("statistics of the year", "/api/stats?timezone=Asia/Kolkata");
      const [from, to] = periods["a month"][0];
      await page("statistics of a month", `/api/stats?from=${from}&to=${to}&timezone=Asia/Kolkata`);
      const today = await page<Today>("today", `/api/today?at=${lastDay}T12:00Z`);
      const icaoHex = statistics.records.highest!.flight.aircraft.icao_hex;
      const airframe = await page<Airframe>("an airframe", `/api/airframes/${icaoHex}`);
      await page("its flights", `/api/flights?icao_hex=${icaoHex}`);
      const { stations } = await page<StationList>("the stations of the year", "/api/stations");
      const reception = await page<ReceptionReport>("a station's year", "/api/stations/roof/reception");
      await page(
        "half a year against half a year",
        `/api/stations/roof/comparison?at=${formatTime(middleUs)}&days=183`,
      );
      const { airfields } = await page<AirfieldList>("the airfields of the year", "/api/airfields");
      const use = await page<AirfieldUse>("an airfield's year", `/api/airfields/${AIRPORT}`);
      const movements = await page<MovementPage>("its movements", `/api/movements?airport=${AIRPORT}`);
      assert(today.flights > 0 && airframe.flights > 0 && stations.length === 3);
      assert.deepEqual(
        [statistics.flights, reception.flights, airfields[0].movements, use.movements, movements.total],
        [flightCount, flightCount - Math.ceil(flightCount / 50_000), ...Array(3).fill(flightCount / 2)],
      );
      return [...figures, figure("Peak memory", peakResidentMb(role.child.pid), "MB", { atMost: 200 })];
    };
  },
};

import assert from "node:assert/strict";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { FLIGHT_FORMAT_VERSION, flightKey, type FlightSummary } from "../../../lib/protocol/flight.ts";
import { formatAddress } from "../../../lib/protocol/frame.ts";
import { formatTime, US_PER_SECOND } from "../../../lib/protocol/time.ts";
import { identityOf } from "../../../lib/simulator/identity.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { DEFAULT_START_US } from "../../../lib/simulator/traffic.ts";
import { startRole } from "../../support/process.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure } from "../measure.ts";

const AIRFRAMES = 20_000;
const PAGE = 100;
const TYPES = ["A320", "B738", "A21N", "B77W", "E190", "C172", "AT76", "EC35"];

/** A flight every 30 s: a million are a year at a busy station. */
function makeFlight(number: number, random: Random): FlightSummary {
  const airframe = random.integer(0, AIRFRAMES - 1);
  const { address, callsign, squawk } = identityOf(airframe, "arrival", random);
  const firstUs = DEFAULT_START_US + number * 30 * US_PER_SECOND;
  const span = {
    first_message: formatTime(firstUs),
    last_message: formatTime(firstUs + random.integer(300, 2_400) * US_PER_SECOND),
    total_messages: random.integer(100, 30_000),
  };
  const id = Array.from({ length: 4 }, () => random.integer(0, 2 ** 32 - 1).toString(16).padStart(8, "0"))
    .join("");
  return {
    _id: id,
    format_version: FLIGHT_FORMAT_VERSION,
    ...span,
    receiver_sources: ["1090"],
    receivers: [number % 50_000 === 0 ? "portable" : "roof"],
    force_archive: false,
    aircraft: {
      icao_hex: formatAddress(address),
      registration: `G-${airframe.toString(36).toUpperCase().padStart(4, "A")}`,
      type_designator: TYPES[airframe % TYPES.length],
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
  };
}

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

function fillIndex(dataDir: string, flights: number): Search[] {
  const random = new Random(1);
  const searches = searchesFor(makeFlight(0, new Random(1)));
  const index = new FlightIndex(dataDir);
  for (let number = 0; number < flights;) {
    index.transaction(() => {
      for (const end = Math.min(flights, number + 100_000); number < end; number++) {
        const flight = makeFlight(number, random);
        index.put(flight, flightKey(flight));
        for (const search of searches) if (search.fits(flight)) search.ids.push(flight._id);
      }
    });
  }
  index.close();
  return searches;
}

export const search: Measure = {
  summary: "/api/flights on an index of a million flights, each search the first of its kind after a start",

  prepare({ quick }) {
    const dataDir = tempFolder();
    const searches = fillIndex(dataDir, quick ? 20_000 : 1_000_000);

    return async () => {
      await using role = await startRole("start", { DATA_DIR: dataDir });
      const figures: Figure[] = [];
      for (const { query, ids } of searches) {
        const beganMs = performance.now();
        const { flights } = await role.json<{ flights: FlightSummary[] }>(`/api/flights?${query}`);
        figures.push(
          figure(query ? `\`${query}\`` : "No filter", performance.now() - beganMs, "ms", { atMost: 200 }),
        );
        assert.deepEqual(
          flights.map((flight) => flight._id),
          ids.slice(-PAGE).reverse(),
          `wrong flights for ${query}`,
        );
      }
      return figures;
    };
  },
};

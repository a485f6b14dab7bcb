import assert from "node:assert/strict";
import { Api } from "../../../lib/http/api.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { askedOf } from "../../../lib/reference/asked.ts";
import { attachEnrichment } from "../../../lib/reference/attach.ts";
import { openEnrichment } from "../../../lib/reference/for_import.ts";
import { enrichedLate, isLookedUp, liveRouteOf } from "../../../lib/reference/enrichment.ts";
import { Reference } from "../../../lib/reference/lookup.ts";
import { Role } from "../../../lib/runtime/role.ts";
import { openSharedState } from "../../../lib/state/open.ts";
import type { SharedState } from "../../../lib/state/shared_state.ts";
import { SqliteState } from "../../../lib/state/sqlite_state.ts";
import { Changed, type FlightHost, type ObservedFlight } from "../../../lib/tracking/observer.ts";
import { FaultProxy } from "../../support/fault_proxy.ts";
import { startRedis } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";
import { sampleFlight } from "../archive/sample_flights.ts";
import { AIRCRAFT, AIRLINES, AIRPORTS, loadText, ROUTES } from "./sample_data.ts";

const eastbound = [4, 5].map((longitude) => ({
  timestamp: "2026-03-01T12:00:00Z",
  latitude: 0.5,
  longitude,
  altitude: 35000,
}));

async function loaded(state: SharedState = new SqliteState(":memory:")) {
  await loadText(state, "aircraft", AIRCRAFT);
  await loadText(state, "operators", `${AIRLINES}GAB,Lookalike,GAB,\n`);
  await loadText(state, "airports", AIRPORTS);
  await loadText(state, "routes", ROUTES);
  return state;
}

function newSky() {
  const [flights, touched] = [[] as ObservedFlight[], [] as ObservedFlight[]];
  const host = {
    openFlights: () => flights,
    touch: (flight: ObservedFlight) => touched.push(flight),
  } as unknown as FlightHost;
  const add = (icaoHex: string, ident: string | null) => {
    const motion = {
      latitude: 0.5,
      longitude: 4,
      altitudeFt: 35000,
      speedKt: 450,
      trackDeg: 90,
      verticalFpm: 0,
    };
    const flight = {
      icaoHex,
      ident,
      open: true,
      aircraft: { icao_hex: icaoHex },
      operator: null,
      enrichmentCache: null,
      ...motion,
    };
    flights.push(flight as unknown as ObservedFlight);
    return flights.at(-1)!;
  };
  return { host, add, touched };
}

function newRole() {
  const role = new Role(
    { name: "processor", id: 1, instance: "test", dataDir: tempFolder() },
    settingsFrom({}),
    new Api(),
  );
  return Object.assign(role, { [Symbol.asyncDispose]: async () => void await role.cleanUp() });
}

Deno.test("a flight is looked up once for each callsign, and rules see that it is civil", async () => {
  const { host, add, touched } = newSky();
  const enrichment = await openEnrichment(await loaded(), host);
  const flight = add("A1B2C3", null);
  const see = async (changes: object) => {
    enrichment.observe(Object.assign(flight, changes), Changed.IDENTITY);
    await enrichment.settled!();
  };
  await see({});
  assert.deepEqual(askedOf(flight)?.denials, { military: false, watchlists: undefined });
  assert.deepEqual(["military" in flight.aircraft, "watchlists" in flight.aircraft, flight.operator], [
    false,
    false,
    null,
  ]);
  await see({ ident: "XAA042" });
  await see({ squawk: "1000" });
  assert.deepEqual(flight.operator, { airline_designator: "XAA", name: "Example Air" });
  assert.equal(touched.length, 2);
  assert.deepEqual(liveRouteOf(flight), { origin: "XWST", destination: "XEST" });
  assert.equal(liveRouteOf({ ...flight, trackDeg: 270 }), null);
  const seen = see({ ident: "N123XA" });
  assert.equal(flight.operator, null, "the old callsign's airline goes before the look-up answers");
  await seen;
  assert.deepEqual([flight.operator, liveRouteOf(flight)], [null, null]);
});

Deno.test("a record gets its aircraft, operator and route, each only where it applies", async () => {
  const state = await loaded();
  await loadText(state, "aircraft", "400001;GAB-1;C172;00;;;;\n", "mine");
  const enrichment = await openEnrichment(state, newSky().host);
  const finished = async (icao_hex: string, ident: string, positions = eastbound) => {
    const record = sampleFlight("f", 0, { aircraft: { icao_hex }, ident, positions });
    const flight = packFlight(record);
    await enrichment.finish!(flight);
    return flight.summary;
  };
  const airliner = await finished("A1B2C3", "XAA42");
  assert.deepEqual(airliner.aircraft, {
    icao_hex: "A1B2C3",
    registration: "N123XA",
    type_designator: "B738",
    manufacturer: "BOEING",
    manufacturer_model: "BOEING 737-800",
    country: "United States",
    data_sources: ["tar1090-db"],
  });
  assert.deepEqual([airliner.operator?.name, airliner.origin, airliner.destination], [
    "Example Air",
    "XWST",
    "XEST",
  ]);
  assert.equal((await finished("A1B2C3", "XAA42", eastbound.toReversed())).origin, null);
  assert.deepEqual((await finished("~A1B2C3", "XAA42")).aircraft, { icao_hex: "~A1B2C3" });
  assert.deepEqual((await finished("7C0000", "XAA42")).aircraft, {
    icao_hex: "7C0000",
    country: "Australia",
  });
  assert.equal((await finished("AE0001", "XAA42")).aircraft.military, true);
  for (
    const [hex, ident] of [["AE0001", "XAA42"], ["400001", "GAB1"], ["718000", "HL7634"], ["400002", "XAAB"]]
  ) {
    assert.equal((await finished(hex, ident)).operator, null, ident);
  }
});

Deno.test("a record that was archived in an outage is enriched later, once", async () => {
  const reference = new Reference(await loaded());
  const bare = sampleFlight("f", 0, {
    aircraft: { icao_hex: "A1B2C3" },
    ident: "XAA42",
    operator: null,
    origin: null,
    destination: null,
    positions: eastbound,
  });
  const flight = await enrichedLate(packFlight(bare), reference);
  const record = flight.summary;
  assert.deepEqual([record.aircraft.registration, record.operator?.name, record.destination], [
    "N123XA",
    "Example Air",
    "XEST",
  ]);
  assert.deepEqual(bare.aircraft, { icao_hex: "A1B2C3" });
  assert.equal(await enrichedLate(flight, reference), flight);
});

Deno.test("the look-up routes answer, and say what is missing", async () => {
  await using role = newRole();
  const state = new SqliteState(":memory:");
  attachEnrichment(role, state, newSky().host);
  const get = async (path: string) => {
    const response = await role.api.app.request(`/api/${path}`);
    return { status: response.status, ...await response.json() };
  };
  assert.match((await get("airports/XWS")).detail, /no airports are loaded/);
  await loaded(state);
  assert.equal((await get("aircraft?icao_hex=a1b2c3")).registration, "N123XA");
  assert.equal((await get("aircraft?registration=n123xa")).icao_hex, "A1B2C3");
  assert.equal((await get("operators/xaa")).name, "Example Air");
  assert.equal((await get("airports/xws")).phonic, "Weston Café");
  const route = await get("routes/xaa042");
  assert.deepEqual([route.origin, route.destination], route.stops);
  assert.deepEqual([route.ident, route.destination.icao_code, route.operator.name], [
    "XAA042",
    "XEST",
    "Example Air",
  ]);
  assert.deepEqual((await get("reference")).datasets.map(({ rows }: { rows: number }) => rows), [2, 3, 2, 2]);
  for (const path of ["aircraft", "aircraft?icao_hex=A1B2C3&registration=N1", "aircraft?icao_hex=xyz"]) {
    assert.equal((await get(path)).status, 422, path);
  }
  for (
    const path of [
      "aircraft?icao_hex=~A1B2C3",
      "aircraft?registration=N0",
      "operators/ZZZ",
      "airports/ZZZZ",
      "routes/XAA43",
    ]
  ) {
    assert.equal((await get(path)).status, 404, path);
  }
});

testWith(
  ["redis"],
  "a look-up that failed in an outage is made again, and a new load reaches open flights",
  async () => {
    await using redis = await startRedis();
    using proxy = await FaultProxy.start(redis.port);
    const state = await loaded(
      await openSharedState(settingsFrom({ REDIS_URL: redis.urlFor({ port: proxy.port }) }), ""),
    );
    await using role = newRole();
    role.onStop(() => state.close());
    const { host, add } = newSky();
    const enrichment = attachEnrichment(role, state, host);
    const early = add("A1B2C3", "XAA42");
    enrichment.observe(early, Changed.IDENTITY);
    await until("the first look-up", () => isLookedUp(early));

    proxy.cut();
    await until("the outage", () => !state.health.available);
    const late = add("AE0001", null);
    enrichment.observe(late, Changed.IDENTITY);
    const flight = packFlight(sampleFlight("f", 0, {
      aircraft: { ...early.aircraft },
      operator: early.operator,
      positions: eastbound,
    }));
    await enrichment.finish!(flight);
    const record = flight.summary;
    assert.deepEqual([record.aircraft.registration, record.aircraft.military, record.origin], [
      "N123XA",
      undefined,
      "XWST",
    ]);
    assert.deepEqual({ ...late.aircraft }, { icao_hex: "AE0001", country: "United States" });
    proxy.restore();
    await until("the look-up to be made again", () => late.aircraft.military);

    await loadText(state, "watchlist", "A1B2C3\n", "friends");
    await until("the new list", () => early.aircraft.watchlists?.includes("friends"));
    assert.deepEqual([late.aircraft.watchlists, askedOf(late)?.denials?.watchlists], [undefined, []]);
  },
);

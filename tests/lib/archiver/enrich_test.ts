import assert from "node:assert/strict";
import { reindex } from "../../../lib/archive/reindex.ts";
import { Enricher } from "../../../lib/archiver/enrich/enricher.ts";
import { formatTime } from "../../../lib/protocol/time.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { withMissingFacts } from "../../../lib/reference/airframe.ts";
import { NOON_US, sampleFlight } from "../archive/sample_flights.ts";
import { flightAlong } from "../history/rig.ts";
import { loadText } from "../reference/sample_data.ts";
import { withMethods } from "./archive.ts";
import { asJson, openRig } from "./compaction/rig.ts";

const AIRPORTS = `ident,type,name,latitude_deg,longitude_deg,gps_code,iata_code
XAAA,large_airport,West,50,-5,XAAA,XWS
XBBB,large_airport,East,50,5,XBBB,XES
`;

/** It flies east, halfway along its route, so many days before the sample flights. */
function flight(id, daysBefore, aircraft = {}) {
  const positions = [0, 1, 2].map((at) => ({
    timestamp: formatTime(NOON_US - daysBefore * 86_400e6 + at * 30e6),
    latitude: 50,
    longitude: at / 10,
    altitude: 30_000,
  }));
  return flightAlong(id, positions, { aircraft: { icao_hex: "400001", ...aircraft } });
}

async function loadedRig() {
  const rig = await openRig();
  for (
    const [id, daysBefore, limits] of [["outline", 3, { detail_days: 1 }], ["detail", 2, { json_days: 0 }], [
      "both",
      1,
      {},
    ], ["record", 0]]
  ) {
    await rig.archiver.store(packFlight(flight(id, daysBefore)));
    if (limits) await rig.compact(limits);
  }
  await loadText(rig.state, "aircraft", "400001;G-XAAA;A320;00;AIRBUS A-320;;;\n");
  await loadText(rig.state, "operators", "Code,Name,ICAO,IATA\nXAA,Example Air,XAA,\n");
  await loadText(rig.state, "airports", AIRPORTS);
  await loadText(
    rig.state,
    "routes",
    "Callsign,Code,Number,AirlineCode,AirportCodes\nXAA42,XAA,42,XAA,XAAA-XBBB\n",
  );
  const enrich = (parts = {}, ...span) =>
    new Enricher({
      ...rig,
      writer: "enricher",
      announceWrite() {},
      async pause() {},
      onWait: assert.fail,
      onProblem: assert.fail,
      ...parts,
    }).run(...span);
  return Object.assign(rig, { enrich });
}

const gained = (record) => ({
  ...record,
  aircraft: {
    icao_hex: "400001",
    country: "United Kingdom",
    registration: "G-XAAA",
    type_designator: "A320",
    manufacturer: "AIRBUS",
    manufacturer_model: "AIRBUS A-320",
    data_sources: ["tar1090-db"],
  },
  ...{ operator: { airline_designator: "XAA", name: "Example Air" }, origin: "XAAA", destination: "XBBB" },
});

Deno.test("flights in every form gain today's data, search finds them, and no table of points is written again", async () => {
  await using rig = await loadedRig();
  const [before, keys] = [await rig.readAll(), await rig.recordKeys()];
  assert.deepEqual(await rig.enrich({}, NOON_US), { examined: 1, changed: 1, unreadable: 0 });
  assert.deepEqual(await rig.enrich(), { examined: 4, changed: 3, unreadable: 0 });
  assert.deepEqual(await rig.enrich(), { examined: 4, changed: 0, unreadable: 0 });
  assert.deepEqual(await rig.readAll(), asJson(before.map(gained)));
  assert.deepEqual(await rig.readAfterReindex(), await rig.readAll());
  assert.equal(
    (await rig.index.search({ registration: "GXAAA", operator: "Example*", destination: "XBBB" })).flights
      .length,
    4,
  );
  assert.deepEqual(await rig.recordKeys(), keys);
  const { lines, problems } = await rig.compact({ json_days: 0 }, { trustsSurveys: true });
  assert.deepEqual([lines.filter((line) => /wrote/.test(line)), problems, await rig.recordKeys()], [
    ["2026-03-01: wrote the tables of 1 flight"],
    [],
    [],
  ]);
});

Deno.test("tables that lag behind a record are not made to stand for it", async () => {
  await using rig = await loadedRig();
  // The late segment has no points, so only the summary shows that the tables are out of date.
  await rig.store(
    sampleFlight("late", -86_400 + 100, { aircraft: { icao_hex: "400001" }, squawks: ["2312"] }),
  );
  await rig.enrich();
  const flights = await rig.readAll();
  assert.deepEqual(flights.map(({ segments }) => segments.length), [1, 1, 2, 1]);
  await reindex(rig.index, rig.objects, { onUnreadable: assert.fail });
  assert.deepEqual((await rig.compact({ json_days: 0 })).problems, []);
  assert.deepEqual(await rig.readAll(), flights);
});

Deno.test("a run that ends after any write leaves the rest to the next", async () => {
  for (let allowed = 1; allowed <= 5; allowed++) {
    await using rig = await loadedRig();
    const expected = asJson((await rig.readAll()).map(gained));
    let writes = 0;
    const dying = (write) => async (...args) => {
      await write(...args);
      if (++writes === allowed) throw new Error("killed");
    };
    const files = withMethods(rig.objects.files, {
      publish: dying(rig.objects.files.publish.bind(rig.objects.files)),
    });
    await assert.rejects(
      rig.enrich({
        objects: withMethods(rig.objects, { put: dying(rig.objects.put.bind(rig.objects)), files }),
      }),
      /killed/,
    );
    await rig.enrich();
    assert.deepEqual((await rig.compact({ json_days: 0 })).problems, []);
    assert.deepEqual([await rig.readAll(), await rig.readAfterReindex()], [expected, expected]);
  }
});

Deno.test("what a flight has stays, and the facts of another airframe add nothing", () => {
  const today = { registration: "G-NEW", type_designator: "B738", military: false, watchlists: ["b"] };
  const old = { icao_hex: "400001", registration: "G-OLD" };
  assert.deepEqual(withMissingFacts(old, today), old);
  const retyped = { ...old, registration: "G-NEW", type_designator: "B737" };
  assert.deepEqual(withMissingFacts(retyped, { ...today, manufacturer_model: "737-800" }), {
    ...retyped,
    watchlists: ["b"],
  });
  assert.deepEqual(withMissingFacts({ ...old, registration: "GNEW", watchlists: ["a"] }, today), {
    icao_hex: "400001",
    registration: "GNEW",
    type_designator: "B738",
    watchlists: ["a", "b"],
  });
});

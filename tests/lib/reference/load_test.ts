import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { Failure } from "../../../lib/base/errors.ts";
import { DATA_PREFIX, readDatasets, REFERENCE_KINDS } from "../../../lib/reference/datasets.ts";
import { loadReference, removeReference } from "../../../lib/reference/load.ts";
import { Reference } from "../../../lib/reference/lookup.ts";
import { refreshReference } from "../../../lib/reference/refresh.ts";
import { SOURCE_URLS, usualUrl } from "../../../lib/reference/sources.ts";
import type { SharedState } from "../../../lib/state/shared_state.ts";
import { runwaysCsvOf } from "../../../lib/simulator/traffic.ts";
import { SqliteState } from "../../../lib/state/sqlite_state.ts";
import { testWith } from "../../support/test.ts";
import {
  AIRCRAFT,
  AIRLINES,
  AIRPORTS,
  fileWith,
  loadSamples,
  loadText,
  ROUTES,
  tarOf,
} from "./sample_data.ts";

const newState = () => new SqliteState(":memory:");
const lookupsIn = (state: SharedState) => new Reference(state).current();
const aircraftIn = async (state: SharedState, hex: string) =>
  (await (await lookupsIn(state)).aircraft([hex])).get(hex);
const MICTRONICS = {
  "aircrafts.json": Buffer.from('{"A1B2C3":["N9OLD","C172","00","Old One"],"A00002":["N2","A319","10"]}'),
  "types.json": Buffer.from('{"A319":["AIRBUS  A-319","L2J","M"],"B738":["BOEING 737","L2J","M"]}'),
  "operators.json": Buffer.from('{"XAA":["Example Airways","Nowhere","EXAMPLE"]}'),
};

testWith(["recordings"], "every sample of the real sources loads whole", async () => {
  const state = newState();
  const results = await loadSamples(state);
  assert.deepEqual(
    results.flatMap(({ datasets }) => datasets.map(({ kind, name, rows }) => `${rows} ${kind} ${name}`)),
    [
      "264 aircraft mictronics",
      "127 types mictronics",
      "315 aircraft tar1090-db",
      "213 operators mictronics",
      "185 operators vrs",
      "231 airports ourairports",
      "294 routes vrs",
      "202 watchlist plane-alert-db",
    ],
  );
  assert(results.every(({ skipped }) => skipped === 0));
  const lookups = await lookupsIn(state);
  assert.equal((await aircraftIn(state, "48479C"))?.manufacturer_model, 'Grob G102 "CLUB ASTIR III B"');
  assert.deepEqual((await aircraftIn(state, "009467"))?.watchlists, ["plane-alert-db"]);
  assert.equal((await aircraftIn(state, "AE49E0"))?.military, true);
  assert.equal(await lookups.addressOf("gdbcj"), "400F99");
  assert.equal((await lookups.airport("K00S"))?.name, "McKenzie Bridge State Airport");
  assert.equal((await lookups.airport("YYZ"))?.icao_code, "CYYZ");
});

Deno.test("sources merge the same way in any order, and a watch list only fills gaps", async () => {
  const loads = [
    (state: SharedState) => loadText(state, "aircraft", AIRCRAFT),
    (state: SharedState) => loadText(state, "aircraft", zipSync(MICTRONICS)),
    (state: SharedState) => loadText(state, "operators", AIRLINES),
    (state: SharedState) => loadText(state, "operators", zipSync(MICTRONICS)),
    (state: SharedState) => loadText(state, "watchlist", "# Friends\na1b2c3\nA00003\n", "friends"),
    (state: SharedState) =>
      loadText(state, "watchlist", "$ICAO,$Registration,#CMPG\nA1B2C3,N0,Civ\nA00004,4,Mil\n", "alerts"),
  ];
  for (const order of [loads, loads.toReversed()]) {
    const state = newState();
    for (const load of order) await load(state);
    assert.deepEqual(await aircraftIn(state, "A1B2C3"), {
      registration: "N123XA",
      type_designator: "B738",
      manufacturer: "BOEING",
      manufacturer_model: "BOEING 737-800",
      military: false,
      powerplant: { count: 2, type: "jet" },
      watchlists: ["alerts", "friends"],
      data_sources: ["mictronics", "tar1090-db"],
    });
    assert.equal((await aircraftIn(state, "A00002"))?.manufacturer_model, "AIRBUS A-319");
    assert.deepEqual(await aircraftIn(state, "A00003"), { watchlists: ["friends"] });
    assert.deepEqual(await aircraftIn(state, "A00004"), {
      registration: "4",
      military: true,
      watchlists: ["alerts"],
    });
    const lookups = await lookupsIn(state);
    assert.equal(await lookups.addressOf("N9OLD"), undefined);
    assert.deepEqual((await lookups.operators(["XAA"])).get("XAA"), {
      airline_designator: "XAA",
      name: "Example Airways",
      country: "Nowhere",
      callsign: "EXAMPLE",
      iata_code: "X1",
    });
    await removeReference(state, "watchlist", "friends");
    assert.equal(await aircraftIn(state, "A00003"), undefined);
  }
});

Deno.test("files as people save them load like the published ones", async () => {
  const reversed = AIRPORTS.replace(/^.+$/gm, (line) => line.split(",").reverse().join(","));
  const forms = {
    "BOM and CRLF": `\uFEFF${AIRPORTS.replaceAll("\n", "\r\n")}`,
    "CR and blank lines": AIRPORTS.replaceAll("\n", "\r\r"),
    "title and reordered columns": `My airports, 2026\n\n${reversed}`,
    "semicolons and decimal commas": AIRPORTS.replaceAll(",", ";").replaceAll(".", ","),
    "tabs in UTF-16": Buffer.from(`\uFEFF${AIRPORTS.replaceAll(",", "\t")}`, "utf16le"),
    "Windows-1252": Buffer.from(AIRPORTS, "latin1"),
    "quoted, twice over": AIRPORTS.replace(/[^,\n]+/g, '"$&"').repeat(2),
    gzipped: gzipSync(AIRPORTS),
  };
  for (const [form, content] of Object.entries(forms)) {
    const state = newState();
    assert.equal((await loadText(state, "airports", content)).skipped, 0, form);
    assert.deepEqual(await (await lookupsIn(state)).airport("XWS"), {
      icao_code: "XWST",
      iata_code: "XWS",
      name: "Café International Airport",
      city: "Weston",
      latitude: 0.5,
      longitude: -1.5,
    }, form);
  }
});

Deno.test("tar1090-db's escapes are read, and skipped rows are named by line and cause", async () => {
  const state = newState();
  const reports: string[] = [];
  const path = fileWith(
    `${AIRCRAFT}A00005;N5;GLID;00;"Big\\; one;;;\nNOTHEX;N6;;00;;;;\n\nA00007;N7;;1;;;;\n9467;ZS-X;;00;;;;`,
  );
  await loadReference(state, {
    kind: "aircraft",
    locations: [path],
    onSkipped: (report) => reports.push(report),
  });
  assert.equal((await aircraftIn(state, "A00005"))?.manufacturer_model, '"Big; one');
  assert.equal((await aircraftIn(state, "009467"))?.registration, "ZS-X");
  assert.equal(reports.length, 2);
  assert.equal(reports[0], `${path} line 4: "NOTHEX" is not an address of six hex digits`);
  assert.match(reports[1], /line 6: the flags 1 have lost their leading zeros/);
});

Deno.test("routes load from the repository's tar.gz, and need all of their airports", async () => {
  const state = newState();
  const tar = await tarOf({
    "main/README.md": "# Standing data",
    "main/model-type/schema-01/A/AB-1.csv": "ICAO,Manufacturer\n",
    "main/routes/schema-01/X/XAA-all.csv": `\uFEFF${ROUTES}`,
  });
  await loadText(state, "routes", gzipSync(tar));
  await loadText(state, "airports", AIRPORTS);
  const routes = await (await lookupsIn(state)).routes(["XAA0042", "XAA43", "XAA44"]);
  assert.deepEqual([...routes].map(([ident, stops]) => [ident, stops.map(({ icao_code }) => icao_code)]), [[
    "XAA0042",
    ["XWST", "XEST"],
  ]]);
  await assert.rejects(loadText(state, "routes", tar.subarray(0, 2600)), Failure);
});

Deno.test("a row of totals is no airport, and a cell is stored as a user would type it", async () => {
  const state = newState();
  const { datasets, skipped } = await loadText(state, "airports", `${AIRPORTS}Total,,,1,8.5,,\n`);
  assert.deepEqual([datasets[0].rows, skipped], [2, 1]);
  await loadText(state, "aircraft", 'hex,registration,model\nA00001,N1\0,"Ce\u0301sar\r\nMk\u00a0II"\n');
  const { registration, manufacturer_model } = await aircraftIn(state, "A00001");
  assert.deepEqual([registration, manufacturer_model], ["N1", "C\u00e9sar Mk II"]);
});

Deno.test("a malformed type is reported, and a placeholder is no registration", async () => {
  const [state, reports] = [newState(), [] as string[]];
  const locations = [fileWith("$ICAO,$Registration,$ICAO Type\nA00001,????,A-320\nA00002,Tactical,????\n")];
  await loadReference(state, { kind: "watchlist", locations, onFlawed: (report) => reports.push(report) });
  assert.equal(reports.length, 1);
  assert.match(reports[0], /data.csv line 2: "A-320" is not a type designator/);
  for (const hex of ["A00001", "A00002"]) {
    assert.deepEqual(await aircraftIn(state, hex), { watchlists: ["data"] });
  }
});

Deno.test("a failed load says why, leaves the old data in use, and leaves nothing behind", async () => {
  const state = newState();
  await loadText(state, "aircraft", AIRCRAFT);
  const [datasets, keys] = [await readDatasets(state), await state.keys("")];
  // More than is held back in memory, so that some of it is written before the failure.
  const many = Array.from(
    { length: 20_000 },
    (_, n) => `${(0xa00000 + n).toString(16)};N${n};C172;00;${"x".repeat(250)}\n`,
  ).join("");
  const zip = zipSync(MICTRONICS);
  const failures: [string | Uint8Array, RegExp][] = [
    [gzipSync(many).subarray(0, -20), /data.csv: the gzip data is cut off/],
    [zip.subarray(0, Buffer.from(zip).indexOf("PK\x03\x04", 4)), /cut short/],
    ['{"A00002":["N2","A319","10"],"A0', /after the entry "A00002": the file is cut short/],
    ['hex,registration\nA00002,"N2\nA00003,N3\n', /line 2: the row never ends/],
    ["<!DOCTYPE html>\n<p>Not found", /starts with "<!DOCTYPE html>": expected tar1090-db/],
    ["id,ident,type,name\n123456,XWST,small,West\n", /expected tar1090-db/],
    [MICTRONICS["operators.json"], /entry "XAA": .* 1 of 1 rows are unusable/],
    [zipSync({ "other.txt": Buffer.from("x"), "more.txt": Buffer.from("x") }), /holds no such file/],
    ["", /is empty/],
    ["{}", /has no rows/],
  ];
  for (const [content, message] of failures) {
    await assert.rejects(
      loadText(state, "aircraft", content),
      (error: Error) => error instanceof Failure && !assert.match(error.message, message)!,
    );
    assert.deepEqual([await readDatasets(state), await state.keys("")], [datasets, keys]);
  }
  assert.equal((await aircraftIn(state, "A1B2C3"))?.registration, "N123XA");
});

Deno.test("loads at once lose nothing, and a reader of a replaced generation asks again", async () => {
  const state = newState();
  await Promise.all([
    loadText(state, "aircraft", AIRCRAFT),
    loadText(state, "airports", AIRPORTS),
    loadText(state, "routes", ROUTES),
  ]);
  const reference = new Reference(state);
  assert.equal((await (await reference.current()).routes(["XAA42"])).size, 1);
  await state.hashSet(`${DATA_PREFIX}killed:0`, [["A00001", "[]"]]);
  await loadText(state, "aircraft", "A1B2C3;N1NEW;B738;00;;;;\n");
  const aircraft = await reference.ask((lookups) => lookups.aircraft(["A1B2C3", "AE0001"]));
  assert.deepEqual([...aircraft.values()].map(({ registration }) => registration), ["N1NEW"]);
  assert.equal((await state.keys(DATA_PREFIX)).length, 3);
});

Deno.test("a URL is loaded and refreshed, and its secrets stay out of messages", async () => {
  let reply = () => new Response(gzipSync(AIRCRAFT));
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) =>
      request.headers.get("Authorization") === `Basic ${btoa("me:secret")}`
        ? reply()
        : new Response(null, { status: 401 }),
  );
  const state = newState();
  const refresh = () => refreshReference(state, new AbortController().signal);
  await loadReference(state, {
    kind: "aircraft",
    locations: [`http://me:secret@127.0.0.1:${server.addr.port}/db.gz?key=secret`],
  });
  reply = () => new Response("A1B2C3;N1NEW;B738;00;;;;\n");
  assert.equal(await refresh(), "loaded 1 aircraft (tar1090-db); 0 rows skipped");
  await assert.rejects(refreshReference(state, new AbortController().signal, "planes"), /args\.kind must be/);

  const isDiscreet = (error: Error) =>
    /^cannot download http:\/\/127.0.0.1:\d+\/db.gz: /.test(error.message) &&
    !error.message.includes("secret");
  reply = () => new Response(null, { status: 404 });
  await assert.rejects(refresh(), isDiscreet);
  await server.shutdown();
  await assert.rejects(refresh(), isDiscreet);
  assert.equal((await aircraftIn(state, "A1B2C3"))?.registration, "N1NEW");
});

Deno.test("each source's usual URL loads as that source, from a mirror", async () => {
  const files: Record<string, string | Uint8Array> = {
    "indexedDB.zip": zipSync(MICTRONICS),
    "aircraft.csv.gz": gzipSync(AIRCRAFT),
    "airlines.csv": AIRLINES,
    "airports.csv": AIRPORTS,
    "runways.csv": runwaysCsvOf({}),
    main: gzipSync(await tarOf({ "standing-data-main/routes/schema-01/X/XAA-4.csv": ROUTES })),
    "plane-alert-db.csv": "$ICAO,$Registration\nA1B2C3,N123XA\n",
  };
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ url }) => new Response(files[url.split("/").at(-1)!] as BodyInit),
  );
  for (const kind of REFERENCE_KINDS) {
    for (const source of Object.keys(SOURCE_URLS[kind])) {
      const locations = [usualUrl(kind, source, `http://127.0.0.1:${server.addr.port}/`)];
      const { datasets: [loaded] } = await loadReference(newState(), { kind, locations });
      assert.deepEqual([loaded.kind, loaded.name], [kind, source]);
    }
  }
});

import assert from "node:assert/strict";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { pathOfFlight } from "../../../lib/archive/path.ts";
import { Failure, Unusable } from "../../../lib/base/errors.ts";
import { FolderStore } from "../../../lib/objects/folder_store.ts";
import { summaryOf } from "../../../lib/protocol/flight.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { mountDryRun } from "../../../lib/rules/dry_run.ts";
import { SqliteState } from "../../../lib/state/sqlite_state.ts";
import { tempFolder } from "../../support/temp.ts";
import { after, radioFlight, sampleFlight, store } from "../archive/sample_flights.ts";
import { AIRCRAFT, loadText } from "../reference/sample_data.ts";
import { bareRole, is, rule } from "./fixtures.ts";

/** A folder has no cold storage and no outages, so this one is told when to refuse. */
class RefusingStore extends FolderStore {
  refusals = new Map<string, Error>();

  override get(key: string) {
    return this.refusals.has(key) ? Promise.reject(this.refusals.get(key)) : super.get(key);
  }
}

Deno.test("a dry run counts cold, damaged and missing objects as unreadable, and fails in an outage", async () => {
  await using role = bareRole("archiver");
  const objects = new RefusingStore(tempFolder());
  const index = new FlightIndex(role.dataDir);
  role.onStop(() => index.close());
  mountDryRun(role, new SqliteState(":memory:"), index, objects);
  const keys = {};
  for (const [at, id] of ["good", "cold", "damaged", "missing"].entries()) {
    const flight = sampleFlight(id, at * 3_600);
    keys[id] = await store(objects, flight);
    index.put(summaryOf(flight), keys[id]);
  }
  objects.refusals.set(keys.cold, new Unusable("the object is in cold storage"));
  await objects.put(keys.damaged, new TextEncoder().encode("not a flight"));
  await objects.delete(keys.missing);
  const dryRun = () =>
    role.call("POST", "/api/rules/dry-run", { rule: rule("airline", is("ident", "equals", "XAA42")) });

  const { status, body } = await dryRun();
  assert.deepEqual([status, body.examined, body.unreadable], [200, 4, 3]);
  assert.deepEqual(body.matches.map(({ flight }) => flight._id), ["good"]);

  objects.refusals.set(keys.cold, new Failure("the store does not answer"));
  assert((await dryRun()).status >= 500);
});

async function archiveWith(flights) {
  const role = bareRole("standalone", { LATITUDE: 51, LONGITUDE: 0, TIMEZONE: "UTC" });
  const [objects, index, state] = [
    new FolderStore(tempFolder()),
    new FlightIndex(role.dataDir),
    new SqliteState(":memory:"),
  ];
  role.onStop(() => index.close());
  mountDryRun(role, state, index, objects);
  for (const flight of flights) {
    index.put(summaryOf(flight), await store(objects, flight), [], pathOfFlight(packFlight(flight)));
  }
  const dryRun = async (tried) => (await role.call("POST", "/api/rules/dry-run", { rule: tried })).body;
  return Object.assign(role, { state, dryRun });
}

Deno.test("a dry run goes by today's reference data, and says where a record has no time for a squawk", async () => {
  await using role = await archiveWith([
    sampleFlight("listed"),
    radioFlight("timed", { aircraft: { icao_hex: "AE0001" }, emergency: "general" }),
    radioFlight("untimed", { aircraft: { icao_hex: "AE0002" }, squawk_changes: undefined }),
  ]);
  const found = async (...conditions) =>
    (await role.dryRun(rule("tried", ...conditions))).matches.map(({ flight, is_untimed }) =>
      flight._id + (is_untimed ? "?" : "")
    ).sort();
  const notListed = is("watchlist", "not_in_list", ["mine"]);
  assert.deepEqual(await found(notListed), [], "no list is loaded");
  await loadText(role.state, "watchlist", "icao_hex\nA1B2C3\n", "mine");
  await loadText(role.state, "aircraft", AIRCRAFT);
  assert.deepEqual(await found(is("watchlist", "equals", "mine")), ["listed"]);
  assert.deepEqual(await found(notListed), ["timed", "untimed"]);
  assert.deepEqual(await found(is("military", "equals", true)), ["timed"]);

  const [match] = (await role.dryRun(rule("tried", is("altitude", "minimum", 1_000)))).matches;
  assert.deepEqual([match.altitude, match.altitude_msl], [2_000, 2_150]);

  // The flights squawk 7700 from 5,000 ft on.
  const low = is("altitude", "maximum", 3_000);
  assert.deepEqual(await found(is("squawk", "equals", "7700"), low), ["untimed?"]);
  assert.deepEqual(await found(is("emergency", "equals", true), low), ["untimed?"]);
});

Deno.test("a dry run says how many alerts a day a rule would send", async () => {
  // For three days, a flight every hour. Every other one passes over the station, and is the same aircraft.
  const flights = Array.from({ length: 73 }, (_, hour) =>
    sampleFlight(`flight${hour}`, hour * 3_600, {
      aircraft: { icao_hex: hour % 2 ? "A00001" : `B000${String(hour).padStart(2, "0")}` },
      positions: Array.from({ length: 11 }, (_, minute) => (
        {
          timestamp: after(hour * 3_600 + minute * 60),
          latitude: 50.75 + minute / 20,
          longitude: hour % 2 ? 0 : 0.1,
          altitude: 900,
        }
      )),
    }));
  await using role = await archiveWith(flights);
  const perDay = async (more) =>
    (await role.dryRun({ ...rule("tried", is("approaching", "maximum", "1 km")), ...more })).per_day;
  assert.deepEqual(await perDay(), { matches: 12, alerts: 12, hours: 72 });
  assert.equal((await perDay({ quiet_hours: "22:00-06:00" })).alerts, 8);
  assert.equal((await perDay({ cooldown_seconds: 3 * 3_600 })).alerts, 6);
  assert.equal((await perDay({ notify: false })).alerts, 0);
  await using empty = await archiveWith([]);
  assert.equal((await empty.dryRun(rule("any"))).per_day, null);
});

/** Quiet hours, cool-downs, a rule's own destinations, and the turn of emergencies. */
import assert from "node:assert/strict";
import { Dispatcher } from "../../../lib/alerts/dispatcher.ts";
import { AlertJournal } from "../../../lib/alerts/journal.ts";
import { Restraint } from "../../../lib/alerts/restraint.ts";
import { Zone } from "../../../lib/protocol/zone.ts";
import { tempFolder } from "../../support/temp.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";
import { bareRole } from "../rules/fixtures.ts";
import { listenToWebhooks } from "./listeners.ts";

const LONDON = new Zone("Europe/London");

function match(time, restraints, changes = {}) {
  const usual = { usesFirstSeen: false, icaoHex: "400F99", flightKey: time, isEmergency: false };
  return {
    rule: { identifier: "low", ...restraints },
    ...usual,
    timeMs: Date.parse(`2026-${time}Z`),
    ...changes,
  };
}

Deno.test("quiet hours follow the wall clock through both changes of daylight saving time", () => {
  const admits = (time, more, changes) =>
    new Restraint().admits(match(time, { quiet_hours: "22:00-07:00", ...more }, changes), LONDON);
  for (const time of ["03-28T21:59:59", "03-29T06:00", "10-24T20:59:59", "10-25T07:00"]) {
    assert(admits(time), time);
  }
  for (
    const time of [
      "03-28T22:00",
      "03-29T05:59:59",
      "10-24T21:00",
      "10-25T00:30",
      "10-25T01:30",
      "10-25T06:59:59",
    ]
  ) {
    assert(!admits(time), time);
  }
  assert(admits("03-28T23:00", {}, { isEmergency: true }));
  assert(!admits("03-28T23:00", { quiet_emergencies: true }, { isEmergency: true }));
});

Deno.test("a cool-down is for one aircraft and one rule, and outlasts a restart and a change of the clocks", () => {
  const folder = tempFolder();
  const admits = (time, changes) => {
    const journal = new AlertJournal(folder, []);
    const admitted = journal.rules.restraint.admits(
      match(time, { cooldown_seconds: 7_200 }, changes),
      LONDON,
    );
    journal.rules.count("low", Date.parse(`2026-${time}Z`), admitted ? "alerts" : "held");
    journal.rules.save();
    journal.close();
    return admitted;
  };
  assert(admits("03-29T00:30"));
  assert(admits("03-29T00:30"), "a match that a crash has undone comes again");
  assert(!admits("03-29T01:31"), "two hours later by the wall clock, and one in truth");
  assert(admits("03-29T01:32", { icaoHex: "400F9A" }));
  assert(admits("03-29T01:33", { isEmergency: true }));
  assert(!admits("03-29T02:29:59"));
  assert(admits("03-29T02:30"));
  assert(admits("04-20T12:00"));
  const journal = new AlertJournal(folder, []);
  const [{ day, week, total }] = journal.rules.activity(Date.parse("2026-04-22T12:00Z"));
  assert.deepEqual([day.matches, week.matches, total], [0, 1, { matches: 8, alerts: 6, held: 2 }]);
  journal.close();
});

Deno.test("a rule on first sightings sends ten alerts in any hour, and its emergencies besides", () => {
  const restraint = new Restraint();
  const admits = (time, number, changes) =>
    restraint.admits(match(time, {}, { usesFirstSeen: true, icaoHex: String(number), ...changes }), LONDON);
  const admitted = Array.from({ length: 30 }, (_, at) => admits(`03-01T12:${10 + at}`, at));
  assert.deepEqual([admitted.lastIndexOf(true), admitted.indexOf(false)], [9, 10]);
  assert(
    admits("03-01T13:10", 30) && !admits("03-01T13:10", 31) &&
      admits("03-01T13:10", 32, { isEmergency: true }),
  );
});

function ruleAlert(id, { destinations, squawk = "1200" } = {}) {
  const unknown = Object.fromEntries(
    ["ident", "latitude", "longitude", "altitude", "velocity", "heading", "vertical_speed"].map((
      name,
    ) => [name, null]),
  );
  const rule = { identifier: id, name: id, description: "", destinations };
  return {
    ...unknown,
    alert_id: id,
    kind: "rule",
    alerted_at: new Date().toISOString(),
    rule,
    aircraft: { icao_hex: "400F99" },
    squawk,
  };
}

testWith(
  [],
  "alerts go only where their rule says, and an emergency goes first, across a restart too",
  async () => {
    let accepts = 0;
    const taken = [];
    await using hooks = listenToWebhooks((path) => {
      if (path !== "/slow") return;
      if (accepts-- <= 0) return new Response(null, { status: 500 });
      taken.push(JSON.parse(hooks.on(path).at(-1).text).alert_id);
    });
    const env = { WEBHOOK_URLS: `${hooks.url}/slow,${hooks.url}/quick`, NTFY_URLS: `${hooks.url}/phone` };
    const dataDir = tempFolder();
    {
      await using role = bareRole("processor", env, dataDir);
      const dispatcher = Dispatcher.of(role);
      const [slow] = role.status().detail.alerts.destinations;
      dispatcher.raise(ruleAlert("all"));
      dispatcher.raise(ruleAlert("phone", { destinations: ["NTFY"] }));
      dispatcher.raise(ruleAlert("nowhere", { destinations: [] }));
      dispatcher.raise(ruleAlert("slow", { destinations: [`webhook:${slow.mark}`] }));
      dispatcher.raise(ruleAlert("mayday", { squawk: "7700" }));
      dispatcher.raise(ruleAlert("pan", { squawk: "7600" }));
      await until(
        "the others, and a try at the emergency",
        () => role.status().gauges.alerts_waiting === 4 && hooks.on("/slow").at(-1)?.text.includes("mayday"),
      );
      accepts = 1;
      await until("one delivery", () => role.status().gauges.alerts_waiting === 3);
    }
    accepts = Infinity;
    await using role = bareRole("processor", env, dataDir);
    Dispatcher.of(role);
    await until("the rest", () => role.status().gauges.alerts_waiting === 0);
    assert.deepEqual(taken, ["mayday", "pan", "all", "slow"]);
    assert.deepEqual(hooks.on("/quick").map(({ text }) => JSON.parse(text).alert_id).sort(), [
      "all",
      "mayday",
      "pan",
    ]);
    assert.equal(hooks.on("/phone").length, 4);
    const { alerts, destinations } = (await role.call("GET", "/api/alerts")).body;
    assert.deepEqual(alerts.map(({ deliveries }) => deliveries.length), [3, 3, 1, 0, 1, 3]);
    assert.deepEqual(destinations.map(({ dropped_total }) => dropped_total), [0, 0, 0]);
  },
);

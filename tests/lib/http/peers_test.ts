import assert from "node:assert/strict";
import { PEER_HEADER } from "../../../lib/http/peer_signature.ts";
import type { Role } from "../../../lib/runtime/role.ts";
import { freePort } from "../../support/ports.ts";
import { testWith } from "../../support/test.ts";
import { bearer, hosted } from "./hosted.ts";
import { planeOf } from "../../../web/map/plane.ts";

const ADMIN_TOKEN = "open sesame";

/** Gives a role the list of instances that the bus would. */
function knowing(...instances: Record<string, unknown>[]) {
  return ({ api, node }: Role) =>
    api.route({ method: "GET", path: "/api/fleet", summary: "The fleet" }, () => ({
      instances: instances.map((one) => ({ node, state: "Running", instance: one.role, ...one })),
    }));
}

function serving(path: string, reply: unknown) {
  return ({ api }: Role) => api.route({ method: "GET", path, summary: path }, () => reply);
}

function flight(icao_hex: string, second: number) {
  const last_message = new Date(second * 1000).toISOString();
  return { icao_hex, last_message, aircraft: {}, matched_rules: [], receivers: [], squawk: null };
}

testWith([], "a change is passed to the first peer that answers, with its body and ETag", async () => {
  await using archiver = await hosted("archiver", { ADMIN_TOKEN }, ({ api }) => {
    api.route({ method: "PUT", path: "/api/rules/:id", summary: "Save" }, async ({ context, params }) => {
      const reply = { ...params, body: await context.req.text(), match: context.req.header("if-match") };
      return context.json(reply, 200, { etag: '"new"' });
    });
  });
  const peers = knowing(
    { role: "processor", console_url: `http://127.0.0.1:${freePort()}` },
    { role: "archiver", console_url: archiver.url },
  );
  await using receiver = await hosted("receiver", { ADMIN_TOKEN }, peers);
  const headers = { ...bearer(ADMIN_TOKEN).headers, "if-match": '"old"' };
  const reply = await receiver.call("/api/rules/caf%C3%A9%2F1?a=b%20c", {
    method: "PUT",
    headers,
    body: "{}",
  });
  assert.deepEqual(reply.json, { id: "café/1", body: "{}", match: '"old"' });
  assert.equal(reply.headers.get("etag"), '"new"');
});

testWith(
  [],
  "an announced address gets no token, no signature good elsewhere, and no say in our pages",
  async () => {
    await using archiver = await hosted(
      "archiver",
      { ADMIN_TOKEN },
      serving("/api/flights", { flights: [] }),
    );
    let heard = new Headers();
    await using stranger = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
      heard = new Headers(request.headers);
      return new Response("<p>hello</p>", { headers: { "content-type": "text/html", "set-cookie": "a=b" } });
    });
    const peers = knowing({ role: "archiver", console_url: `http://127.0.0.1:${stranger.addr.port}` });
    await using receiver = await hosted("receiver", { ADMIN_TOKEN }, peers);
    const { headers } = await receiver.call("/api/flights", bearer(ADMIN_TOKEN));
    assert.deepEqual([headers.get("content-type"), headers.get("set-cookie")], [
      "application/octet-stream",
      null,
    ]);
    assert(heard.has("authorization") && !JSON.stringify([...heard]).includes("sesame"));
    assert.equal((await archiver.call("/api/flights", { headers: heard })).status, 401);
  },
);

testWith([], "what cannot be had says why, and a wrong address starts no loop", async () => {
  await using locked = await hosted("archiver", { ADMIN_TOKEN });
  const archiver: Record<string, unknown> = { role: "archiver" };
  await using receiver = await hosted("receiver", {}, knowing(archiver));
  const cases: [Record<string, unknown>, RegExp][] = [
    [{ console_url: `${locked.url}/#` }, /announced no console address/],
    [{ console_url: locked.url }, /wants an ADMIN_TOKEN, and none is set here/],
    [{ console_url: receiver.url }, /receiver answers at that address/],
    [{ node: "pi2" }, /listens only on the loopback of pi2; set HTTP_HOST/],
    [{ state: "Stopped" }, /^the history comes from an archiver, and none is known on the bus$/],
  ];
  for (const [change, reason] of cases) {
    Object.assign(archiver, change);
    const { status, json } = await receiver.call("/api/flights");
    assert.equal(status, 503);
    assert.match(json.detail, reason);
  }
  assert.equal((await receiver.call("/api/flights", { headers: { [PEER_HEADER]: "receiver" } })).status, 404);
});

testWith([], "the audit holds every instance's commands once, newest first", async () => {
  const audit = (...seconds: number[]) =>
    serving("/api/audit", {
      entries: seconds.map((second) => ({ command_id: second, at: new Date(second * 1000).toISOString() })),
    });
  await using agent = await hosted("agent", {}, audit(3, 1));
  await using receiver = await hosted("receiver", {}, (role) => {
    audit(2, 1)(role);
    knowing({ role: "agent", console_url: agent.url })(role);
  });
  const { entries } = (await receiver.call("/api/console/audit")).json;
  assert.deepEqual(entries.map((one: { command_id: number }) => one.command_id), [3, 2, 1]);
});

testWith([], "the sky holds each aircraft once, as last heard, and names who is missing", async () => {
  const live = (...aircraft: unknown[]) => serving("/api/aircraft/live", { aircraft });
  await using second = await hosted(
    "processor",
    { INSTANCE_NAME: "two" },
    live(flight("AAAAAA", 9), flight("BBBBBB", 1)),
  );
  const deadUrl = `http://127.0.0.1:${freePort()}`;
  await using first = await hosted("processor", {}, (role) => {
    live(flight("AAAAAA", 2), flight("BBBBBB", 8), flight("CCCCCC", 3))(role);
    knowing(
      { role: "processor", instance: "two", console_url: second.url },
      { role: "processor", instance: "three", console_url: deadUrl },
    )(role);
  });
  const { aircraft, missing } = (await first.call("/api/console/aircraft")).json;
  assert.deepEqual(
    aircraft.map((row) => [row[0], planeOf(row).heardAtSeconds]),
    [["AAAAAA", 9], ["BBBBBB", 8], ["CCCCCC", 3]],
  );
  assert.deepEqual(missing, [{ instance: "three", reason: `${deadUrl} refuses connections` }]);
});

testWith(
  [],
  "an archiver that stands by gives the active one's history, and its own once that is lost",
  async () => {
    await using active = await hosted(
      "archiver",
      { INSTANCE_NAME: "active" },
      serving("/api/flights", { flights: [1] }),
    );
    const peer = { role: "archiver", instance: "active", console_url: active.url, state: "Running" };
    await using standby = await hosted("archiver", {}, (role) => {
      role.report((status) => status.detail.standby = true);
      serving("/api/flights", { flights: [] })(role);
      knowing(peer)(role);
    });
    assert.deepEqual((await standby.call("/api/flights")).json.flights, [1]);
    peer.state = "Timedout";
    assert.deepEqual((await standby.call("/api/flights")).json.flights, []);
  },
);

testWith(
  [],
  "the station of a question is that of the instance that was asked, unless a receiver is named",
  async () => {
    await using archiver = await hosted(
      "archiver",
      {},
      ({ api }) => api.app.all("/api/*", (context) => context.json(context.req.query())),
    );
    const peers = knowing({ role: "archiver", console_url: archiver.url });
    await using receiver = await hosted("receiver", { LATITUDE: 51.5, LONGITUDE: -0.4 }, peers);
    const near = async (path) => (await receiver.call(`/api/${path}`)).json.near;
    for (const path of ["sky?near=station", "flights/a/closest"]) {
      assert.equal(await near(path), "51.500000,-0.400000");
    }
    assert.equal(await near("flights?near=station&receiver=barn"), "station");
    assert.equal(await near("flights/a/closest?area=town"), undefined);
  },
);

import assert from "node:assert/strict";
import { join } from "node:path";
import { runProgram } from "../support/child.ts";
import { ROOT, runCommand } from "../support/process.ts";
import { call, detailOf, messagesAt, referencesAt, startRelay, startStore } from "../support/relay.ts";
import { testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";

const TOKENS = { RELAY_TOKEN: "the-pool's-token" };
const POST_TOKEN = "a-station's-token";

testWith([], "the walk-through in docs/relay.md prints what it says", async () => {
  await using relay = await startRelay();
  await using store = await startStore("attic", [relay.url]);
  await until("a full rating", async () => (await call(relay, "/stores")).json.stores[0].availability === 1);
  const page = Deno.readTextFileSync(join(ROOT, "docs/relay.md"));
  const steps = [...page.matchAll(/^\$ (curl .*)\n(.*)$/gm)];
  assert(steps.length >= 8);
  const index = /[0-9a-f]{12}-\d+/g;
  const indices = new Map<string, string>();
  const localised = (text: string): string =>
    text.replaceAll("http://127.0.0.1:8094", relay.url).replaceAll("http://127.0.0.1:8095", store.url)
      .replace(index, (shown) => indices.get(shown) ?? shown);
  // On a busy machine the rating dips for a moment.
  const unrated = (text: string): string => text.replace(/"availability":0\.\d+/, '"availability":1');
  for (const [, command, shown] of steps) {
    const printed = await runProgram("sh", ["-c", localised(command)]);
    shown.match(index)?.forEach((one, at) => indices.getOrInsert(one, printed.match(index)?.[at] ?? one));
    assert.equal(unrated(printed), localised(shown), command);
  }
});

testWith([], "one relay and one store", async (t) => {
  const limits = { RELAY_MAX_BODY_BYTES: "1MB", RELAY_MAX_IN_FLIGHT: 3_000 };
  await using relay = await startRelay({ ...TOKENS, ...limits, RELAY_POST_TOKEN: POST_TOKEN });
  const post = (topic: string, messages: unknown[]) => call(relay, "/messages", { topic, messages });

  await t.step("with no store, a post gets 503 and is logged and dumped", async () => {
    const { status, headers, json } = await post("early", [{ n: 1 }]);
    assert.deepEqual([status, headers.get("retry-after")], [503, "5"]);
    assert.match(json.detail, /no store has joined/);
    const dumped = JSON.parse(Deno.readTextFileSync(join(relay.dataDir, "failures.ndjson")));
    assert.deepEqual([dumped.topic, dumped.message], ["early", { n: 1 }]);
    await relay.waitForLog(/dumped to .*failures.ndjson/);
    assert.deepEqual(await referencesAt(relay, "early"), []);
  });

  await using store = await startStore("only", [relay.url], { ...TOKENS, STORE_MAX_BYTES: "4MB" });
  const held = async () => (await detailOf(store)).store.messages;

  await t.step("large, multi-line and odd messages arrive whole and in order", async () => {
    const odd = [
      "one\ntwo\r\n\u2028\0",
      "✈".repeat(100_000),
      null,
      false,
      "",
      [],
      { a: { b: [1.5] } },
      "\ud800",
    ];
    const many = Array.from({ length: 2_000 }, (_, n) => ({ n, padding: "x".repeat(200) }));
    assert.deepEqual((await post("whole", [...odd, ...many])).json, { accepted: 2_008 });
    await call(relay, "/messages", JSON.stringify({ topic: "whole", messages: [{ last: true }] }, null, 2));
    assert.deepEqual(await messagesAt(relay, "whole", [store]), [...odd, ...many, { last: true }]);
    const listed = (await referencesAt(relay, "whole")).map((it) => JSON.stringify(it));
    assert.deepEqual((await call(relay, "/references")).json.references, listed);
    for (
      const [query, count] of Object.entries({
        "topic=&limit=": 2_009,
        "topic=whole": 2_009,
        "limit=2001": 2_001,
      })
    ) {
      assert.deepEqual((await call(relay, `/references?${query}`)).json, {
        references: listed.slice(0, count),
      });
    }
    assert.deepEqual((await detailOf(relay)).relay.topics, [{ topic: "whole", depth: 2_009 }]);
  });

  await t.step("concurrent posts each keep their order", async () => {
    const posts = [0, 1, 2, 3, 4].map((n) =>
      Array.from({ length: 100 }, (_, at) => `${n}:${at}:${"y".repeat(500)}`)
    );
    await Promise.all(posts.map((messages) => post("together", messages)));
    const listed = await messagesAt(relay, "together", [store]) as string[];
    const order = [0, 100, 200, 300, 400].map((at) => Number(listed[at][0]));
    assert.deepEqual(listed, order.flatMap((n) => posts[n]));
  });

  await t.step("a refused request names its limit and stores nothing", async () => {
    const before = await held();
    const refusals: [unknown, number, RegExp][] = [
      ["{", 400, /not JSON/],
      ["", 400, /not JSON/],
      [[1], 400, /the body must be/],
      [{ messages: [1] }, 400, /^topic/],
      [{ topic: "t".repeat(129), messages: [1] }, 400, /topic.*limit of 128/],
      [`{"topic":"t","messages":[1,${"[".repeat(200_000)}]}`, 400, /nesting limit of 64/],
      [{ topic: "t", messages: [1, "x".repeat(1_000_000)] }, 413, /limit of 1000000 bytes/],
      [{ topic: "t", messages: Array(3_001).fill(0) }, 413, /limit of 3000 messages/],
    ];
    for (const [body, expected, cause] of refusals) {
      const { status, json } = await call(relay, "/messages", body);
      assert.equal(status, expected);
      assert.match(json.detail, cause);
    }
    assert.equal((await call(relay, "/references?limit=none")).status, 400);
    assert.equal(
      (await call(relay, "/stores", { instance_id: "x", address: "ftp://127.0.0.1" })).status,
      400,
    );
    assert.equal(await held(), before);
  });

  await t.step("a post that a store has room for only in part is taken back", async () => {
    await post("filler", ["z".repeat(900_000)]);
    await post("filler", ["z".repeat(900_000)]);
    await post("filler", ["z".repeat(500_000)]);
    const before = await held();
    const { status, json } = await post("partly", Array(9).fill("z".repeat(100_000)));
    assert.equal(status, 503);
    assert.match(json.detail, /STORE_MAX_BYTES/);
    assert((await store.status()).counters.messages_removed > 0);
    assert.deepEqual([await held(), await referencesAt(relay, "partly")], [before, []]);
  });

  await t.step("every route needs RELAY_TOKEN, and the stations' token only posts", async () => {
    const message = { topic: "t", messages: [1] };
    const relayRoutes = [["/references"], ["/references/drop", {}], ["/stores"], ["/stores", {}], [
      "/relays",
    ]] as const;
    const storeRoutes = [["/messages", message], ["/messages/x"], ["/messages/fetch", {}], [
      "/availability",
    ]] as const;
    for (const [path, body] of relayRoutes) {
      assert.equal((await call(relay, path, body, "")).status, 401, path);
      assert.equal((await call(relay, path, body, POST_TOKEN)).status, 403, path);
    }
    for (const [path, body] of storeRoutes) {
      assert.equal((await call(store, path, body, POST_TOKEN)).status, 401, path);
    }
    assert.equal((await call(relay, "/messages", message, "wrong")).status, 401);
    assert.equal((await call(relay, "/messages", message, POST_TOKEN)).status, 200);
    assert.doesNotMatch(relay.logs + JSON.stringify(await relay.status()), /s-token/);
  });

  await t.step("too many messages in flight get 429, and a silent store rates 0", async () => {
    store.child.signal("SIGSTOP");
    const replies = await Promise.all([1, 2].map(() => post("stuck", Array(2_000).fill(0))));
    const [tooMany, stuck] = replies.sort((a, b) => a.status - b.status);
    assert.deepEqual([tooMany.status, tooMany.headers.get("retry-after"), stuck.status], [429, "1", 503]);
    assert.match(tooMany.json.detail, /limit of 3000 messages in flight/);
    assert.equal((await call(relay, "/stores")).json.stores[0].availability, 0);
    store.child.signal("SIGCONT");
  });

  await t.step("both stop cleanly", async () => {
    assert.deepEqual((await Promise.all([relay.stop(), store.stop()])).map((it) => it.code), [0, 0]);
  });
});

testWith([], "without a token, a page on another site can use no route", async () => {
  await using relay = await startRelay();
  const body = JSON.stringify({ topic: "t", messages: [1] });
  const reply = await relay.fetch("/messages", {
    method: "POST",
    body,
    headers: { origin: "https://example.org" },
  });
  assert.equal(reply.status, 403);
  assert.match((await reply.json()).detail, /other sites/);
});

testWith([], "a wrong setting is named in one line", async () => {
  const cases: [string, Record<string, string>, RegExp][] = [
    ["relay", { HTTP_HOST: "0.0.0.0", ADMIN_TOKEN: "console" }, /RELAY_TOKEN must be set/],
    ["store", { HTTP_HOST: "0.0.0.0" }, /RELAY_TOKEN must be set/],
    ["relay", { RELAY_POST_TOKEN: "post" }, /RELAY_TOKEN is set too/],
    ["bridge", {}, /needs RELAY_URLS/],
  ];
  await Promise.all(cases.map(async ([role, env, cause]) => {
    const { code, stderr } = await runCommand([role], { env: { ...env, HTTP_PORT: 0 } });
    assert.deepEqual([code, stderr.trim().split("\n").length], [2, 1], stderr);
    assert.match(stderr, cause);
  }));
});

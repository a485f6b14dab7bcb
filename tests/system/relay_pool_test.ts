import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { FaultProxy } from "../support/fault_proxy.ts";
import { freePort } from "../support/ports.ts";
import type { RoleProcess } from "../support/process.ts";
import { call, detailOf, messagesAt, referencesAt, startRelay, startStore } from "../support/relay.ts";
import { tempFolder } from "../support/temp.ts";
import { testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";

async function post(relay: RoleProcess, topic: string, ...messages: unknown[]): Promise<void> {
  const { status, json } = await call(relay, "/messages", { topic, messages });
  assert.equal(status, 200, json.detail);
}

async function ratings(relay: RoleProcess): Promise<Record<string, number>> {
  const { stores } = (await detailOf(relay)).relay;
  return Object.fromEntries(stores.map((store) => [store.instance_id, store.availability]));
}

function untilListed(relay: RoleProcess, topic: string, stores: RoleProcess[], expected: unknown[]) {
  return until(`the messages of ${topic}`, async () => {
    assert.deepEqual(await messagesAt(relay, topic, stores), expected);
    return true;
  });
}

testWith([], "a relay with two stores", async (t) => {
  await using relay = await startRelay({ RELAY_POLL_SECONDS: 0.5 });
  const orphans = { STORE_ORPHAN_SECONDS: 0.5 };
  await using small = await startStore("small", [relay.url], { STORE_MAX_BYTES: "100KB", ...orphans });
  await post(relay, "fill", "x".repeat(90_000));
  await using large = await startStore("large", [relay.url], { STORE_MAX_BYTES: "10MB", ...orphans });
  const stores = [small, large];
  const untilUp = () =>
    until(
      "both stores",
      async () => (({ small, large }) => small > 0 && large > 0.9)(await ratings(relay)),
    );

  await t.step("traffic shifts away from the store that is filling", async () => {
    await untilUp();
    for (let n = 0; n < 30; n++) await post(relay, "fill", "x".repeat(100));
    const held = Object.groupBy(await referencesAt(relay, "fill"), (it) => it.instance_id);
    assert(held.large!.length >= 28, `the large store got ${held.large?.length} of 31`);
    assert((await ratings(relay)).small <= 0.1);
  });

  await t.step("when the best store dies the next takes over, and its own messages wait for it", async () => {
    await post(relay, "failover", "before");
    await large.kill();
    await post(relay, "failover", "after");
    assert.equal((await referencesAt(relay, "failover"))[1].instance_id, "small");
    await until("a rating of 0", async () => (await ratings(relay)).large === 0);
    await large.restart();
    await untilListed(relay, "failover", stores, ["before", "after"]);
  });

  await t.step("a suspended store gets no messages, and a suspended relay takes none", async () => {
    const command = async (role: RoleProcess, type: string) => {
      const request = { domain: "Process", type, target: (await role.status()).instance };
      const { id } = await role.json<{ id: string }>("/api/commands", "POST", request);
      assert.equal((await role.json<{ outcome: string }>(`/api/commands/${id}?wait=30`)).outcome, "done");
    };
    await command(large, "Suspend");
    await post(relay, "paused", 1);
    assert.equal((await referencesAt(relay, "paused"))[0].instance_id, "small");
    await command(relay, "Suspend");
    assert.equal((await call(relay, "/messages", { topic: "paused", messages: [2] })).status, 503);
    for (const role of [relay, large]) await command(role, "Wake");
    await untilUp();
  });

  await t.step("a fetch too large for one reply lists what it has deferred", async () => {
    for (let n = 0; n < 4; n++) await post(relay, "bulky", "x".repeat(n < 3 ? 3_000_000 : 200_000));
    const indices = (await referencesAt(relay, "bulky")).map((it) => it.index);
    const { messages, deferred } = (await call(large, "/messages/fetch", { indices })).json;
    assert.deepEqual([messages.length, deferred], [3, indices.slice(3)]);
    await call(large, "/messages/remove", { indices });
    assert.deepEqual((await detailOf(large)).store.topics.map((it) => it.topic), ["fill", "failover"]);
  });

  await t.step("a message that is in a store with no reference is adopted", async () => {
    await relay.kill();
    await call(small, "/messages", { topic: "orphan", messages: ["stranded"] });
    await relay.restart();
    await untilListed(relay, "orphan", stores, ["stranded"]);
  });

  await t.step("a relay that was away drops what was removed meanwhile", async () => {
    const [{ index }] = await referencesAt(relay, "orphan");
    await relay.kill();
    assert.deepEqual((await call(small, "/messages/remove", { indices: [index] })).json, { removed: 1 });
    await small.restart();
    await relay.restart();
    await untilListed(relay, "orphan", stores, []);
  });

  await t.step(
    "a relay that has lost its data is joined again, and rebuilds its queue in order",
    async () => {
      await relay.restart({ DATA_DIR: tempFolder() });
      await untilListed(relay, "failover", stores, ["before", "after"]);
    },
  );

  await t.step(
    "a store that comes back empty is not asked for its old messages, until they are back",
    async () => {
      await small.restart({ DATA_DIR: tempFolder() });
      await untilListed(relay, "failover", stores, ["before"]);
      await small.restart({ DATA_DIR: small.dataDir });
      await untilListed(relay, "failover", stores, ["before", "after"]);
    },
  );

  await t.step(
    "another store at a store's address is not taken for it, and the old one can be forgotten",
    async () => {
      await small.restart({ DATA_DIR: tempFolder(), INSTANCE_ID: "newcomer" });
      await until(
        "the newcomer",
        async () => (({ small, newcomer }) => small === 0 && newcomer > 0)(await ratings(relay)),
      );
      await assert.rejects(relay.json("/stores/newcomer", "DELETE"), /409/);
      await relay.json("/stores/small", "DELETE");
      assert.deepEqual(Object.keys(await ratings(relay)), ["large", "newcomer"]);
      assert.deepEqual(await messagesAt(relay, "failover", stores), ["before"]);
    },
  );
});

testWith(
  [],
  "relays that were cut off from each other converge, and no dropped reference comes back",
  async () => {
    const ports = [freePort(), freePort()];
    using toA = await FaultProxy.start(ports[0]);
    using toB = await FaultProxy.start(ports[1]);
    const addresses = [toA, toB].map((proxy) => `http://127.0.0.1:${proxy.port}`);
    const settingsOf = (n: number) => ({
      HTTP_PORT: ports[n],
      RELAY_ADDRESS: addresses[n],
      RELAY_URLS: addresses.join(),
    });
    await using a = await startRelay({ ...settingsOf(0), INSTANCE_ID: "a" });
    await using b = await startRelay(settingsOf(1));
    // It joins one relay and offers no orphans, so that all the other learns must come from the sync.
    await using store = await startStore("store", [a.url], { STORE_ORPHAN_SECONDS: 3_600 });
    await b.ready();
    assert.deepEqual((await call(b, "/relays")).json, {
      relays: [{ instance_id: "a", address: addresses[0] }],
    });

    await post(a, "t", 1, 2, 3);
    await untilListed(b, "t", [store], [1, 2, 3]);
    const [first, second] = await referencesAt(a, "t");
    toA.cut();
    toB.cut();
    for (const relay of [a, b]) {
      await until(
        "the cut",
        async () => !(await detailOf(relay)).relay.peers[0].reachable,
      );
    }
    await call(a, "/references/drop", { indices: [first.index] });
    await call(b, "/references/drop", { indices: [second.index] });
    await post(b, "t", 4);
    await post(a, "t", 5);
    await post(a, "bulk", ...Array(5_000).keys());
    assert.deepEqual(await messagesAt(a, "t", [store]), [2, 3, 5]);
    assert.deepEqual(await messagesAt(b, "t", [store]), [1, 3, 4]);

    const { id } = await b.status();
    await b.restart();
    assert.equal((await b.status()).id, id);
    toA.restore();
    toB.restore();
    const dumpOf = async (relay: RoleProcess) => (await call(relay, "/references")).json.references;
    await until("equal dumps", async () => isDeepStrictEqual(await dumpOf(a), await dumpOf(b)));
    const convergedAt = new Date().toISOString();
    for (const relay of [a, b]) {
      await until("a further sync", async () => (await detailOf(relay)).relay.last_sync_at! > convergedAt);
      assert.deepEqual(await messagesAt(relay, "t", [store]), [3, 4, 5]);
      assert.equal((await referencesAt(relay, "bulk")).length, 5_000);
    }
  },
);

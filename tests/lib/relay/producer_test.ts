import assert from "node:assert/strict";
import { openRelayPublisher } from "../../../lib/relay/producer.ts";
import { makeCertificates } from "../../support/certificates.ts";
import type { Env } from "../../support/child.ts";
import { freePort } from "../../support/ports.ts";
import { messagesAt, startRelay, startStore } from "../../support/relay.ts";
import { settingsFrom } from "../../support/settings.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";

function open(env: Env) {
  const publisher = openRelayPublisher(settingsFrom(env));
  return Object.assign(publisher, { [Symbol.asyncDispose]: () => publisher.close() });
}

const messages = Array.from(
  { length: 1_500 },
  (_, n) => ({ key: `K${n}`, body: new Uint8Array(300).fill(n) }),
);

testWith([], "a station's publisher", async (t) => {
  const tokens = { RELAY_TOKEN: "pool", RELAY_POST_TOKEN: "station" };
  await using relay = await startRelay({ ...tokens, RELAY_MAX_BODY_BYTES: "50KB" });
  await using publisher = open({
    RELAY_URLS: `http://127.0.0.1:${freePort()},${relay.url}/`,
    RELAY_POST_TOKEN: "station",
  });
  let recoveries = 0;
  publisher.onAvailable(() => recoveries++);

  await t.step("names each relay's cause while none takes messages", async () => {
    await assert.rejects(
      publisher.publish(messages),
      /nothing listens at .*; .* 503: no store has joined/,
    );
    assert.equal(publisher.health.available, false);
  });

  await using store = await startStore("store", [relay.url], { RELAY_TOKEN: "pool" });

  await t.step(
    "recovers by itself, fails over, and fits its posts to the relay's limit, in order",
    async () => {
      await until("the recovery", () => recoveries === 1);
      await Promise.all([
        publisher.publish(messages.slice(0, 1_400)),
        publisher.publish(messages.slice(1_400)),
      ]);
      const expected = messages.map(({ key, body }) => ({ icao_hex: key, batch: body.toBase64() }));
      assert.deepEqual(await messagesAt(relay, "adsb", [store]), expected);
    },
  );

  await t.step("treats a wrong token, and a message that can never fit, as outages", async () => {
    await using stranger = open({ RELAY_URLS: relay.url, RELAY_POST_TOKEN: "stale" });
    await assert.rejects(stranger.publish(messages), /401: the token is not .*RELAY_POST_TOKEN/);
    await assert.rejects(
      publisher.publish([{ key: "K", body: new Uint8Array(60_000) }]),
      /413: .*50000 bytes/,
    );
  });
});

testWith([], "a 200 from something that is not a relay confirms nothing", async () => {
  await using portal = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("Log in"),
  );
  await using publisher = open({ RELAY_URLS: `http://127.0.0.1:${portal.addr.port}` });
  await assert.rejects(publisher.publish(messages), /did not answer as a relay/);
});

testWith(["openssl"], "a station posts through TLS once it trusts the proxy's authority", async () => {
  const { caFile, certFile, keyFile } = await makeCertificates();
  await using relay = await startRelay({ RELAY_TOKEN: "pool", RELAY_POST_TOKEN: "station" });
  await using store = await startStore("store", [relay.url], { RELAY_TOKEN: "pool" });
  const [cert, key] = [certFile, keyFile].map((path) => Deno.readTextFileSync(path));
  await using proxy = Deno.serve(
    { hostname: "127.0.0.1", port: 0, cert, key, onListen() {} },
    async (request) => {
      const path = new URL(request.url).pathname.replace("/sky", "");
      return relay.fetch(path, { method: "POST", headers: request.headers, body: await request.bytes() });
    },
  );
  const env = { RELAY_URLS: `https://127.0.0.1:${proxy.addr.port}/sky`, RELAY_POST_TOKEN: "station" };
  await using wary = open(env);
  await assert.rejects(wary.publish(messages), /not trusted.*RELAY_CA_FILE/);
  await using trusting = open({ ...env, RELAY_CA_FILE: caFile });
  await trusting.publish(messages.slice(0, 3));
  assert.equal((await messagesAt(relay, "adsb", [store])).length, 3);
});

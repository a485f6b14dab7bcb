import assert from "node:assert/strict";
import { FeedServer } from "../../lib/feeds/server.ts";
import { createWriter } from "../../lib/feeds/writers.ts";
import type { FlightRecord, FlightSummary } from "../../lib/protocol/flight.ts";
import type { SetAsideMessage } from "../../lib/protocol/status.ts";
import { sleep } from "../../lib/runtime/wait.ts";
import { Traffic } from "../../lib/simulator/traffic.ts";
import type { TrueFlight } from "../../lib/simulator/truth.ts";
import type { Env } from "../support/child.ts";
import { FaultProxy } from "../support/fault_proxy.ts";
import { freePort } from "../support/ports.ts";
import { RoleProcess } from "../support/process.ts";
import { call, detailOf, QUICK_POOL } from "../support/relay.ts";
import { startRabbitMq, startRedis } from "../support/servers.ts";
import { testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";

/** Short, so that every outage here is longer than the silence that ends a flight. */
const FLIGHT_TTL_SECONDS = 3;

/** Plays simulated traffic at five times its speed until `signal` aborts, and returns what flew. */
async function play(feed: FeedServer, signal: AbortSignal): Promise<TrueFlight[]> {
  const flights: TrueFlight[] = [];
  const traffic = new Traffic({
    aircraft: 8,
    maxFlightSeconds: 60,
    onFlightEnd: (flight) => flights.push(flight),
  });
  const writer = createWriter("beast", { timeRecords: true });
  for (let untilUs = traffic.startUs; !traffic.ended; untilUs += 250_000) {
    if (signal.aborted) traffic.stop();
    for (let frame; (frame = traffic.next(untilUs));) writer.write(frame);
    await feed.send(writer.take());
    await sleep(50, signal);
  }
  return flights;
}

async function counter(role: RoleProcess, name: string): Promise<number> {
  return (await role.status()).counters[name];
}

/** Waits until a counter has grown by `amount` from now. */
async function untilMore(role: RoleProcess, name: string, amount: number): Promise<void> {
  const target = await counter(role, name) + amount;
  await role.untilStatus(`${amount} more ${name}`, ({ counters }) => counters[name] >= target);
}

/** The archive, once it holds each true flight in one record with all its frames. */
function untilArchived(archiver: RoleProcess, truth: TrueFlight[]): Promise<FlightSummary[]> {
  const expected = truth.map((flight) => `${flight.icaoHex} ${flight.frameCount}`).sort();
  return until("every flight in the archive", async () => {
    const { flights } = await archiver.json<{ flights: FlightSummary[] }>("/api/flights?limit=1000");
    assert.deepEqual(flights.map((it) => `${it.aircraft.icao_hex} ${it.total_messages}`).sort(), expected);
    return flights.sort((a, b) => a.aircraft.icao_hex.localeCompare(b.aircraft.icao_hex));
  }, { intervalMs: 500 });
}

testWith(
  ["rabbitmq", "redis"],
  "through relays that fail in every part, the archive equals the direct path's",
  async (t) => {
    await using all = new AsyncDisposableStack();
    const [broker, redis] = await Promise.all([
      startRabbitMq({ vhosts: 2 }).then((server) => all.use(server)),
      startRedis().then((server) => all.use(server)),
    ]);
    const run = (role: string, env: Env) => all.use(new RoleProcess(role, env));
    const [direct, relayed] = [1, 2].map(() => {
      const { vhost, env: rabbit } = broker.freshVhost();
      const env = { ...rabbit, ...redis.freshDatabase().env, FLIGHT_TTL_SECONDS };
      return {
        vhost,
        rabbit,
        processor: run("processor", { ...env, MESSAGE_PROCESSOR_ID: 1 }),
        archiver: run("archiver", env),
      };
    });

    const ports = [freePort(), freePort()];
    const RELAY_URLS = ports.map((port) => `http://127.0.0.1:${port}`).join();
    const pool = { ...QUICK_POOL, RELAY_URLS, RELAY_TOKEN: "pool" };
    const relays = ports.map((HTTP_PORT) =>
      run("relay", { ...pool, HTTP_PORT, RELAY_POST_TOKEN: "station" })
    );
    // Small, so that a few messages are enough to tip the traffic from one to the other.
    const stores = [1, 2].map(() =>
      run("store", { ...pool, STORE_MAX_BYTES: "5MB", STORE_ORPHAN_SECONDS: 2 })
    );
    const toBroker = all.use(await FaultProxy.start(broker.port));
    const bridge = run("bridge", {
      ...pool,
      RABBITMQ_URL: broker.urlFor({ port: toBroker.port, vhost: relayed.vhost }),
    });

    const feed = all.adopt(new FeedServer(0), (server) => server.close());
    const radio = {
      RECEIVER_SOURCES: `127.0.0.1:${feed.port}:1090`,
      RECEIVER_CLOCK: "feed",
      BATCH_LINGER_MS: 100,
    };
    const station = run("receiver", { ...radio, RELAY_URLS, RELAY_POST_TOKEN: "station" });
    const fleets = [direct, relayed].flatMap(({ processor, archiver }) => [processor, archiver]);
    const everyone = [
      ...fleets,
      ...relays,
      ...stores,
      bridge,
      station,
      run("receiver", { ...radio, ...direct.rabbit }),
    ];
    for (const role of everyone) await role.ready();
    await until("both receivers", () => feed.clients === 2);
    const landing = all.adopt(new AbortController(), (controller) => controller.abort());
    const flown = play(feed, landing.signal);
    const flowing = () => untilMore(bridge, "frames_published", 300);
    const untilBothHold = async () => {
      for (const store of stores) {
        await store.untilStatus("waiting messages", ({ queue }) => queue.depth! > 10);
      }
    };

    await t.step("each relay is killed", async () => {
      await flowing();
      // The station is with whichever relay was ready first.
      const inTurn = await counter(relays[0], "messages_accepted") > 0 ? relays : relays.toReversed();
      for (const relay of inTurn) {
        await untilMore(relay, "messages_accepted", 20);
        await relay.kill();
        await flowing();
        await (await relay.restart()).ready();
      }
    });

    await t.step(
      "the bridge is killed, and each store while it holds messages, which blocks no other",
      async () => {
        for (const store of stores) {
          await flowing();
          await bridge.kill();
          await untilBothHold();
          await store.kill();
          await bridge.restart();
          await untilMore(station, "frames_published", 300);
          const other = stores.find((it) => it !== store)!;
          await untilMore(other, "messages_removed", 50);
          await other.untilStatus("the other store to drain", ({ queue }) => queue.depth === 0);
          await bridge.untilStatus("messages that wait for the dead store", ({ queue }) => queue.depth! > 0);
          await (await store.restart()).ready();
        }
      },
    );

    await t.step("what RabbitMQ has not confirmed stays in its store", async () => {
      await flowing();
      toBroker.blackHole();
      await untilBothHold();
      toBroker.restore();
      await flowing();
    });

    await t.step("with no relay, the station spools", async () => {
      await Promise.all(relays.map((relay) => relay.kill()));
      await station.untilStatus("a backlog", ({ backlog }) => backlog.depth > 0);
      await Promise.all(relays.map((relay) => relay.restart()));
      await station.untilStatus("an empty backlog", ({ backlog }) => !backlog.backlogged);
    });

    await t.step("a message that is no batch is set aside with its reason", async () => {
      const messages = [7, { icao_hex: "ABCDEF", batch: "!" }, { icao_hex: "ABCDEF", batch: "AAAA" }];
      await relays[0].ready();
      assert.equal((await call(relays[0], "/messages", { topic: "adsb", messages })).status, 200);
      await bridge.untilStatus("three messages set aside", ({ gauges }) => gauges.set_aside === 3);
      const { messages: aside } = await bridge.json<{ messages: SetAsideMessage[] }>("/api/set-aside");
      assert.match(
        aside.map((it) => it.reason).join("\n"),
        /not \{"icao_hex".*\n.*not base64\n.*not a batch/,
      );
      assert.deepEqual(await bridge.json("/api/set-aside/retry", "POST"), { retried: 0, still_unusable: 3 });
    });

    await t.step("both archives hold every frame once, and nothing is left on the way", async () => {
      landing.abort();
      const truth = await flown;
      assert(truth.length >= 8);
      const [expected, actual] = [
        await untilArchived(direct.archiver, truth),
        await untilArchived(relayed.archiver, truth),
      ];
      const essence = (
        { aircraft, first_message, last_message, total_messages, ident, squawk }: FlightSummary,
      ) => {
        return [aircraft.icao_hex, first_message, last_message, total_messages, ident, squawk];
      };
      assert.deepEqual(actual.map(essence), expected.map(essence));
      for (const { _id } of actual) {
        const times = (await relayed.archiver.json<FlightRecord>(`/api/flights/${_id}`)).positions
          .map((position) => Date.parse(position.timestamp));
        assert(
          times.every((time, at) => at === 0 || time > times[at - 1]),
          "positions repeat or are out of order",
        );
      }
      for (const role of [...relays, ...stores]) {
        await role.untilStatus("an empty queue", ({ queue }) => queue.depth === 0);
      }
      for (const relay of relays) {
        await until(
          "one range for each store",
          async () => (await detailOf(relay)).relay.dropped_ranges === 2,
        );
      }
      assert.equal((await bridge.stop()).code, 0);
    });
  },
);

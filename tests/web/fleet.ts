import type { Fleet } from "../../lib/bus/types.ts";
import { startDemoFeed } from "../../lib/simulator/demo.ts";
import type { Env } from "../support/child.ts";
import { RoleProcess } from "../support/process.ts";
import { QUICK_POOL } from "../support/relay.ts";
import { startRabbitMq, startRedis } from "../support/servers.ts";
import { tempFolder } from "../support/temp.ts";

export const TOKEN = "correct horse battery staple";

/** Every role as a real process, with one ADMIN_TOKEN, under simulated traffic. */
export async function startFleet() {
  await using stack = new AsyncDisposableStack();
  const [broker, redis] = await Promise.all([startRabbitMq(), startRedis()]);
  stack.use(broker);
  stack.use(redis);
  const ended = new AbortController();
  stack.defer(() => ended.abort());
  const { source, station } = await startDemoFeed(null, ended.signal);
  const common = {
    ...broker.env,
    ...redis.env,
    ...QUICK_POOL,
    ADMIN_TOKEN: TOKEN,
    NODE_NAME: "attic",
    HEARTBEAT_SECONDS: 1,
    FLIGHT_TTL_SECONDS: 5,
    LATITUDE: station.latitude,
    LONGITUDE: station.longitude,
  };
  const run = (role: string, env: Env = {}, args: string[] = []) =>
    stack.use(new RoleProcess(role, { ...common, ...env }, args));
  const relay = run("relay");
  const roles = {
    relay,
    store: run("store", { RELAY_URLS: relay.url }),
    bridge: run("bridge", { RELAY_URLS: relay.url }),
    archiver: run("archiver"),
    agent: run("agent", { HW_UPGRADE_PROGRAM: "/usr/bin/true" }, ["--root", tempFolder()]),
    // The first must be bound before the second starts, or their order would be left to chance.
    processor: await run("processor", { MESSAGE_PROCESSOR_ID: 1 }).ready(),
    secondProcessor: run("processor", { MESSAGE_PROCESSOR_ID: 2 }),
    receiver: run("receiver", {
      NODE_NAME: "mast",
      RECEIVER_NAME: "roof",
      RECEIVER_SOURCES: `${source.host}:${source.port}:1090`,
    }),
  };
  const all = Object.values(roles);
  for (const role of all) {
    await role.ready();
    await role.child.until("the whole fleet to be known", async () => {
      const { instances } = await role.json<Fleet>("/api/fleet");
      return instances.filter(({ state }) => state === "Running").length === all.length;
    });
  }
  const owned = stack.move();
  return { ...roles, broker, redis, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

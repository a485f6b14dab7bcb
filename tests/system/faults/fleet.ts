import assert from "node:assert/strict";
import type { FlightRecord } from "../../../lib/protocol/flight.ts";
import type { Frame } from "../../../lib/protocol/frame.ts";
import type { Status } from "../../../lib/protocol/status.ts";
import type { Env } from "../../support/child.ts";
import { FaultProxy } from "../../support/fault_proxy.ts";
import { archiveOf, TestFeed } from "../../support/fleet.ts";
import { type RoleProcess, startRole } from "../../support/process.ts";
import {
  type Minio,
  type RabbitMq,
  type Redis,
  startMinio,
  startRabbitMq,
  startRedis,
} from "../../support/servers.ts";
import { STATION } from "../../support/stations.ts";
import { until } from "../../support/wait.ts";

/** Shorter than most outages, so that they cut flights into segments which must be stitched. */
const TTL_SECONDS = 3;
const QUIET_ROUNDS = 3;

export interface Servers extends AsyncDisposable {
  rabbit: RabbitMq;
  redis: Redis;
  minio: Minio;
}

/** With room for `fleets` fleets, one after the other. */
export async function startServers(fleets: number): Promise<Servers> {
  const all = await Promise.all([startRabbitMq({ vhosts: fleets }), startRedis(), startMinio()]);
  const [rabbit, redis, minio] = all;
  return {
    rabbit,
    redis,
    minio,
    [Symbol.asyncDispose]: async () => void await Promise.all(all.map((it) => it[Symbol.asyncDispose]())),
  };
}

/** A role, and the proxy through which it reaches the broker. */
export interface Member {
  role: RoleProcess;
  link: FaultProxy;
}

class Station implements Member {
  #turn: Promise<void> = Promise.resolve();

  constructor(readonly role: RoleProcess, readonly link: FaultProxy, private readonly feed: TestFeed) {}

  hear(frames: readonly Frame[]): Promise<void> {
    return this.withFeedPaused(() => this.feed.send(this.role, frames));
  }

  withFeedPaused(work: () => Promise<void>): Promise<void> {
    return this.#turn = this.#turn.then(work);
  }
}

function isAtRest({ queue, backlog, gauges, dependencies }: Status): boolean {
  const { active_flights, outbox_flights, unmerged_flights } = gauges;
  return queue.depth === 0 && !backlog.backlogged && dependencies.every(({ available }) => available) &&
    ![backlog.depth, active_flights, outbox_flights, unmerged_flights].some(Boolean);
}

/** Two receivers, three processors and an archiver as real processes, in a corner of the servers of their own. */
export class Fleet implements AsyncDisposable {
  stations: Station[] = [];
  processors: Member[] = [];
  archiver!: Member;
  readonly #owned = new AsyncDisposableStack();

  private constructor(readonly servers: Servers) {}

  static async start(servers: Servers, env: Env = {}): Promise<Fleet> {
    const fleet = new Fleet(servers);
    try {
      await fleet.#start(env);
      return fleet;
    } catch (error) {
      await fleet[Symbol.asyncDispose]();
      throw error;
    }
  }

  get roles(): RoleProcess[] {
    return [...this.stations, ...this.processors, this.archiver].map(({ role }) => role);
  }

  /** The end of each role's log, for a failure's message. */
  get logs(): string {
    return this.roles.map(({ role, logs }) => `--- ${role}\n${logs.slice(-1_500)}`).join("\n");
  }

  /** The archive once nothing is on its way to it, so that a late copy cannot go unseen. */
  async finalArchive(): Promise<FlightRecord[]> {
    let quietRounds = 0;
    let statuses: Status[] = [];
    let counted = "";
    await until("the fleet to come to rest", async () => {
      statuses = await Promise.all(this.roles.map((role) => role.status()));
      const before = counted;
      counted = JSON.stringify(statuses.map(({ counters }) => Object.entries(counters).filter(isOfPipeline)));
      quietRounds = counted === before && statuses.every(isAtRest) ? quietRounds + 1 : 0;
      return quietRounds >= QUIET_ROUNDS;
    }, {
      timeoutMs: 180_000,
      intervalMs: 400,
      explain: () => `${JSON.stringify(statuses.filter((status) => !isAtRest(status)))}\n${this.logs}`,
    });
    for (const { instance, counters, gauges } of statuses) {
      assert.deepEqual([instance, counters.frames_dropped ?? 0, gauges.set_aside], [instance, 0, 0]);
    }
    const records = await archiveOf(this.archiver.role);
    const { flights } = await this.archiver.role.json<{ flights: FlightRecord[] }>("/api/flights?limit=500");
    const linesOf = (all: FlightRecord[]): string[] =>
      all.map((it) => `${it._id} ${it.total_messages}`).sort();
    assert.deepEqual(linesOf(flights), linesOf(records), "the index differs from the bucket");
    return records;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#owned.disposeAsync();
  }

  async #start(extra: Env): Promise<void> {
    const { rabbit, redis, minio } = this.servers;
    const { vhost } = rabbit.freshVhost();
    const shared = {
      ...redis.freshDatabase().env,
      ...await minio.freshBucket(),
      ...STATION,
      FLIGHT_TTL_SECONDS: TTL_SECONDS,
      ...extra,
    };
    const start = async (name: string, env: Env): Promise<Member> => {
      const link = this.#owned.use(await FaultProxy.start(rabbit.port));
      // The broker then lets go of a silent consumer's queue within seconds.
      const RABBITMQ_URL = `${rabbit.urlFor({ vhost, port: link.port })}?heartbeat=2`;
      const role = this.#owned.use(await startRole(name, { ...shared, ...env, RABBITMQ_URL }));
      return { role: await role.ready(), link };
    };
    const startStation = async (RECEIVER_NAME: string): Promise<Station> => {
      const feed = this.#owned.use(new TestFeed());
      const { role, link } = await start("receiver", { ...feed.env, RECEIVER_NAME });
      return new Station(role, link, feed);
    };
    [this.stations, this.processors, this.archiver] = await Promise.all([
      Promise.all(["north", "south"].map(startStation)),
      Promise.all([1, 2, 3].map((MESSAGE_PROCESSOR_ID) => start("processor", { MESSAGE_PROCESSOR_ID }))),
      start("archiver", {}),
    ]);
  }
}

function isOfPipeline([counter]: [string, number]): boolean {
  return /^(frames|flights)_/.test(counter);
}

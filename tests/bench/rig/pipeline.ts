import assert from "node:assert/strict";
import type { FlightSummary } from "../../../lib/protocol/flight.ts";
import type { Env } from "../../support/child.ts";
import { RoleProcess } from "../../support/process.ts";
import type { RabbitMq } from "../../support/rabbitmq.ts";
import { until } from "../../support/wait.ts";
import { Radio } from "./radio.ts";
import type { Servers } from "./servers.ts";
import type { Playable } from "./tape.ts";
import { checkFrameCounts, checkPositions } from "./verify.ts";

const LONGEST_WAIT_MS = 180_000;

/** Roles in processes of their own, behind one radio. In `start`, one process plays all three parts. */
export class Pipeline implements AsyncDisposable {
  readonly radio = new Radio();
  readonly roles: RoleProcess[] = [];
  receiver!: RoleProcess;
  processor!: RoleProcess;
  archiver!: RoleProcess;
  broker: RabbitMq | null = null;
  /** The archive's flights before this day were there from the start. */
  firstDay = "";

  /** Starts a role, which ends with the pipeline. */
  add(name: string, env: Env, root?: string): RoleProcess {
    const role = new RoleProcess(name, env, [], root);
    this.roles.push(role);
    return role;
  }

  /** Waits until the processor has counted so many frames since it started. */
  async processed(frames: number): Promise<void> {
    await this.processor.untilStatus(
      `${frames} frames to be processed`,
      ({ counters }) => counters.frames_processed >= frames,
      LONGEST_WAIT_MS,
    );
  }

  /** Checks that every frame of the tapes is in its own flight, live or archived, and the positions too. */
  async verify(...tapes: Playable[]): Promise<void> {
    assert.equal((await this.receiver.status()).counters.frames_dropped ?? 0, 0, "frames were dropped");
    // A flight on its way to the archive is in neither list for a moment.
    await until("every frame to be in its flight", async () => {
      const live = await this.processor.json<{ aircraft: FlightSummary[] }>("/api/aircraft/live");
      checkFrameCounts([...live.aircraft, ...await this.#archived()], tapes);
      return true;
    }, { intervalMs: 500, timeoutMs: LONGEST_WAIT_MS });
    checkPositions((await this.processor.status()).counters.positions, tapes);
  }

  async #archived(): Promise<FlightSummary[]> {
    const flights: FlightSummary[] = [];
    for (let cursor: string | null = ""; cursor !== null;) {
      const query = `limit=1000&from=${this.firstDay}${cursor && `&cursor=${encodeURIComponent(cursor)}`}`;
      const page: { flights: FlightSummary[]; next: string | null } = await this.archiver.json(
        `/api/flights?${query}`,
      );
      flights.push(...page.flights);
      cursor = page.next;
    }
    return flights;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.roles.map((role) => role.kill()));
    await this.radio[Symbol.asyncDispose]();
    // A full benchmark writes gigabytes, which need not wait for its end.
    for (const role of this.roles) Deno.removeSync(role.dataDir, { recursive: true });
  }
}

async function assemble(addRoles: (pipeline: Pipeline) => Promise<unknown>): Promise<Pipeline> {
  const pipeline = new Pipeline();
  try {
    await addRoles(pipeline);
    await pipeline.radio.connected();
    return pipeline;
  } catch (error) {
    await pipeline[Symbol.asyncDispose]();
    throw error;
  }
}

export function startStandalone(env: Env = {}, root?: string): Promise<Pipeline> {
  return assemble((pipeline) => {
    const role = pipeline.add("start", { ...pipeline.radio.env, ...env }, root);
    pipeline.receiver = pipeline.processor = pipeline.archiver = role;
    return role.ready();
  });
}

/** Sets up what stands between the receiver and the broker, and returns the receiver's settings for it. */
export type Uplink = (
  pipeline: Pipeline,
  fleet: { env: Env; broker: RabbitMq; vhost: string },
) => Promise<Env>;

/** A receiver, a processor and an archiver, on RabbitMQ, Valkey and MinIO. */
export function startFleet(
  servers: Servers,
  env: Env = {},
  uplink?: Uplink,
  root?: string,
): Promise<Pipeline> {
  return assemble(async (pipeline) => {
    const fleet = await servers.forFleet();
    pipeline.broker = fleet.broker;
    pipeline.processor = pipeline.add("processor", { ...fleet.env, ...env, MESSAGE_PROCESSOR_ID: 1 }, root);
    pipeline.archiver = pipeline.add("archiver", { ...fleet.env, ...env }, root);
    await Promise.all([pipeline.processor.ready(), pipeline.archiver.ready()]);
    const route = uplink ? await uplink(pipeline, fleet) : { RABBITMQ_URL: fleet.env.RABBITMQ_URL };
    pipeline.receiver = pipeline.add("receiver", { ...pipeline.radio.env, ...route, ...env }, root);
    await pipeline.receiver.ready();
  });
}

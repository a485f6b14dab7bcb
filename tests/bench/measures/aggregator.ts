import type { Env } from "../../support/child.ts";
import type { Bench, Figure, Measure } from "../measure.ts";
import { type Pipeline, startFleet, startStandalone } from "../rig/pipeline.ts";
import { sustain } from "../rig/sustain.ts";
import { Tape } from "../rig/tape.ts";

interface Load {
  /** Each sends 15 frames/s. */
  aircraft: number;
  statusWithinMs?: number;
}

const SMALL: Load = { aircraft: 3_500, statusWithinMs: 250 };
const LARGE: Load = { aircraft: 20_100 };

function prepare(
  { quick }: Bench,
  start: (env: Env) => Promise<Pipeline>,
  { aircraft, statusWithinMs }: Load,
): () => Promise<Figure[]> {
  const tape = new Tape({
    aircraft: quick ? aircraft / 10 : aircraft,
    durationSeconds: quick ? 15 : 60,
    timed: false,
  });
  return async () => {
    // With the usual five minutes, no flight would be archived under load.
    await using pipeline = await start({ FLIGHT_TTL_SECONDS: 20 });
    return await sustain(pipeline, tape, statusWithinMs);
  };
}

export const aggregator: Measure = {
  summary: "3,500 aircraft, over 50,000 frames/s, into `start` for 60 s",
  prepare: (bench) => prepare(bench, startStandalone, SMALL),
};

export const aggregatorLarge: Measure = {
  summary: "20,100 aircraft, over 300,000 frames/s, into `start` for 60 s",
  prepare: (bench) => prepare(bench, startStandalone, LARGE),
};

export const aggregatorFleet: Measure = {
  summary: "The load of `aggregator` into a receiver, RabbitMQ, one processor and an archiver",
  extra: true,
  prepare: (bench) => prepare(bench, (env) => startFleet(bench.servers, env), SMALL),
};

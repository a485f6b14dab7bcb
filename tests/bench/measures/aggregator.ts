import type { Env } from "../../support/child.ts";
import type { Bench, Figure, Measure } from "../measure.ts";
import { type Pipeline, startFleet, startStandalone } from "../rig/pipeline.ts";
import { sustain } from "../rig/sustain.ts";
import { Tape } from "../rig/tape.ts";

function prepare({ quick }: Bench, start: (env: Env) => Promise<Pipeline>): () => Promise<Figure[]> {
  const tape = new Tape({ aircraft: quick ? 350 : 3_500, durationSeconds: quick ? 15 : 60, timed: false });
  return async () => {
    // With the usual five minutes, no flight would be archived under load.
    await using pipeline = await start({ FLIGHT_TTL_SECONDS: 20 });
    return await sustain(pipeline, tape, 250);
  };
}

export const aggregator: Measure = {
  summary: "3,500 aircraft, over 50,000 frames/s, into `start` for 60 s",
  prepare: (bench) => prepare(bench, startStandalone),
};

export const aggregatorFleet: Measure = {
  summary: "The same load into a receiver, RabbitMQ, one processor and an archiver",
  extra: true,
  prepare: (bench) => prepare(bench, (env) => startFleet(bench.servers, env)),
};

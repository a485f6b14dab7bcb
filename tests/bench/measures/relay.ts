import type { Measure } from "../measure.ts";
import { startFleet, type Uplink } from "../rig/pipeline.ts";
import { sustain } from "../rig/sustain.ts";
import { Tape } from "../rig/tape.ts";

const throughRelay: Uplink = async (pipeline, fleet) => {
  const relay = await pipeline.add("relay", {}).serving();
  const env = { RELAY_URLS: relay.url };
  await pipeline.add("store", env).ready();
  await relay.ready();
  await pipeline.add("bridge", { ...env, RABBITMQ_URL: fleet.env.RABBITMQ_URL }).ready();
  return env;
};

export const relay: Measure = {
  summary: "20,000 frames/s through a receiver, relay, store, bridge, RabbitMQ and a processor",

  prepare({ quick, servers }) {
    const tape = new Tape({ aircraft: quick ? 134 : 1_340, durationSeconds: 12, timed: false });
    return async () => {
      await using pipeline = await startFleet(servers, {}, throughRelay);
      return await sustain(pipeline, tape);
    };
  },
};

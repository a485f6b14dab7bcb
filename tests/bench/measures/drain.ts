import { FaultProxy } from "../../support/fault_proxy.ts";
import { figure, type Measure, sum } from "../measure.ts";
import { startFleet } from "../rig/pipeline.ts";
import type { Servers } from "../rig/servers.ts";
import { Tape } from "../rig/tape.ts";
import { Meter, peakResidentMb } from "../rig/usage.ts";

/** The heap of a busy process varies by about this much from run to run. */
const SAME_MEMORY = { atMost: 1.25 };

interface Drained {
  /** Of the receiver, the broker and the processor. */
  costsUs: number[];
  receiverMb: number;
  processorMb: number;
}

/** Spools a tape while the receiver is cut off from the broker, and measures from the moment that it no longer is. */
async function spoolAndDrain(servers: Servers, tape: Tape): Promise<Drained> {
  using cleanup = new DisposableStack();
  let link!: FaultProxy;
  await using pipeline = await startFleet(
    servers,
    { RECEIVER_CLOCK: "feed" },
    async (_, { broker, vhost }) => {
      link = cleanup.use(await FaultProxy.start(broker.port));
      return { RABBITMQ_URL: broker.urlFor({ port: link.port, vhost }) };
    },
  );
  const { receiver, processor } = pipeline;
  link.cut();
  await receiver.untilStatus("the outage", ({ broker }) => !broker.available);
  await pipeline.radio.pour(tape.between());
  await receiver.untilStatus(
    "every frame to be spooled",
    ({ backlog }) => backlog.depth >= tape.framesWithin(),
  );

  const meters = [receiver, pipeline.broker!, processor].map(({ child }) => new Meter(child!.pid));
  link.restore();
  await pipeline.processed(tape.framesWithin());
  const costsUs = meters.map((meter) => meter.cpuSeconds * 1e6 / tape.framesWithin());
  const [receiverMb, processorMb] = [receiver, processor].map(({ child }) => peakResidentMb(child.pid));
  await pipeline.verify(tape);
  return { costsUs, receiverMb, processorMb };
}

export const drain: Measure = {
  summary: "A fleet drains a station's backlog of two minutes, and one of twenty",

  prepare({ quick, servers }) {
    const [short, long] = [120, 1_200]
      .map((durationSeconds) => new Tape({ aircraft: quick ? 10 : 100, durationSeconds, timed: true }));

    return async () => {
      const [small, large] = [await spoolAndDrain(servers, short), await spoolAndDrain(servers, long)];
      return [
        figure("Receiver + broker + processor", 1e6 / sum(large.costsUs), "frames/CPU-s", {
          atLeast: 60_000,
        }),
        ...["Receiver", "Broker", "Processor"].map((name, at) =>
          figure(name, large.costsUs[at], "CPU-µs/frame")
        ),
        figure("Ten times the backlog: cost of a frame", sum(large.costsUs) / sum(small.costsUs), "×", {
          atMost: 1.5,
        }),
        figure(
          "Ten times the backlog: receiver's memory",
          large.receiverMb / small.receiverMb,
          "×",
          SAME_MEMORY,
        ),
        figure(
          "Ten times the backlog: processor's memory",
          large.processorMb / small.processorMb,
          "×",
          SAME_MEMORY,
        ),
        figure("Peak memory of the receiver", large.receiverMb, "MB"),
        figure("Peak memory of the processor", large.processorMb, "MB"),
      ];
    };
  },
};

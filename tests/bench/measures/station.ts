import { US_PER_MS } from "../../../lib/protocol/time.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { freePort } from "../../support/ports.ts";
import type { RoleProcess } from "../../support/process.ts";
import { type Figure, figure, type Measure, type Target } from "../measure.ts";
import { Pipeline, startFleet, startStandalone } from "../rig/pipeline.ts";
import { Tape } from "../rig/tape.ts";
import { Meter, requireRealDisk, residentMb } from "../rig/usage.ts";

const FEED_CLOCK = { RECEIVER_CLOCK: "feed" };
/** The warm-up goes in steps that a receiver holds in memory, so that it is no outage. */
const STEP_SECONDS = 5;
const STEP_MS = 50;

/** A receiver whose broker is away. */
async function startSpooling(pipeline: Pipeline): Promise<void> {
  const nowhere = { RABBITMQ_URL: `amqp://127.0.0.1:${freePort()}` };
  pipeline.receiver = await pipeline.add("receiver", { ...pipeline.radio.env, ...FEED_CLOCK, ...nowhere })
    .serving();
  await pipeline.radio.connected();
}

export async function warmUp(pipelines: Pipeline[], tape: Tape, seconds: number): Promise<void> {
  for (let at = 0; at < seconds; at += STEP_SECONDS) {
    const chunks = tape.between(at, at + STEP_SECONDS);
    await Promise.all([sleep(STEP_MS), ...pipelines.map(({ radio }) => radio.pour(chunks))]);
  }
}

/** A warm-up, and then so many seconds to be measured in real time. */
export function stationTraffic(
  quick: boolean,
  realSeconds: number,
): { tape: Tape; warmSeconds: number; seconds: number } {
  // The warm-up, at a hundred times real time, gives the flights tracks and brings the first to the archive.
  const [warmSeconds, seconds] = quick ? [30, 10] : [600, realSeconds];
  // The traffic is today's, since an old day would be compacted within the measured seconds. `compact` measures that.
  const startUs = (Date.now() - warmSeconds * 1_000) * US_PER_MS;
  const durationSeconds = warmSeconds + seconds;
  const tape = new Tape({
    aircraft: 100,
    durationSeconds,
    timed: true,
    startUs,
    singlyFromSeconds: warmSeconds,
  });
  return { tape, warmSeconds, seconds };
}

export const station: Measure = {
  summary: "A station of 100 aircraft and 1,500 frames/s: disk wear, CPU and memory",

  prepare({ quick, servers }) {
    requireRealDisk();
    const { tape, warmSeconds, seconds } = stationTraffic(quick, 20);
    const warmFrames = tape.framesWithin(warmSeconds);
    const frames = tape.framesWithin() - warmFrames;

    return async () => {
      await using alone = await startStandalone(FEED_CLOCK);
      await using fleet = await startFleet(servers, FEED_CLOCK);
      await using spooling = new Pipeline();
      await startSpooling(spooling);
      const pipelines = [alone, fleet, spooling];
      const roles: [string, RoleProcess, Target?][] = [
        ["`start`", alone.processor, { atMost: 40 }],
        ["Processor", fleet.processor, { atMost: 40 }],
        ["Receiver, broker up", fleet.receiver, { atMost: 1 }],
        ["Receiver, spooling", spooling.receiver, { atMost: 100 }],
        ["Archiver, to S3", fleet.archiver],
      ];
      const startMeters = (): Meter[] => roles.map(([, role]) => new Meter(role.child.pid));

      const warmMeters = startMeters();
      await warmUp(pipelines, tape, warmSeconds);
      await Promise.all([alone, fleet].map((pipeline) => pipeline.processed(warmFrames)));
      await spooling.receiver.untilStatus(
        "the warm-up to be spooled",
        ({ backlog }) => backlog.depth >= warmFrames,
      );
      // Snapshots, checkpoints and the archive are too rare for the real-time part to be sure of holding its share.
      const rare = roles.slice(0, 2).map(([name, , target], at) =>
        figure(
          `${name}: written in the warm-up`,
          warmMeters[at].writtenBytes / warmFrames,
          "bytes/frame",
          target,
        )
      );

      const meters = startMeters();
      await Promise.all(pipelines.map(({ radio }) => radio.play(tape.between(warmSeconds))));
      const figures = roles.flatMap(([name, role, target], at): Figure[] => [
        figure(`${name}: written`, meters[at].writtenBytes / frames, "bytes/frame", target),
        figure(
          `${name}: CPU`,
          meters[at].cpuSeconds / seconds * 100,
          "% of a core",
          at ? undefined : { atMost: 5 },
        ),
        figure(`${name}: resident`, residentMb(role.child.pid), "MB", { atMost: 150 }),
      ]);

      await Promise.all([alone, fleet].map((pipeline) => pipeline.verify(tape)));
      await spooling.receiver.untilStatus(
        "all to be spooled",
        ({ backlog }) => backlog.depth === tape.framesWithin(),
      );
      return [...figures, ...rare];
    };
  },
};

export const stationWear: Measure = {
  summary: "What the same station writes in twenty minutes of real time, with its snapshots and checkpoints",
  extra: true,

  prepare({ quick }) {
    requireRealDisk();
    const { tape, warmSeconds } = stationTraffic(quick, 1_200);
    const warmFrames = tape.framesWithin(warmSeconds);

    return async () => {
      await using alone = await startStandalone(FEED_CLOCK);
      await warmUp([alone], tape, warmSeconds);
      await alone.processed(warmFrames);
      const meter = new Meter(alone.processor.child.pid);
      await alone.radio.play(tape.between(warmSeconds));
      const bytesPerFrame = meter.writtenBytes / (tape.framesWithin() - warmFrames);
      const figures = [
        figure("`start`: written", bytesPerFrame, "bytes/frame", { atMost: 40 }),
        figure("`start`: resident", residentMb(alone.processor.child.pid), "MB"),
      ];
      await alone.verify(tape);
      return figures;
    };
  },
};

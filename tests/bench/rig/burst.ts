import type { Status } from "../../../lib/protocol/status.ts";
import type { Pipeline } from "./pipeline.ts";
import { Tape, type TapeOptions } from "./tape.ts";
import { Meter } from "./usage.ts";

/** More than the silence that ends a flight. */
const TAIL_SECONDS = 330;

/** A sky to be fed at full speed on its own clock, with a tail that runs that clock on until all flights close. */
export class Burst {
  readonly sky: Tape;
  readonly #tail: Tape;

  constructor(options: Omit<TapeOptions, "timed">) {
    this.sky = new Tape({ ...options, timed: true });
    const lone = { aircraft: 1, kinds: ["patrol"], fromStart: true, seed: 99, timed: true } as const;
    this.#tail = new Tape({ ...lone, startUs: this.sky.endUs, durationSeconds: TAIL_SECONDS });
  }

  /** The CPU time for each frame in `start`, from the first frame until every flight is archived. */
  async microsecondsPerFrame(pipeline: Pipeline): Promise<number> {
    const { sky } = this;
    const meter = new Meter(pipeline.processor.child.pid);
    await pipeline.radio.pour([...sky.between(), ...this.#tail.between()]);
    await pipeline.processed(sky.framesWithin() + this.#tail.framesWithin());
    const allArchived = ({ counters }: Status): boolean => counters.flights_archived >= sky.flights.length;
    await pipeline.archiver.untilStatus(`${sky.flights.length} flights to be archived`, allArchived, 180_000);
    const { cpuSeconds } = meter;
    await pipeline.verify(sky, this.#tail);
    return cpuSeconds * 1e6 / (sky.frames + this.#tail.frames);
  }
}

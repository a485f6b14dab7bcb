import { z } from "zod";
import { Failure, messageOf } from "../base/errors.ts";
import type { FlightSummary } from "../protocol/flight.ts";
import { stitchPointerKey } from "../protocol/names.ts";
import { log } from "../runtime/log.ts";
import type { SharedState } from "../state/shared_state.ts";
import { spanOf } from "./seams.ts";
import { sleep } from "../runtime/wait.ts";

const POINTER_LASTS_MS = 86_400_000;
const LOCK_LASTS_MS = 30_000;
/** A lock that is younger than this is only checked and not renewed, which spares the disk a write. */
const LOCK_FRESH_MS = 2_000;
const BUSY_PAUSE_MS = 100;

/** As the Python archiver writes it, with times in seconds. */
const POINTER = z.object({
  uuid: z.string(),
  first_message: z.number(),
  last_message: z.number(),
  s3_key: z.string(),
});
export type Pointer = z.infer<typeof POINTER>;

export class AircraftBusy extends Failure {
  override name = "AircraftBusy";
}

/** Runs `work` again until it meets no other writer, whose turn ends, or lapses within half a minute. */
export async function whenAircraftIsFree<Result>(work: () => Promise<Result>): Promise<Result> {
  for (;; await sleep(BUSY_PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof AircraftBusy)) throw error;
    }
  }
}

/** One writer's turn at an aircraft's flights. */
export interface Turn {
  pointer: Pointer | null;
  pointAt(record: FlightSummary, key: string): Promise<void>;
  /** Renews the lock, if that is due. Throws `AircraftBusy` when the lock has lapsed, since another writer may have had a turn. */
  confirm(): Promise<void>;
  end(): Promise<void>;
}

/** Each aircraft's latest flight, in shared state. All of it fails soft: an outage never holds up a flight. */
export class StitchPointers {
  /** `writer` stays the same across a restart, which then need not wait for its own lock to lapse. */
  constructor(private readonly state: SharedState, private readonly writer: string) {}

  get available(): boolean {
    return this.state.health.available;
  }

  /** Null while the shared state is away. Throws `AircraftBusy` while another writer, such as `import`, has it. */
  async takeTurn(icaoHex: string): Promise<Turn | null> {
    const { state, writer } = this;
    const key = stitchPointerKey(icaoHex);
    const lockKey = `archive:lock:${icaoHex}`;
    const askedAtMs = Date.now();
    const found = await this.#softly(async () => ({
      isOurs: await state.compareAndSet(lockKey, null, writer, LOCK_LASTS_MS) ||
        await state.compareAndSet(lockKey, writer, writer, LOCK_LASTS_MS),
      text: await state.get(key),
    }));
    if (!found) return null;
    if (!found.isOurs) throw new AircraftBusy(`another process is writing a flight of ${icaoHex}`);
    return {
      pointer: found.text === null ? null : await this.#softly(() => POINTER.parse(JSON.parse(found.text!))),
      pointAt: async (record, s3_key) => {
        const [first_message, last_message] = spanOf(record).map((timeUs) => timeUs / 1e6);
        const pointer: Pointer = { uuid: record._id, first_message, last_message, s3_key };
        await this.#softly(() => state.set(key, JSON.stringify(pointer), POINTER_LASTS_MS));
      },
      async confirm(): Promise<void> {
        const isFresh = Math.abs(Date.now() - askedAtMs) < LOCK_FRESH_MS;
        const isOurs = isFresh
          ? await state.get(lockKey) === writer
          : await state.compareAndSet(lockKey, writer, writer, LOCK_LASTS_MS);
        if (isOurs) return;
        throw new AircraftBusy(`the turn at the flights of ${icaoHex} lapsed before the write had ended`);
      },
      end: async () =>
        void await this.#softly(() => state.compareAndSet(lockKey, writer, null, LOCK_LASTS_MS)),
    };
  }

  async #softly<Value>(work: () => Promise<Value> | Value): Promise<Value | null> {
    try {
      return await work();
    } catch (error) {
      log.warnRarely(`cannot use the stitch pointers: ${messageOf(error)}`, "stitch pointers");
      return null;
    }
  }
}

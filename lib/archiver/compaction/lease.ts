import { Failure, messageOf } from "../../base/errors.ts";
import { log } from "../../runtime/log.ts";
import type { SharedState } from "../../state/shared_state.ts";
import { sleep } from "../../runtime/wait.ts";

const LEASE_KEY = "archive:lock:tables";
/** A process that waits for the lease sets this key. The archiver's compaction then gives way after its current step. */
const WANTED_KEY = "archive:lock:tables:wanted";
const [ASK_EVERY_MS, WANTED_LASTS_MS] = [300, 3_000];
const LASTS_MS = 30_000;
const RENEW_EVERY_MS = 5_000;

/** Another process is compacting the same archive, or has taken over from this one. */
export class CompactionBusy extends Failure {}

/** The right to compact an archive, which one process has at a time. The lease of a killed process runs out. */
export class Lease implements AsyncDisposable {
  readonly #renewal: ReturnType<typeof setInterval>;

  /** A process that comes back under the same `holder` need not wait for its own lease to lapse. */
  static async take(state: SharedState, holder: string): Promise<Lease> {
    const isOurs = await state.compareAndSet(LEASE_KEY, null, holder, LASTS_MS) ||
      await state.compareAndSet(LEASE_KEY, holder, holder, LASTS_MS);
    if (!isOurs) throw new CompactionBusy("another process is compacting the archive");
    return new Lease(state, holder);
  }

  /** Work in the background calls this between steps. Throws `CompactionBusy` while another process waits for the lease. */
  static async giveWay(state: SharedState): Promise<void> {
    if (await state.get(WANTED_KEY) !== null) {
      throw new CompactionBusy("another process wants to write tables");
    }
  }

  private constructor(private readonly state: SharedState, private readonly holder: string) {
    this.#renewal = setInterval(() => this.confirm().catch(warn), RENEW_EVERY_MS);
  }

  async confirm(): Promise<void> {
    if (await this.state.compareAndSet(LEASE_KEY, this.holder, this.holder, LASTS_MS)) return;
    throw new CompactionBusy("the turn at compacting lapsed before the work had ended");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#renewal);
    await this.state.compareAndSet(LEASE_KEY, this.holder, null).catch(warn);
  }
}

/**
 * Runs `work`, which takes the lease, once no other process has the lease. `onWait` is given the reason for each wait,
 * and may throw.
 */
export async function whenFree<Result>(
  state: SharedState,
  work: () => Promise<Result>,
  onWait: (reason: string) => void,
): Promise<Result> {
  for (;; await sleep(ASK_EVERY_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof CompactionBusy)) throw error;
      onWait(error.message);
      await state.set(WANTED_KEY, "1", WANTED_LASTS_MS);
    }
  }
}

function warn(error: unknown): void {
  log.warnRarely(`cannot use the lock on compaction: ${messageOf(error)}`, LEASE_KEY);
}

/** Compaction as a part of the archiver. */
import { resolve } from "node:path";
import type { IndexKeeper } from "../../archive/index_keeper.ts";
import { messageOf } from "../../base/errors.ts";
import type { ObjectStore } from "../../objects/object_store.ts";
import type { ArchiveStorage } from "../../protocol/storage.ts";
import { MS_PER_DAY, MS_PER_MINUTE } from "../../protocol/time.ts";
import { log, redact } from "../../runtime/log.ts";
import { Backoff, keepRunning } from "../../runtime/retry.ts";
import type { Role } from "../../runtime/role.ts";
import { settingsNamed } from "../../runtime/settings/table.ts";
import type { SharedState } from "../../state/shared_state.ts";
import { Compactor, limitsOf, today } from "./compactor.ts";
import { CompactionBusy } from "./lease.ts";
import type { RefreshOptions } from "./ledger.ts";
import { outlookOf } from "./outlook.ts";
import { pacer } from "./pacing.ts";
import { isDue, type Step } from "./plan.ts";
import { describeOutcome } from "./words.ts";

const LOOK_EVERY_MS = 2_000;
/**
 * An old day is written only after this long without a change, so that an import does not cause one rewrite after
 * another.
 */
const SETTLED_AFTER_MS = 20_000;
/** How often the records of the youngest days are measured. S3 charges for each listing. */
const MEASURE_EVERY_MS = { folder: 10_000, bucket: 10 * MS_PER_MINUTE };
const LIST_EVERY_MS = { folder: 5_000, bucket: 10 * MS_PER_MINUTE };
const MAX_PROBLEMS = 10;
/** Compaction takes at most half of the role's thread. */
const REST_SHARE = 1;

export interface BackgroundParts {
  keeper: IndexKeeper;
  objects: ObjectStore;
  state: SharedState;
  ttlSeconds: number;
  /** False while the archiver is suspended, or may not write to its store. */
  mayWrite(): boolean;
}

/** Makes a function that says whether a day which has changed is to keep its last survey for now. */
function postponement(measureEveryMs: number): (day: number, change: number) => boolean {
  const seen = new Map<number, { change: number; atMs: number }>();
  return (day, change) => {
    const nowMs = performance.now();
    const isOld = isDue(day, today());
    const last = seen.get(day);
    if (!last || isOld && last.change !== change) seen.set(day, { change, atMs: nowMs });
    const waits = nowMs - seen.get(day)!.atMs < (isOld ? SETTLED_AFTER_MS : measureEveryMs);
    if (!waits) seen.delete(day);
    return waits;
  };
}

/**
 * Makes a function that says whether the clock has leapt ahead within the last day. A wrong clock makes every day look
 * old.
 */
function leapWatch(): () => boolean {
  let offsetMs = Date.now() - performance.now();
  let leaptAtMs = -Infinity;
  return () => {
    const before = offsetMs;
    offsetMs = Date.now() - performance.now();
    if (offsetMs - before > MS_PER_DAY) leaptAtMs = performance.now();
    return performance.now() - leaptAtMs < MS_PER_DAY;
  };
}

/** Compacts while this archiver is the active one and its index is whole, and reports what the archive holds. */
export function compactInBackground(role: Role, parts: BackgroundParts): void {
  const { keeper, keeper: { index }, objects, objects: { files }, state, ttlSeconds } = parts;
  if (!files) return;
  const mayWork = (): boolean =>
    !role.signal.aborted && parts.mayWrite() && keeper.warning === null && objects.health.available;
  const rest = pacer(REST_SHARE, role.signal);
  const hasLeapt = leapWatch();
  const place = files.folder === null ? "bucket" : "folder";
  let [listedAtMs, listedCount] = [performance.now(), 0];
  let [isInterrupted, limitsHaveChanged] = [false, false];
  let storage: Omit<ArchiveStorage, "working_on"> | null = null;

  function takeStock(): void {
    const { problems: failures, unmetLimit } = compactor;
    const problems = (unmetLimit ? [...failures, unmetLimit] : failures).slice(0, MAX_PROBLEMS).map(redact);
    const indexBytes = Deno.statSync(index.path).size;
    const { days, outdated } = compactor.ledger;
    const current = days.map((state) => outdated.has(state.day) ? { ...state, isWritten: false } : state);
    storage = { ...outlookOf(current, compactor.circumstances, indexBytes), problems };
  }

  const compactor: Compactor = new Compactor({
    index,
    objects,
    files,
    state,
    ttlSeconds,
    dataDir: role.dataDir,
    get limits() {
      return limitsOf(role.settings);
    },
    writer: `${role.node}:${resolve(role.dataDir)}:tables`,
    isInRole: true,
    async pause(): Promise<void> {
      if (await rest() || role.signal.aborted) isInterrupted = !mayWork();
      isInterrupted ||= limitsHaveChanged;
      if (isInterrupted) throw new Error("compaction was interrupted");
    },
    isStopping: () => isInterrupted || limitsHaveChanged || role.signal.aborted,
    postpones: postponement(MEASURE_EVERY_MS[place]),
    forbids: (step: Step) =>
      hasLeapt() && step.action === "remove_detail" && step.reason === "ARCHIVE_DETAIL_DAYS",
    onStep: takeStock,
    onOutcome: (outcome) => log.info(describeOutcome(outcome)),
    onProblem: (problem) => log.warnRarely(problem),
  });

  // A step that was planned under the old limits may remove what the new ones keep.
  role.onChange(settingsNamed("ARCHIVE_"), () => void (limitsHaveChanged = true));

  /** Now and then one old day is listed again, each in its turn, to notice files that someone has changed. */
  function nextToList(): RefreshOptions["doubts"] {
    if (performance.now() - listedAtMs < LIST_EVERY_MS[place]) return undefined;
    listedAtMs = performance.now();
    const { ledger } = compactor;
    const chosen = ledger.days[listedCount++ % ledger.days.length]?.day;
    return (entry) => entry.day === chosen && ledger.differsFromStore(entry);
  }

  async function look(): Promise<void> {
    isInterrupted = limitsHaveChanged = false;
    if (!mayWork()) {
      // The figures cannot be kept up to date now, so the status shows them as unknown.
      storage = null;
      return;
    }
    try {
      await (state.health.available ? compactor.run(nextToList()) : compactor.survey());
    } catch (error) {
      if (isInterrupted || limitsHaveChanged || role.signal.aborted) return;
      if (!(error instanceof CompactionBusy)) throw error;
    }
    takeStock();
  }

  const loop = keepRunning(look, {
    signal: role.signal,
    idleMs: LOOK_EVERY_MS,
    backoff: new Backoff(LOOK_EVERY_MS, MS_PER_MINUTE),
    onError(error): void {
      const failure = `looking over the archive failed: ${messageOf(error)}`;
      log.warnRarely(failure, "compaction");
      // An outage is reported elsewhere in the status, so only other failures are listed here.
      if (storage && mayWork() && state.health.available) storage.problems = [redact(failure)];
    },
  });
  role.onStop(() => loop);
  role.report(({ detail }) => {
    detail.archive = storage && !keeper.others?.areActive
      ? { ...storage, working_on: compactor.workingOn }
      : null;
  });
}

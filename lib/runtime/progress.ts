/** Notices when work waits at a hop of the pipeline and does not move. */
import type { HopName } from "../protocol/health.ts";
import type { Status } from "../protocol/status.ts";
import { log } from "./log.ts";
import type { Role } from "./role.ts";

/** The status is read every second. A longer gap means that the process was frozen, which is not waiting. */
const LONGEST_STEP_MS = 2_000;

export interface HopProgress {
  /** How much work waits. Null when that is not known. */
  waiting: number | null;
  /** A total that grows whenever some of the work is done. */
  moved: number;
}

/** Lists a stall in the role's status once work has waited for STALL_SECONDS, and none of it has moved. */
export function watchProgress(
  role: Role,
  hop: HopName,
  unit: string,
  look: (status: Status) => HopProgress,
): void {
  let lastMoved = 0;
  let lookedAtMs = performance.now();
  let wait: { since: string; lengthMs: number } | null = null;
  role.report((status) => {
    const { waiting, moved } = look(status);
    const nowMs = performance.now();
    if (!waiting || moved !== lastMoved || status.state !== "running") wait = null;
    else if (wait) wait.lengthMs += Math.min(nowMs - lookedAtMs, LONGEST_STEP_MS);
    else wait = { since: status.now, lengthMs: 0 };
    lastMoved = moved;
    lookedAtMs = nowMs;
    if (!wait || !waiting || wait.lengthMs < role.settings.STALL_SECONDS * 1_000) return;
    log.warnRarely(`${unit} wait for the ${hop}, and none has moved since ${wait.since}`);
    (status.stalls ??= []).push({ hop, since: wait.since, waiting, unit, held_back: false, cause: null });
  });
}

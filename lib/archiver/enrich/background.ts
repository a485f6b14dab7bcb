/** `enrich` as a part of the archiver. It runs as a task on request, and by itself after each load of reference data. */
import { resolve } from "node:path";
import { z } from "zod";
import { FILTER_FIELDS } from "../../archive/filters.ts";
import { Failure } from "../../base/errors.ts";
import { describeIssue } from "../../protocol/json.ts";
import { applyNewData } from "../../reference/news.ts";
import { log } from "../../runtime/log.ts";
import type { Role } from "../../runtime/role.ts";
import { Turnstile } from "../../runtime/turnstile.ts";
import type { BackgroundParts } from "../compaction/background.ts";
import { pacer } from "../compaction/pacing.ts";

const LOOK_EVERY_MS = 2_000;
/** The work takes at most half of the role's thread. */
const REST_SHARE = 1;
const ARGS = z.object({ from: FILTER_FIELDS.from, to: FILTER_FIELDS.to });

export function enrichInBackground(role: Role, { keeper, objects, state, mayWrite }: BackgroundParts): void {
  const { dataDir } = role;
  const turnstile = new Turnstile(1, Infinity);
  const mayWork = (): boolean =>
    mayWrite() && keeper.warning === null && objects.health.available && state.health.available;

  const enrich = (
    signal: AbortSignal,
    { from, to }: z.output<typeof ARGS> = {},
  ): Promise<{ outcome: string; isWhole: boolean }> =>
    turnstile.pass(async () => {
      const { describeEnrichment, Enricher } = await import("./enricher.ts");
      const rest = pacer(REST_SHARE, signal);
      const check = (): void => {
        signal.throwIfAborted();
        if (!mayWork()) {
          throw new Failure(
            "this archiver is not the active one, its index is incomplete, or a server is away",
          );
        }
      };
      check();
      const enricher = new Enricher({
        index: keeper.index,
        objects,
        state,
        dataDir,
        writer: `${role.node}:${resolve(dataDir)}:enrich`,
        announceWrite: () => keeper.others?.announceWrite(),
        async pause(): Promise<void> {
          if (await rest()) check();
        },
        onWait: check,
        onProblem: (problem) => log.warnRarely(problem, "enrich"),
      });
      const totals = await enricher.run(from, to);
      return { outcome: describeEnrichment(totals), isWhole: totals.unreadable === 0 };
    });

  role.tasks.set("enrich", async (signal, args) => {
    const span = ARGS.safeParse(args);
    if (!span.success) throw new Failure(describeIssue(span.error, "args"));
    const { outcome, isWhole } = await enrich(signal, span.data);
    if (!isWhole) throw new Failure(`${outcome}, and the log names them`);
    return outcome;
  });
  role.every(LOOK_EVERY_MS, "applying new reference data to the archive", async () => {
    if (!mayWork()) return;
    const result = await applyNewData(state, () => enrich(role.signal)).catch((error) => {
      if (!role.signal.aborted) throw error;
    });
    if (result) log.info(result.outcome);
  });
}

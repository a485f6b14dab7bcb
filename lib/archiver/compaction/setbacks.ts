import { messageOf } from "../../base/errors.ts";
import { AccessDenied, ObjectChanged, StoreAway } from "../../objects/object_store.ts";
import { MS_PER_HOUR } from "../../protocol/time.ts";
import { Backoff } from "../../runtime/retry.ts";
import { AircraftBusy } from "../pointers.ts";
import type { Step } from "./plan.ts";
import { DayChanged } from "./rewrite.ts";
import { describeFailure } from "./words.ts";

const FIRST_PAUSE_MS = 10_000;
/** One try can read a whole day, and a policy or a damaged file takes time to mend, so the pauses grow long. */
const LONGEST_PAUSE_MS = 3 * MS_PER_HOUR;
/** Another writer is usually in the way for a moment only, so this many failures are not reported. */
const QUIET_TRIES = 3;

/** A policy may deny one day alone. After so many denials in a row, the other days are not tried. */
const DENIALS_FOR_EVERY_DAY = 3;

interface Setback {
  backoff: Backoff;
  untilMs: number;
  tries: number;
  /** Null while the failure is likely to pass by itself. */
  problem: string | null;
}

/** The steps that have failed, and when each may be tried again. */
export class Setbacks {
  /** The key is the action alone for a failure that every day would meet, and otherwise the action and the day. */
  readonly #byScope = new Map<string, Setback>();

  /** By the action: how many of its steps have been denied in a row. */
  readonly #denials = new Map<string, number>();

  /** Without `triesAgain`, a step that has failed for good stays blocked. */
  constructor(private readonly triesAgain: boolean) {}

  get problems(): string[] {
    return [...this.#byScope.values()].flatMap(({ problem }) => problem ?? []);
  }

  blocks(step: Step): boolean {
    return scopesOf(step).some((scope) => (this.#byScope.get(scope)?.untilMs ?? 0) > performance.now());
  }

  /** Returns the problem in words, or null when the failure is likely to pass by itself. */
  note(step: Step, error: unknown): string | null {
    const [everyDay, oneDay] = scopesOf(step);
    const denials = error instanceof AccessDenied ? (this.#denials.get(everyDay) ?? 0) + 1 : 0;
    this.#denials.set(everyDay, denials);
    const scope = denials >= DENIALS_FOR_EVERY_DAY || error instanceof StoreAway ? everyDay : oneDay;
    const backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    const setback = this.#byScope.getOrInsert(scope, { backoff, untilMs: 0, tries: 0, problem: null });
    const isContention = error instanceof DayChanged || error instanceof AircraftBusy ||
      error instanceof ObjectChanged;
    if (isContention) setback.tries++;
    const mayPass = isContention && setback.tries <= QUIET_TRIES;
    setback.problem = mayPass ? null : describeFailure(step, messageOf(error));
    if (this.triesAgain) setback.untilMs = performance.now() + setback.backoff.nextMs();
    else setback.untilMs = mayPass ? 0 : Infinity;
    return setback.problem;
  }

  noteSuccess(step: Step): void {
    this.#denials.delete(step.action);
    for (const scope of scopesOf(step)) this.#byScope.delete(scope);
  }

  /** Forgets the failures of steps that are no longer called for, as after `compact` has mended their day. */
  keepOnly(steps: Iterable<Step>): void {
    const wanted = new Set([...steps].flatMap(scopesOf));
    for (const scope of this.#byScope.keys()) if (!wanted.has(scope)) this.#byScope.delete(scope);
  }
}

function scopesOf({ action, day }: Step): [everyDay: string, oneDay: string] {
  return [action, `${action} ${day}`];
}

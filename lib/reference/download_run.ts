/** Carries out a list of downloads, under a claim. */
import { Failure, messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import type { Chunks } from "../runtime/reading/chunks.ts";
import { keepRunning } from "../runtime/retry.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { ReferenceKind } from "./datasets.ts";
import { type Download, DOWNLOAD_ORDER } from "./download_plan.ts";
import { type Attempt, type Claim, readAttempts } from "./download_state.ts";
import { download } from "./input.ts";
import { describeLoad, loadReference } from "./load.ts";

const RENEW_EVERY_MS = 500;
/** A file that two kinds need waits in memory up to this size. A larger one is fetched again. */
const MAX_KEPT_BYTES = 32 * 1024 * 1024;
const INTERRUPTED = "the download was interrupted, so the earlier data stays in use";

export class DownloadRun {
  readonly #lost = new AbortController();
  readonly #signal: AbortSignal;
  readonly #waiting: Download[];
  /** The files that a later download of this run needs too, by URL. */
  readonly #kept = new Map<string, Uint8Array[]>();

  constructor(
    private readonly state: SharedState,
    private readonly claim: Claim,
    downloads: readonly Download[],
    stopping: AbortSignal,
  ) {
    this.#signal = AbortSignal.any([stopping, this.#lost.signal]);
    this.#waiting = [...downloads];
  }

  /** One failed download stops no other. Throws only when the shared state cannot be reached. */
  async run(): Promise<void> {
    const ended = new AbortController();
    const renewing = keepRunning(() => this.#renew(), {
      signal: ended.signal,
      idleMs: RENEW_EVERY_MS,
      onError: (error) => log.warnRarely(`a download's progress was not saved: ${messageOf(error)}`),
    });
    try {
      await this.#loadAll();
    } finally {
      ended.abort();
      await renewing;
    }
  }

  async #loadAll(): Promise<void> {
    const kinds = DOWNLOAD_ORDER.filter((kind) => this.#waiting.some((download) => download.kind === kind));
    const before = await readAttempts(this.state);
    const attempt = (kind: ReferenceKind, isFailed: boolean, detail: string): [ReferenceKind, Attempt] => {
      const failures = isFailed ? (before[kind]?.failures ?? 0) + 1 : 0;
      return [kind, { at: new Date().toISOString(), failures, detail }];
    };
    // Each kind counts as failed until it has ended, so an instance that is killed here does not try again at once.
    await this.claim.note(Object.fromEntries(kinds.map((kind) => attempt(kind, true, INTERRUPTED))));
    for (const [at, kind] of kinds.entries()) {
      Object.assign(this.claim.progress, { kinds: kinds.slice(at), bytes: 0, rows: 0 });
      await this.#renew();
      const { isFailed, detail } = await this.#load(kind);
      if (this.#signal.aborted && isFailed) return;
      if (isFailed) log.warn(`the download of ${kind} failed: ${detail}`);
      else log.info(detail);
      await this.claim.note(Object.fromEntries([attempt(kind, isFailed, detail)]));
    }
  }

  async #load(kind: ReferenceKind): Promise<{ isFailed: boolean; detail: string }> {
    const details: string[] = [];
    let isFailed = false;
    for (const request of this.#waiting.filter((download) => download.kind === kind)) {
      this.#waiting.splice(this.#waiting.indexOf(request), 1);
      try {
        const result = await loadReference(this.state, {
          ...request,
          signal: this.#signal,
          fetch: (url) => this.#fetch(url),
          onProgress: (rows) => this.claim.progress.rows = rows,
        });
        details.push(describeLoad(result));
      } catch (error) {
        details.push(messageOf(error));
        isFailed = true;
      }
    }
    for (const url of this.#kept.keys()) if (!this.#isStillWanted(url)) this.#kept.delete(url);
    return { isFailed, detail: details.join(". ") };
  }

  #isStillWanted(url: string): boolean {
    return this.#waiting.some(({ locations }) => locations.includes(url));
  }

  /** Downloads a file, or gives the kept copy. A file to be kept is read whole first, unless it turns out too large. */
  async *#fetch(url: string): Chunks {
    if (!this.#kept.has(url)) {
      let held: Uint8Array[] | null = this.#isStillWanted(url) ? [] : null;
      let heldBytes = 0;
      for await (const chunk of download(url, this.#signal)) {
        this.claim.progress.bytes += chunk.length;
        heldBytes += chunk.length;
        if (held && heldBytes <= MAX_KEPT_BYTES) {
          held.push(chunk);
          continue;
        }
        yield* held ?? [];
        held = null;
        yield chunk;
      }
      if (held) this.#kept.set(url, held);
    }
    for (const chunk of this.#kept.get(url) ?? []) yield chunk.slice();
  }

  async #renew(): Promise<void> {
    if (this.#lost.signal.aborted || await this.claim.renew()) return;
    const failure = new Failure(`${this.state.health.name} has lost the record of this download`);
    log.warn(`the download of reference data is stopped: ${failure.message}`);
    this.#lost.abort(failure);
  }
}

/** Reference data that a role downloads in the background: when the console asks, and under REFERENCE_REFRESH_DAYS. */
import { messageOf } from "../base/errors.ts";
import { HttpError } from "../http/api.ts";
import { log } from "../runtime/log.ts";
import { Backoff, keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { Doorbell } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import { type Dataset, kindOf, readDatasets, type ReferenceKind } from "./datasets.ts";
import { type Download, DOWNLOAD_ORDER, refreshAtMs } from "./download_plan.ts";
import { Claim, readAttempts, readProgress } from "./download_state.ts";
import type { DownloadStatus } from "./schemas.ts";
import { hostsOf, SOURCE_URLS, throughMirror, usualUrl } from "./sources.ts";

const LOOK_EVERY_MS = 60_000;

export class Downloads {
  #running: Promise<void> = Promise.resolve();

  constructor(private readonly role: Role, private readonly state: SharedState) {
    const doorbell = new Doorbell();
    const loop = keepRunning(() => this.#refreshWhatIsDue(), {
      signal: role.signal,
      idleMs: LOOK_EVERY_MS,
      backoff: new Backoff(5_000, LOOK_EVERY_MS),
      doorbell,
      onError: (error) => log.warnRarely(`the refresh of reference data is held up: ${messageOf(error)}`),
    });
    role.onChange(["REFERENCE_REFRESH_DAYS"], () => doorbell.ring());
    role.onStop(() => loop.then(() => this.#running));
  }

  /** Starts to load the usual source of each kind, and resolves at once. */
  async start(wanted: readonly ReferenceKind[] = DOWNLOAD_ORDER): Promise<void> {
    const kinds = DOWNLOAD_ORDER.filter((kind) => wanted.includes(kind));
    const downloads = kinds.map((kind) => ({ kind, locations: [this.#urlOf(kind)] }));
    if (await this.#begin(kinds, () => Promise.resolve(downloads))) return;
    throw new HttpError(409, "reference data is already being downloaded: wait until that has ended");
  }

  /** Every kind, in the order in which they are loaded. */
  async statuses(): Promise<DownloadStatus[]> {
    const { state } = this;
    // An attempt reads as failed until it ends. The progress is read before and after, so a download under way is never
    // missed.
    const earlier = await readProgress(state);
    const [attempts, datasets] = [await readAttempts(state), await readDatasets(state)];
    const progress = earlier ?? await readProgress(state);
    return DOWNLOAD_ORDER.map((kind): DownloadStatus => {
      const place = progress?.kinds.indexOf(kind) ?? -1;
      const attempt = place < 0 ? attempts[kind] : undefined;
      let phase: DownloadStatus["state"] = "idle";
      if (place >= 0) phase = place === 0 ? "loading" : "waiting";
      else if (attempt) phase = attempt.failures > 0 ? "failed" : "loaded";
      const dueAtMs = Math.min(
        ...datasets.filter((dataset) => kindOf(dataset) === kind)
          .map((dataset) => refreshAtMs(dataset, attempts, this.role.settings.REFERENCE_REFRESH_DAYS)),
      );
      return {
        kind,
        source: Object.keys(SOURCE_URLS[kind])[0],
        hosts: hostsOf(this.#urlOf(kind)),
        state: phase,
        progress: progress && place === 0
          ? { instance: progress.instance, bytes: progress.bytes, rows: progress.rows }
          : null,
        at: attempt?.at ?? null,
        detail: attempt?.detail ?? null,
        refresh_at: Number.isFinite(dueAtMs) ? new Date(dueAtMs).toISOString() : null,
      };
    });
  }

  #urlOf(kind: ReferenceKind): string {
    return usualUrl(kind, undefined, this.role.settings.REFERENCE_MIRROR);
  }

  async #due(): Promise<Dataset[]> {
    const afterDays = this.role.settings.REFERENCE_REFRESH_DAYS;
    if (afterDays === undefined) return [];
    const [datasets, attempts] = [await readDatasets(this.state), await readAttempts(this.state)];
    return datasets.filter((dataset) => refreshAtMs(dataset, attempts, afterDays) <= Date.now());
  }

  async #refreshWhatIsDue(): Promise<void> {
    const due = await this.#due();
    const kinds = DOWNLOAD_ORDER.filter((kind) => due.some((dataset) => kindOf(dataset) === kind));
    if (kinds.length === 0) return;
    await this.#begin(kinds, async () => {
      const { requestsToReload } = await import("./refresh.ts");
      const mirror = this.role.settings.REFERENCE_MIRROR;
      // Another instance may have done the refresh just before this one took the claim.
      return requestsToReload(await this.#due())
        .map((request) => ({
          ...request,
          locations: request.locations.map((url) => throughMirror(url, mirror)),
        }));
    });
  }

  /** False while another download is under way. `plan` is called under the claim. */
  async #begin(kinds: ReferenceKind[], plan: () => Promise<Download[]>): Promise<boolean> {
    const claim = await Claim.take(this.state, this.role.instance, kinds);
    if (!claim) return false;
    const run = async (): Promise<void> => {
      // The parsers are loaded only when they are needed.
      const { DownloadRun } = await import("./download_run.ts");
      await new DownloadRun(this.state, claim, await plan(), this.role.signal).run();
    };
    this.#running = run().finally(() => claim.release())
      .catch((error) => log.warn(`the download of reference data was cut short: ${messageOf(error)}`));
    return true;
  }
}

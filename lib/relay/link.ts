import type { Status } from "../protocol/status.ts";
import { Health } from "../runtime/health.ts";
import { Cancelled, type Target } from "./client.ts";
import type { LinkStatus } from "./status.ts";

/** A relay or store that this instance calls, and whether the last call worked. */
export class Link implements Target {
  readonly health: Health;
  instanceId: string | undefined;
  #checking: Promise<void> | null = null;

  constructor(name: string, public address: string, instanceId?: string) {
    this.health = new Health(name);
    this.instanceId = instanceId;
  }

  get reachable(): boolean {
    return this.health.available;
  }

  /** Resolves when no check runs. */
  get settled(): Promise<void> {
    return this.#checking ?? Promise.resolve();
  }

  /** Runs `work`, and records and logs a change in its outcome. False when it failed. */
  async attempt(work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      this.health.up();
      return true;
    } catch (error) {
      if (!(error instanceof Cancelled)) this.health.down(error);
      return false;
    }
  }

  /** Starts a periodic check unless the last one still runs, so that a slow peer holds up nobody else. */
  check(work: () => Promise<unknown>): Promise<void> {
    return this.#checking ??= this.attempt(work).then(() => void (this.#checking = null));
  }

  status(): LinkStatus {
    const { available: reachable, detail } = this.health.status();
    return { instance_id: this.instanceId ?? null, address: this.address, reachable, detail };
  }
}

/** A dependency that is met while any of the links works. Each link logs its own changes. */
export function needAny(name: string, links: () => readonly Link[]): (status: Status) => void {
  return (status) => {
    const all = links().map((link) => link.health.status());
    const working = all.find((one) => one.available);
    const since = all.map((one) => one.since).sort().at(-1) ?? status.started_at;
    const detail = all.map((one) => one.detail).join("; ");
    status.dependencies.push({ ...working ?? { available: false, since, detail }, name });
  };
}

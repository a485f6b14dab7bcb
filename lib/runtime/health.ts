import { messageOf } from "../base/errors.ts";
import type { DependencyStatus } from "../protocol/status.ts";
import { log, redact } from "./log.ts";

/** Whether something that a role depends on works, since when, and why not. Logs each change. */
export class Health {
  #available: boolean;
  #since = new Date();
  #detail: string | null;
  #failed = false;

  /** `name` is what the user calls it: "RabbitMQ", "Redis", "S3". */
  constructor(readonly name: string, available = false) {
    this.#available = available;
    this.#detail = available ? null : "not connected yet";
  }

  get available(): boolean {
    return this.#available;
  }

  /** False until the first success or failure. */
  get hasBeenTried(): boolean {
    return this.#available || this.#failed;
  }

  up(): void {
    if (this.#available) return;
    log.info(`${this.name} is ${this.#failed ? "available again" : "available"}`);
    this.#available = true;
    this.#since = new Date();
    this.#detail = null;
  }

  /** `cause` should say what to do. */
  down(cause: unknown): void {
    const detail = redact(messageOf(cause));
    if (this.#available) {
      this.#since = new Date();
      log.warn(`${this.name} is unavailable: ${detail}`);
    } else if (detail !== this.#detail) log.warnRarely(`${this.name} is unavailable: ${detail}`);
    this.#available = false;
    this.#failed = true;
    this.#detail = detail;
  }

  status(): DependencyStatus {
    return {
      name: this.name,
      available: this.#available,
      since: this.#since.toISOString(),
      detail: this.#detail,
    };
  }
}

/** Goes down when a role meets input from a newer release. /readyz shows only the name, so the name has the remedy. */
export function formatsHealth(): Health {
  return new Health("Reading newer data (upgrade SkyFollower)", true);
}

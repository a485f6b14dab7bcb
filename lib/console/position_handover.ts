/**
 * Where a fleet has one receiver, a position that is saved in any console is that receiver's position too. This
 * module sends the position to the receiver.
 *
 * Invariant: a value stays pending until the receiver has taken or refused it, or a later value is saved anywhere.
 */
import { messageOf } from "../base/errors.ts";
import { HttpError } from "../http/api.ts";
import type { Missing } from "../protocol/console.ts";
import type { Role } from "../runtime/role.ts";
import type { Entries, TypedSettings } from "../runtime/settings/saved.ts";
import type { Peers } from "./peers.ts";
import type { SettingsKeeper } from "./settings_keeper.ts";
import { LOOK_EVERY_MS, RETRY_AFTER_MS } from "./settings_spread.ts";

interface Handover {
  receiver: string;
  entries: Entries;
  /** These three describe the latest failed attempt. A receiver that has restarted since is tried again at once. */
  failure?: string;
  triedAtMs?: number;
  receiverStartedAt?: string;
}

export class PositionHandover {
  #pending: Handover | null = null;

  constructor(
    role: Role,
    private readonly keeper: SettingsKeeper,
    private readonly peers: Peers,
    private readonly send: (receiver: string, position: TypedSettings) => Promise<unknown>,
  ) {
    if (!keeper.isInFleet) return;
    role.every(LOOK_EVERY_MS, "passing the position on", async () => {
      const handover = this.#pending;
      if (handover?.triedAtMs === undefined) return;
      const isDue = performance.now() - handover.triedAtMs > RETRY_AFTER_MS ||
        handover.receiverStartedAt !== await this.#startedAtOf(handover.receiver);
      if (isDue) await this.#attempt(handover);
    });
  }

  /** Call after saving the named settings of the position. Returns the receiver's refusal, if there is one. */
  async offer(names: string[]): Promise<Missing[]> {
    const receiver = await this.#onlyReceiver();
    if (receiver === null) return [];
    const { shared } = this.keeper.saved;
    const earlier = this.#pending?.receiver === receiver ? this.#pending.entries : {};
    const entries = { ...earlier, ...Object.fromEntries(names.map((name) => [name, shared[name]])) };
    this.#pending = { receiver, entries };
    return await this.#attempt(this.#pending);
  }

  missing(): Missing[] {
    const handover = this.#pending;
    if (!handover?.failure || this.#valuesToSend(handover).length === 0) return [];
    return [{
      instance: handover.receiver,
      reason: `the receiver has yet to take the position: ${handover.failure}`,
    }];
  }

  /** A receiver that was stopped counts only while no other is there. */
  async #onlyReceiver(): Promise<string | null> {
    if (!this.keeper.isInFleet) return null;
    const present = await this.peers.inRoles(["receiver"]);
    const receivers = present.length > 0 ? present : await this.peers.evenIfStopped(["receiver"]);
    return receivers.length === 1 ? receivers[0].instance : null;
  }

  /** The handover's values, without those that a later save has replaced. */
  #valuesToSend({ entries }: Handover): [name: string, value: string][] {
    return Object.entries(entries)
      .filter(([name, { saved_at_ms }]) => this.keeper.saved.shared[name].saved_at_ms === saved_at_ms)
      .map(([name, { value }]) => [name, value]);
  }

  async #startedAtOf(receiver: string): Promise<string | undefined> {
    const receivers = await this.peers.inRoles(["receiver"]);
    return receivers.find(({ instance }) => instance === receiver)?.status?.started_at;
  }

  async #attempt(handover: Handover): Promise<Missing[]> {
    const receiverStartedAt = await this.#startedAtOf(handover.receiver);
    const values = this.#valuesToSend(handover);
    const refusals: Missing[] = [];
    try {
      if (values.length > 0) await this.send(handover.receiver, Object.fromEntries(values));
    } catch (error) {
      if (!(error instanceof HttpError) || error.status === 404) {
        const failure = error instanceof HttpError ? "the receiver is not running" : messageOf(error);
        Object.assign(handover, { failure, triedAtMs: performance.now(), receiverStartedAt });
        return [];
      }
      refusals.push({
        instance: handover.receiver,
        reason: `the receiver keeps its own position: ${error.message}`,
      });
    }
    if (this.#pending === handover) this.#pending = null;
    return refusals;
  }
}

/**
 * Takes the shared settings to every instance of a fleet. Each heartbeat names the revision that its instance holds,
 * and an instance that sees another revision sends its own settings there. Settings are only ever sent: no route
 * lets a caller fetch them.
 */
import { z } from "zod";
import { Failure, messageOf } from "../base/errors.ts";
import type { FleetInstance } from "../bus/types.ts";
import { isLoopback } from "../http/address.ts";
import type { Missing } from "../protocol/console.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { detailOf, isLost, ON_THE_BUS, type Peers } from "./peers.ts";
import { seal, unseal } from "./sealed_settings.ts";
import type { SettingsKeeper } from "./settings_keeper.ts";

const PATH = "/api/console/shared-settings";
export const LOOK_EVERY_MS = 2_000;
/** Tries are this far apart, so that an instance with another ADMIN_TOKEN does not take them for password guessing. */
export const RETRY_AFTER_MS = 30_000;
const TIMEOUT_MS = 15_000;

export function tooOldForSettings({ version }: FleetInstance): string {
  return `its version, ${version}, takes no settings from the console`;
}

interface Attempt {
  /** Names this instance's revision and the peer's start time. When either changes, the attempt no longer counts. */
  subject: string;
  atMs: number;
  /** Null after a success. */
  failure: string | null;
}

export class SettingsSpread {
  /** The latest attempt for each instance. */
  readonly #attempts = new Map<string, Attempt>();

  constructor(
    private readonly role: Role,
    private readonly keeper: SettingsKeeper,
    private readonly peers: Peers,
  ) {
    if (!keeper.isInFleet) return;
    role.api.route({
      method: "PUT",
      path: PATH,
      summary: "Takes the shared settings of another instance",
      body: z.object({ sealed: z.string() }).meta({ id: "SealedSettings" }),
      status: 204,
    }, async ({ body }) => {
      const theirs = unseal(body.sealed, role.settings.ADMIN_TOKEN);
      const { revision } = keeper.saved;
      if (keeper.saved.merged(theirs).revision === revision) return;
      await keeper.update((saved) => saved.merged(theirs));
      log.info("new shared settings have come from another instance");
    });
    role.every(LOOK_EVERY_MS, "passing the shared settings on", () => this.spread());
  }

  /** Sends the shared settings to each instance that lacks them, unless that has just been tried. */
  async spread(): Promise<void> {
    const due = (await this.#behind()).filter((peer) => {
      const attempt = this.#attemptOn(peer);
      return peer.status?.detail.settings && !(attempt && performance.now() - attempt.atMs < RETRY_AFTER_MS);
    });
    await Promise.all(due.map(async (peer) => {
      const subject = this.#subjectFor(peer);
      const failure = await this.#send(peer).then(() => null, messageOf);
      this.#attempts.set(peer.instance, { subject, atMs: performance.now(), failure });
      if (failure) log.warnRarely(`the shared settings have not reached ${peer.instance}: ${failure}`);
    }));
  }

  async missing(): Promise<Missing[]> {
    return (await this.#behind()).flatMap((peer) => {
      const reason = this.#whyBehind(peer);
      return reason ? [{ instance: peer.instance, reason }] : [];
    });
  }

  #whyBehind(peer: FleetInstance): string | null {
    if (isLost(peer) || !peer.status) return "the instance is not running, or cannot be heard";
    if (!peer.status.detail.settings) return tooOldForSettings(peer);
    return this.#attemptOn(peer)?.failure ?? null;
  }

  /** The peers that hold another revision of the shared settings than this instance. */
  async #behind(): Promise<FleetInstance[]> {
    const { revision } = this.keeper.saved;
    if (revision === "" || !this.keeper.isInFleet) return [];
    return (await this.peers.inRoles(ON_THE_BUS)).filter(({ status }) =>
      status?.detail.settings?.revision !== revision
    );
  }

  #subjectFor({ status }: FleetInstance): string {
    return `${this.keeper.saved.revision} ${status?.started_at}`;
  }

  #attemptOn(peer: FleetInstance): Attempt | undefined {
    const attempt = this.#attempts.get(peer.instance);
    return attempt?.subject === this.#subjectFor(peer) ? attempt : undefined;
  }

  async #send(peer: FleetInstance): Promise<void> {
    const token = this.role.settings.ADMIN_TOKEN;
    if (!token && !isLoopback(URL.parse(peer.console_url ?? "")?.hostname ?? "")) {
      throw new Failure("settings leave this machine only when ADMIN_TOKEN is set");
    }
    const body = new TextEncoder().encode(JSON.stringify({ sealed: seal(this.keeper.saved.shared, token) }));
    const reply = await this.peers.call(peer, { method: "PUT", path: PATH, body, timeoutMs: TIMEOUT_MS });
    if (reply.status !== 204) throw new Failure(detailOf(reply));
  }
}

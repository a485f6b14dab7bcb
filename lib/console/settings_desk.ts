/** Shows a role's settings, saves changes to them, and passes the changes on to the rest of the fleet. */
import { Failure } from "../base/errors.ts";
import { shownHost } from "../http/address.ts";
import { HttpError } from "../http/api.ts";
import type { Missing } from "../protocol/console.ts";
import type { SettingsPage, ShownSetting } from "../protocol/settings.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { sourceText } from "../runtime/settings/core.ts";
import { SAVED_NAMES, type SavedName, SCOPES, type TypedSettings } from "../runtime/settings/saved.ts";
import { SETTINGS } from "../runtime/settings/table.ts";
import { detailOf, jsonOf, type Peers } from "./peers.ts";
import { PositionHandover } from "./position_handover.ts";
import { ChangeChecker, type Changes } from "./settings_changes.ts";
import type { SettingsKeeper } from "./settings_keeper.ts";
import { SettingsSpread, tooOldForSettings } from "./settings_spread.ts";

export const SETTINGS_PATH = "/api/settings";
const PEER_TIMEOUT_MS = 20_000;

function only(typed: TypedSettings, isWanted: (name: SavedName) => boolean): TypedSettings {
  return Object.fromEntries(Object.entries(typed).filter(([name]) => isWanted(name as SavedName)));
}

export class SettingsDesk {
  readonly #names: SavedName[];
  readonly #checker: ChangeChecker;
  readonly #spread: SettingsSpread;
  readonly #handover: PositionHandover;

  constructor(
    private readonly role: Role,
    private readonly keeper: SettingsKeeper,
    private readonly peers: Peers,
  ) {
    const readsFeeds = role.name === "receiver" || role.name === "standalone";
    this.#names = SAVED_NAMES.filter((name) => readsFeeds || name !== "RECEIVER_SOURCES");
    this.#checker = new ChangeChecker(role, keeper, this.#names);
    this.#spread = new SettingsSpread(role, keeper, peers);
    this.#handover = new PositionHandover(
      role,
      keeper,
      peers,
      (receiver, position) => this.ofReceiver(receiver, position),
    );
  }

  async page(refusals: Missing[] = []): Promise<SettingsPage> {
    const missing = [...await this.#spread.missing(), ...this.#handover.missing(), ...refusals];
    return {
      instance: this.role.instance,
      role: this.role.name,
      settings: Object.fromEntries(this.#names.map((name) => [name, this.#shown(name)])),
      receivers: await this.#otherReceivers(),
      missing: [...new Map(missing.map((one) => [one.instance, one])).values()],
    };
  }

  /** Saves all of the changes or none. `offersPosition` is false for a change that came from another instance. */
  async change(changes: Changes, basedOn: string, offersPosition: boolean): Promise<SettingsPage> {
    const { role, keeper } = this;
    const receivers = await this.#otherReceivers();
    const isReceiver = role.name === "receiver";
    // With one receiver in the fleet, the position of that receiver and the position of home are one.
    const hasOneStation = receivers.length === (isReceiver ? 0 : 1);
    let typed: TypedSettings = {};
    await keeper.update((saved) => {
      typed = this.#checker.accept(changes, basedOn, keeper.typedIn(saved));
      const isOwn = (name: SavedName): boolean =>
        SCOPES[name] === "instance" || SCOPES[name] === "station" && isReceiver;
      const isShared = (name: SavedName): boolean =>
        !isOwn(name) || SCOPES[name] === "station" && hasOneStation;
      return saved.changed(only(typed, isOwn), only(typed, isShared));
    });
    if (Object.keys(typed).length > 0) log.info(`saved in the console: ${Object.keys(typed).join(", ")}`);

    const positionNames = Object.keys(only(typed, (name) => SCOPES[name] === "station"));
    const refusals = offersPosition && !isReceiver && positionNames.length > 0
      ? await this.#handover.offer(positionNames)
      : [];
    await this.#spread.spread();
    return await this.page(refusals);
  }

  /** Another receiver's page of settings. With `changes`, that receiver saves them first. */
  async ofReceiver(instance: string, changes?: Changes, basedOn = ""): Promise<SettingsPage> {
    const peer = (await this.peers.inRoles(["receiver"])).find((peer) => peer.instance === instance);
    if (!peer) throw new HttpError(404, `instance: the fleet has no receiver ${instance}`);
    // This request is not encrypted, so secrets and the fleet's settings are left to `SettingsSpread`.
    const misplaced = SAVED_NAMES.find((name) =>
      changes && name in changes && (SCOPES[name] === "fleet" || SETTINGS[name].secret)
    );
    if (misplaced) throw new HttpError(422, `${misplaced} cannot be saved for another instance alone`);
    const body = changes && new TextEncoder().encode(JSON.stringify(changes));
    const reply = await this.peers.call(peer, {
      method: body ? "PUT" : "GET",
      path: basedOn ? `${SETTINGS_PATH}?${new URLSearchParams({ based_on: basedOn })}` : SETTINGS_PATH,
      body,
      timeoutMs: PEER_TIMEOUT_MS,
    });
    if (reply.status === 200) return jsonOf(reply);
    if (reply.status === 404) throw new Failure(tooOldForSettings(peer));
    if (reply.status === 409 || reply.status === 422) throw new HttpError(reply.status, detailOf(reply));
    throw new Failure(detailOf(reply));
  }

  async #otherReceivers(): Promise<string[]> {
    const receivers = this.keeper.isInFleet ? await this.peers.inRoles(["receiver"]) : [];
    return receivers.map(({ instance }) => instance).sort();
  }

  #shown(name: SavedName): ShownSetting {
    const { role, keeper } = this;
    const { secret = false, fallback = null, help } = SETTINGS[name];
    const value = role.settings[name];
    const fixedBy = keeper.fixedBy(name);
    const saved = fixedBy ? undefined : keeper.usable[name];
    const text = name === "RECEIVER_SOURCES" ? role.settings[name].map(sourceText).join() : value?.toString();
    return {
      value: secret ? null : saved ?? text ?? null,
      is_set: fixedBy !== null || saved !== undefined,
      revision: keeper.revisionOf(name),
      secret,
      ...secret && Array.isArray(value) && { hosts: value.map((url) => shownHost(new URL(String(url)))) },
      default: fallback,
      fixed_by: fixedBy,
      fixed_on: role.fleetView().peers
        .filter(({ status }) => keeper.isInFleet && status?.detail.settings?.fixed.includes(name))
        .map(({ instance }) => instance),
      scope: SCOPES[name],
      help,
    };
  }
}

/**
 * Finds the alerts that the fleet has raised since the last look.
 *
 * Invariant: each instance's list is read back to the alert that was newest in its previous answer, however long ago
 * that answer came.
 */
import { z } from "zod";
import type { FleetInstance } from "../../bus/types.ts";
import type { RecentAlert } from "../../protocol/alert.ts";
import { setBounded } from "../../protocol/bounded_map.ts";
import type { Role } from "../../runtime/role.ts";
import { gatherFromFleet, gatherFromPeers } from "../gather.ts";
import { ON_THE_BUS, type Peers, raisesAlerts } from "../peers.ts";

const OWN_ALERTS = "/api/alerts";
/** A small page is asked for first. The large one, the most that an instance gives, follows after a burst of alerts. */
const PAGE_SIZES = [10, 1_000];
const MAX_REMEMBERED_IDS = 10_000;

const alertsReply = z.object({
  alerts: z.array(z.custom<RecentAlert>((one) => typeof (one as RecentAlert)?.alert?.alert_id === "string")),
});

interface Found {
  /** Oldest first. */
  alerts: RecentAlert[];
  /** True when an instance has raised more alerts than fit in its largest page. */
  hasGap: boolean;
}

export class NewAlerts {
  /** The ID of each instance's newest alert, or null for an instance that had none. */
  readonly #newestIds = new Map<string, string | null>();
  /** The alerts that were returned already. Two instances can raise the same alert. */
  readonly #sentIds = new Map<string, true>();

  constructor(private readonly role: Role, private readonly peers: Peers, private readonly sinceMs: number) {}

  async look(): Promise<Found> {
    const found: Found = { alerts: [], hasGap: false };
    let unfinished: Set<string> | null = null;
    for (const limit of PAGE_SIZES) {
      const lists = await this.#lists(limit, unfinished);
      unfinished = new Set();
      for (const [instance, alerts] of lists) {
        const fresh = this.#freshAmong(alerts, instance);
        if (fresh.length === limit && limit !== PAGE_SIZES.at(-1)) {
          unfinished.add(instance);
          continue;
        }
        found.hasGap ||= fresh.length === limit;
        this.#newestIds.set(instance, alerts[0]?.alert.alert_id ?? null);
        found.alerts.push(...fresh.toReversed().filter(({ alert }) => !this.#sentIds.has(alert.alert_id)));
        for (const { alert } of fresh) setBounded(this.#sentIds, alert.alert_id, true, MAX_REMEMBERED_IDS);
      }
      if (unfinished.size === 0) break;
    }
    found.alerts.sort((one, other) => Date.parse(one.alert.alerted_at) - Date.parse(other.alert.alerted_at));
    return found;
  }

  /** The alerts that are new. In an instance's first answer they are told by their times, and later by their IDs. */
  #freshAmong(newestFirst: RecentAlert[], instance: string): RecentAlert[] {
    const newestId = this.#newestIds.get(instance);
    const firstOld = newestFirst.findIndex(({ alert }) =>
      newestId === undefined ? Date.parse(alert.alerted_at) < this.sinceMs : alert.alert_id === newestId
    );
    return firstOld < 0 ? newestFirst : newestFirst.slice(0, firstOld);
  }

  /** The latest alerts by instance: of the instances in `only`, or else of all that raise alerts. */
  async #lists(limit: number, only: ReadonlySet<string> | null): Promise<Map<string, RecentAlert[]>> {
    const { role, peers } = this;
    const question = {
      roles: ON_THE_BUS,
      path: `${OWN_ALERTS}?limit=${limit}`,
      schema: alertsReply,
      isAsked: (peer: FleetInstance): boolean => only?.has(peer.instance) ?? raisesAlerts(peer),
    };
    const asksSelf = only === null || only.has(role.instance);
    const { replies } =
      await (asksSelf ? gatherFromFleet(role, peers, question) : gatherFromPeers(peers, question));
    return new Map(replies.map(({ instance, reply }) => [instance, reply.alerts]));
  }
}

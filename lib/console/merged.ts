import { z } from "zod";
import { withoutOvertaken } from "../bus/audit.ts";
import type { AuditEntry } from "../bus/types.ts";
import type { DestinationStatus, RecentAlert } from "../protocol/alert.ts";
import type { MergedAlerts, MergedAudit } from "../protocol/console.ts";
import { MERGED_ALERTS, MERGED_AUDIT } from "../protocol/schemas/console.ts";
import { RATES_BY_STATION, RATES_QUERY } from "../protocol/schemas/statistics.ts";
import type { RatesByStation } from "../protocol/statistics.ts";
import type { Role } from "../runtime/role.ts";
import { gatherFromFleet } from "./gather.ts";
import { mountMergedSky } from "./merged_sky.ts";
import { isFromPeer, isLost, ON_THE_BUS, type Peers, raisesAlerts } from "./peers.ts";

const MAX_ALERTS = 100;
const MAX_AUDIT_ENTRIES = 100;

const OWN_RATES = "/api/console/own-rates";
const OWN_ALERTS = "/api/alerts";
const OWN_AUDIT = `/api/audit?limit=${MAX_AUDIT_ENTRIES}`;

const alertsReply = z.object({
  alerts: z.array(
    z.custom<RecentAlert>((one) => typeof (one as RecentAlert)?.alert?.alerted_at === "string"),
  ),
  destinations: z.custom<DestinationStatus[]>(Array.isArray),
});
const auditReply = z.object({
  entries: z.array(z.custom<AuditEntry>((one) => typeof (one as AuditEntry)?.at === "string")),
});

/** The fleet's aircraft, rates, alerts and audit as one list each, with the peers that are missing from the list. */
export function mountMergedViews(role: Role, peers: Peers): void {
  const { api } = role;
  mountMergedSky(role, peers);

  api.route(
    {
      method: "GET",
      path: "/api/console/rates",
      summary: "Every receiver's frames, aircraft and rejected input over time",
      query: RATES_QUERY,
      reply: RATES_BY_STATION,
    },
    async ({ context }): Promise<RatesByStation> => {
      const { replies } = await gatherFromFleet(role, peers, {
        roles: ["receiver"],
        path: OWN_RATES + new URL(context.req.url).search,
        schema: RATES_BY_STATION,
        isAsked: (peer) => !isLost(peer),
      });
      return { stations: replies.flatMap(({ reply }) => reply.stations) };
    },
  );

  api.route(
    {
      method: "GET",
      path: "/api/console/alerts",
      summary: "Recent alerts from every instance that raises them",
      reply: MERGED_ALERTS,
    },
    async ({ context }): Promise<MergedAlerts> => {
      const { replies, missing } = await gatherFromFleet(role, peers, {
        roles: isFromPeer(context) ? [] : ON_THE_BUS,
        path: `${OWN_ALERTS}?limit=${MAX_ALERTS}`,
        schema: alertsReply,
        isAsked: raisesAlerts,
      });
      replies.sort((one, other) => one.instance.localeCompare(other.instance));
      const alerts = replies.flatMap(({ reply }) => reply.alerts)
        .sort((one, other) => Date.parse(other.alert.alerted_at) - Date.parse(one.alert.alerted_at));
      const destinations = replies.flatMap(({ instance, reply }) =>
        reply.destinations.map((destination) => ({ ...destination, instance }))
      );
      return { alerts: alerts.slice(0, MAX_ALERTS), destinations, missing };
    },
  );

  api.route(
    {
      method: "GET",
      path: "/api/console/audit",
      summary: "The latest commands that any instance took",
      reply: MERGED_AUDIT,
    },
    async (): Promise<MergedAudit> => {
      const { replies, missing } = await gatherFromFleet(role, peers, {
        roles: ON_THE_BUS,
        path: OWN_AUDIT,
        schema: auditReply,
      });
      // An agent lists its neighbours' commands too, so an entry can come twice. The first copy counts.
      const unique = new Map<string, AuditEntry>();
      for (const entry of replies.flatMap(({ reply }) => reply.entries)) {
        unique.getOrInsert(`${entry.command_id} ${entry.key} ${entry.by}`, entry);
      }
      const entries = withoutOvertaken([...unique.values()]).sort((one, other) =>
        Date.parse(other.at) - Date.parse(one.at)
      );
      return { entries: entries.slice(0, MAX_AUDIT_ENTRIES), missing };
    },
  );
}

/** How often each rule has fired in the whole fleet. */
import { z } from "zod";
import { sumOfFirings } from "../alerts/rule_ledger.ts";
import type { RuleActivity } from "../protocol/alert.ts";
import { OWN_RULE_ACTIVITY, RULE_ACTIVITY } from "../protocol/schemas/alert.ts";
import { MISSING } from "../protocol/schemas/console.ts";
import { named } from "../protocol/schemas/named.ts";
import type { Role } from "../runtime/role.ts";
import { gatherFromFleet } from "./gather.ts";
import type { Peers } from "./peers.ts";

const OWN_ACTIVITY = "/api/console/own-rule-activity";
const REPLY = named(
  "RuleActivityList",
  () => z.object({ rules: z.array(RULE_ACTIVITY), missing: z.array(MISSING) }),
);

function totalActivity(identifier: string, parts: RuleActivity[]): RuleActivity {
  return {
    identifier,
    last_match_at: parts.map(({ last_match_at }) => last_match_at).sort().at(-1)!,
    day: sumOfFirings(parts.map(({ day }) => day)),
    week: sumOfFirings(parts.map(({ week }) => week)),
    total: sumOfFirings(parts.map(({ total }) => total)),
  };
}

export function mountRuleActivity(role: Role, peers: Peers): void {
  role.api.route(
    {
      method: "GET",
      path: "/api/console/rule-activity",
      summary: "How often each rule has matched and alerted",
      reply: REPLY,
    },
    async () => {
      const { replies, missing } = await gatherFromFleet(role, peers, {
        roles: ["processor"],
        path: OWN_ACTIVITY,
        schema: OWN_RULE_ACTIVITY,
        isRequired: true,
      });
      const byRule = Map.groupBy(replies.flatMap(({ reply }) => reply.rules), ({ identifier }) => identifier);
      return { rules: [...byRule].map(([identifier, parts]) => totalActivity(identifier, parts)), missing };
    },
  );
}

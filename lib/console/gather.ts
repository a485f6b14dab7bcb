/** Asks many instances the same question at once, and lists those that gave no usable answer. */
import type { z } from "zod";
import { Failure, messageOf } from "../base/errors.ts";
import type { FleetInstance } from "../bus/types.ts";
import type { Missing } from "../protocol/console.ts";
import type { RoleName } from "../protocol/status.ts";
import type { Role } from "../runtime/role.ts";
import { detailOf, jsonOf, type Peers } from "./peers.ts";

const USUAL_TIMEOUT_MS = 2_500;

interface Question<Reply> {
  /** The roles of the peers to ask. */
  roles: RoleName[];
  /** The path of a GET route, with its query. */
  path: string;
  schema: z.ZodType<Reply>;
  /** Narrows the peers further than `roles` does. */
  isAsked?(peer: FleetInstance): boolean;
  timeoutMs?: number;
  /** Every peer should have the route, so a peer that answers 404 is listed as missing. */
  isRequired?: boolean;
}

interface Gathered<Reply> {
  replies: { instance: string; reply: Reply }[];
  missing: Missing[];
}

/** Asks the other instances only. Unless the route is required, a 404 means that the peer has nothing to add. */
export async function gatherFromPeers<Reply>(
  peers: Peers,
  { roles, path, schema, isAsked = () => true, timeoutMs = USUAL_TIMEOUT_MS, isRequired }: Question<Reply>,
): Promise<Gathered<Reply>> {
  const gathered: Gathered<Reply> = { replies: [], missing: [] };
  const calls = (await peers.inRoles(roles)).filter(isAsked).map(async (peer) => {
    try {
      const answer = await peers.call(peer, { path, timeoutMs });
      if (answer.status === 404 && isRequired) {
        throw new Failure(`its version, ${peer.version}, cannot give this data`);
      }
      if (answer.status === 404) return;
      if (answer.status !== 200) throw new Failure(detailOf(answer));
      const reply = schema.safeParse(jsonOf(answer)).data;
      if (!reply) {
        throw new Failure(`its answer cannot be read here; that instance runs version ${peer.version}`);
      }
      gathered.replies.push({ instance: peer.instance, reply });
    } catch (error) {
      gathered.missing.push({ instance: peer.instance, reason: messageOf(error) });
    }
  });
  await Promise.all(calls);
  gathered.missing.sort((one, other) => one.instance.localeCompare(other.instance));
  return gathered;
}

/** Asks the other instances, and this one too if it has the route. This instance's reply comes first. */
export async function gatherFromFleet<Reply>(
  { api, instance }: Role,
  peers: Peers,
  question: Question<Reply>,
): Promise<Gathered<Reply>> {
  const gathered = await gatherFromPeers(peers, question);
  const [route] = question.path.split("?");
  if (api.has(route)) gathered.replies.unshift({ instance, reply: await api.ask<Reply>(question.path) });
  return gathered;
}

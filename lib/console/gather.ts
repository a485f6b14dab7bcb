import type { z } from "zod";
import { Failure, messageOf } from "../base/errors.ts";
import type { FleetInstance } from "../bus/types.ts";
import type { Missing } from "../protocol/console.ts";
import type { RoleName } from "../protocol/status.ts";
import { jsonOf, type Peers } from "./peers.ts";

interface Gathered<Reply> {
  replies: { instance: string; reply: Reply }[];
  missing: Missing[];
}

interface GatherOptions {
  isAsked?(peer: FleetInstance): boolean;
  timeoutMs?: number;
  /** Every peer should have the route, so a 404 means that the peer is missing from the answer. */
  isRequired?: boolean;
}

/** Asks every peer in these roles at once. A 404 is an answer: that peer has no such thing. */
export async function gather<Reply>(
  peers: Peers,
  roles: RoleName[],
  path: string,
  schema: z.ZodType<Reply>,
  { isAsked = () => true, timeoutMs = 2_500, isRequired }: GatherOptions = {},
): Promise<Gathered<Reply>> {
  const gathered: Gathered<Reply> = { replies: [], missing: [] };
  const calls = (await peers.inRoles(roles)).filter(isAsked).map(async (peer) => {
    try {
      const answer = await peers.call(peer, { path, timeoutMs });
      if (answer.status === 404 && isRequired) {
        throw new Failure(`its version, ${peer.version}, cannot give this`);
      }
      if (answer.status === 404) return;
      if (answer.status !== 200) throw new Failure(jsonOf<{ detail: string }>(answer).detail);
      const reply = schema.safeParse(jsonOf(answer)).data;
      if (!reply) throw new Failure(`its answer makes no sense here; it runs version ${peer.version}`);
      gathered.replies.push({ instance: peer.instance, reply });
    } catch (error) {
      gathered.missing.push({ instance: peer.instance, reason: messageOf(error) });
    }
  });
  await Promise.all(calls);
  gathered.missing.sort((one, other) => one.instance.localeCompare(other.instance));
  return gathered;
}

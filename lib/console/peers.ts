import type { Context } from "hono";
import { Failure, messageOf } from "../base/errors.ts";
import type { Fleet, FleetInstance } from "../bus/types.ts";
import { isLoopback } from "../http/address.ts";
import { readBounded } from "../http/bounded_body.ts";
import { PEER_HEADER, peerAuthorization } from "../http/peer_signature.ts";
import type { RoleName } from "../protocol/status.ts";
import type { Role } from "../runtime/role.ts";

const MAX_REPLY_BYTES = 32 * 1024 * 1024;
/** With these statuses a peer refuses the caller, whatever was asked, so they are reported as an outage. */
const REFUSALS = [401, 403, 421, 429];

/** The roles that make up a fleet. */
export const ON_THE_BUS: RoleName[] = [
  "receiver",
  "processor",
  "archiver",
  "agent",
  "relay",
  "store",
  "bridge",
];

/** Receivers and processors always raise alerts. Any other role does once it has a destination. */
export function raisesAlerts({ role, status }: FleetInstance): boolean {
  return role === "processor" || role === "receiver" || status?.detail.alerts !== undefined;
}

/** A peer is answered with this instance's own part only, or the instances would ask each other in a circle. */
export function isFromPeer(context: Context): boolean {
  return context.req.header(PEER_HEADER) !== undefined;
}

export interface PeerCall {
  method?: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string>;
  body?: Uint8Array<ArrayBuffer>;
  timeoutMs: number;
  /** Gives a reply in CSV as `stream`, and not as `body`. */
  streamsTables?: boolean;
}

export interface PeerReply {
  status: number;
  headers: Headers;
  body: Uint8Array<ArrayBuffer>;
  /** In place of `body`, for a table that may be of any length. Only its start has a time limit. */
  stream?: ReadableStream<Uint8Array>;
}

export function jsonOf<Reply>({ status, body }: PeerReply): Reply {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new Failure(`something that is not SkyFollower answered, with status ${status}`);
  }
}

/** The reason that a peer gives in the body of an error. */
export function detailOf(reply: PeerReply): string {
  return jsonOf<{ detail: string }>(reply).detail;
}

/** Whether the bus has lost the instance. Its console may still answer, so a lost instance is asked all the same. */
export function isLost({ state }: FleetInstance): boolean {
  return state === "Crashed" || state === "Timedout";
}

/** The other instances' consoles, at the addresses that the bus gives. */
export class Peers {
  constructor(private readonly role: Role) {}

  /** The other instances in these roles, but for those that were stopped on purpose. */
  async inRoles(roles: readonly RoleName[]): Promise<FleetInstance[]> {
    return (await this.evenIfStopped(roles)).filter(({ state }) => state !== "Stopped");
  }

  async evenIfStopped(roles: readonly RoleName[]): Promise<FleetInstance[]> {
    if (!this.role.api.has("/api/fleet")) return [];
    const { instances } = await this.role.api.ask<Fleet>("/api/fleet");
    return instances.filter(({ self, role }) => !self && role && roles.includes(role));
  }

  /** Throws a `Failure` that says why the peer is out of reach, and what to do. */
  async call(peer: FleetInstance, call: PeerCall): Promise<PeerReply> {
    const consoleUrl = peer.console_url ?? "";
    const address = URL.parse(consoleUrl);
    // A query or fragment in an announced address would swallow our path, and so aim the call elsewhere.
    if (!address || !/^https?:\/\/[^?#@]+$/.test(consoleUrl)) {
      throw new Failure("the instance has announced no console address");
    }
    const { method = "GET", path, body } = call;
    const token = this.role.settings.ADMIN_TOKEN;
    const headers: Record<string, string> = {
      ...call.headers,
      [PEER_HEADER]: encodeURIComponent(peer.instance),
    };
    if (token) {
      headers.authorization = peerAuthorization(token, {
        consoleUrl,
        method,
        path,
        body: body ?? new Uint8Array(),
      });
    }
    const loopbackAdvice = isLoopback(address.hostname) && peer.node !== this.role.node
      ? `its console listens only on the loopback of ${peer.node}; set HTTP_HOST and ADMIN_TOKEN there`
      : null;
    let reply: PeerReply;
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), call.timeoutMs);
    try {
      const { signal } = timeout;
      const response = await fetch(consoleUrl + path, { method, headers, body, signal, redirect: "error" });
      const isTable = call.streamsTables && response.ok &&
        response.headers.get("content-type")?.startsWith("text/csv");
      const content = isTable
        ? { body: new Uint8Array(), stream: response.body ?? undefined }
        : { body: await readBounded(response.body, MAX_REPLY_BYTES) };
      reply = { status: response.status, headers: response.headers, ...content };
    } catch (error) {
      const lostReason = isLost(peer) ? "the instance is not running, or cannot be reached" : null;
      throw new Failure(lostReason ?? loopbackAdvice ?? `${consoleUrl} ${describe(error, call.timeoutMs)}`, {
        cause: error,
      });
    } finally {
      clearTimeout(timer);
    }
    if (!REFUSALS.includes(reply.status)) return reply;
    if (reply.status === 421 && loopbackAdvice) throw new Failure(loopbackAdvice);
    if (reply.status === 401 && !token) {
      throw new Failure("the instance wants an ADMIN_TOKEN, and none is set here");
    }
    if (reply.status === 401 || reply.status === 429) {
      throw new Failure("its ADMIN_TOKEN is another, or its clock is more than 5 min off");
    }
    throw new Failure(`the instance refused: ${detailOf(reply)}`);
  }
}

function describe(error: unknown, timeoutMs: number): string {
  if (error instanceof DOMException) return `did not answer within ${timeoutMs / 1000} s`;
  const text = messageOf(error instanceof Error ? error.cause ?? error : error);
  return /refused/i.test(text) ? "refuses connections" : `cannot be reached (${text})`;
}

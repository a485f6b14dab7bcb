/** The routes that send commands, follow them, and list them. */
import { z } from "zod";
import { HttpError } from "../http/api.ts";
import type { MergedAudit } from "../protocol/console.ts";
import { AUDIT } from "../protocol/schemas/console.ts";
import type { Role } from "../runtime/role.ts";
import { sleep } from "../runtime/wait.ts";
import { type Audit, AUDIT_LENGTH } from "./audit.ts";
import type { Bus, KeyParts } from "./bus.ts";
import { FollowedCommands } from "./followed_commands.ts";
import { DOMAINS } from "./key.ts";
import { DEFAULT_COMMAND_LIFE_MS, MAX_BODY_BYTES, stamp } from "./packet.ts";
import { expiry, lifeSeconds, packed, shortText } from "./requests.ts";
import { allowanceMsFor, type Roster } from "./roster.ts";
import { COMMAND_PROGRESS } from "./schemas.ts";
import { type CommandProgress, type CommandRequest, NOBODY } from "./types.ts";

const FLEET_AUDIT = "/api/console/audit";
const PENDING_PAUSE_MS = 1_000;

const COMMAND_REQUEST: z.ZodType<CommandRequest> = z.strictObject({
  domain: z.enum(DOMAINS),
  type: shortText,
  target: shortText,
  args: z.record(z.string(), z.unknown()).optional(),
  test: z.boolean().optional(),
  expires_in_seconds: lifeSeconds,
}).meta({ id: "CommandRequest" });

export function mountCommands(
  role: Role,
  bus: Bus,
  roster: Roster,
  audit: Audit,
  followed: FollowedCommands = new FollowedCommands(bus, audit),
): void {
  const { api, signal } = role;
  const knowsPeersAtMs = performance.now() + allowanceMsFor(role.settings.HEARTBEAT_SECONDS);
  api.route({
    method: "POST",
    path: "/api/commands",
    summary: "Send a command",
    body: COMMAND_REQUEST,
    reply: COMMAND_PROGRESS,
    status: 202,
    maxBodyBytes: MAX_BODY_BYTES / 2,
  }, async ({ body: { args, expires_in_seconds, ...key } }) => {
    const body = stamp({ args, expires_at: expiry(expires_in_seconds, DEFAULT_COMMAND_LIFE_MS) }, bus.self);
    const packet = packed(bus, "Commands", key as KeyParts<"Commands">, body);
    const sender = `${bus.self.instance} on ${bus.self.node}`;
    const expiresAtMs = Date.parse(body.expires_at!);
    const command = { id: body.id, key: packet.key, sender, args: args ?? {}, expiresAtMs };
    const following = followed.follow(command, Date.parse(body.sent_at), true);
    const addressee = key.domain === "Task" ? String(args?.instance) : key.target;
    // A sleeping machine is woken from here, whether or not the broker is up: it may be the broker's.
    const isForThisNode = roster.isOnThisNode(addressee) || (key.domain === "HW" && key.type === "Wake");
    await bus.send(packet, isForThisNode).catch((error) => {
      followed.forget(body.id);
      throw error;
    });
    return following.progress();
  });

  api.route({
    method: "GET",
    path: "/api/commands/:id",
    summary: "What became of a command; `wait` holds the reply for that many seconds while it is pending",
    reply: COMMAND_PROGRESS,
    query: z.object({ wait: z.coerce.number().min(0).max(30).default(0) }),
  }, async ({ params, query }) => {
    const patience = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(query.wait * 1_000))]);
    return await followed.outcomeOf(params.id, patience) ??
      await fromAudit(role, audit, params.id, patience, performance.now() >= knowsPeersAtMs);
  });

  api.route({
    method: "GET",
    path: "/api/audit",
    summary: "The commands taken here, and those that got no answer, newest first",
    reply: AUDIT,
    query: z.object({ limit: z.coerce.number().int().min(1).max(AUDIT_LENGTH).default(100) }),
  }, ({ query }) => ({ entries: audit.list(query.limit) }));
}

/**
 * The outcome of a command that is no longer followed, because it restarted this instance. Where an agent carried
 * the command out, the entry is in the agent's list. This instance cannot ask for that list until it has heard the
 * agent again, so an entry without an answer counts as pending until `knowsPeers`.
 */
async function fromAudit(
  { api, signal, instance }: Role,
  audit: Audit,
  id: string,
  patience: AbortSignal,
  knowsPeers: boolean,
): Promise<CommandProgress> {
  if (signal.aborted) throw new HttpError(503, `${instance} is stopping`);
  let entries = audit.list(AUDIT_LENGTH, id);
  if (entries.every(({ by }) => by === NOBODY) && api.has(FLEET_AUDIT)) {
    const fleetEntries = (await api.ask<MergedAudit>(FLEET_AUDIT)).entries.filter((one) =>
      one.command_id === id
    );
    if (fleetEntries.length > 0) entries = fleetEntries;
  }
  const entry = entries.find(({ outcome }) => outcome === "pending") ??
    entries.find(({ outcome }) => outcome !== "done") ?? entries.at(0);
  if (!entry) throw new HttpError(404, `no command ${id} was sent from here or taken here`);
  const { key, at } = entry;
  const { outcome, text } = entry.by === NOBODY && !knowsPeers
    ? { outcome: "pending" as const, text: `${instance} has restarted, and looks for the answer` }
    : entry;
  // A caller that asks again at once would otherwise have the whole fleet asked without a pause.
  if (outcome === "pending") await sleep(PENDING_PAUSE_MS, patience);
  return { id, key, sent_at: at, expires_at: at, outcome, text, steps: [] };
}

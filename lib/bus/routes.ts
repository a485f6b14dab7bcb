import { z } from "zod";
import type { Role } from "../runtime/role.ts";
import type { Bus } from "./bus.ts";
import type { Inbox } from "./inbox.ts";
import { MESSAGE_TYPES } from "./key.ts";
import { DEFAULT_MESSAGE_LIFE_MS, MAX_TEXT_LENGTH } from "./packet.ts";
import { expiry, lifeSeconds, packed, shortText } from "./requests.ts";
import type { Roster } from "./roster.ts";
import { FLEET, INBOX, MESSAGE_RECEIPT } from "./schemas.ts";
import type { Fleet, MessageRequest } from "./types.ts";

export { mountCommands } from "./command_routes.ts";

const MESSAGE_REQUEST: z.ZodType<MessageRequest> = z.strictObject({
  type: z.enum(MESSAGE_TYPES),
  destination: shortText,
  text: z.string().trim().min(1).max(MAX_TEXT_LENGTH),
  expires_in_seconds: lifeSeconds,
}).meta({ id: "MessageRequest" });

export function mountFleet(role: Role, bus: Bus, roster: Roster): void {
  role.api.route(
    { method: "GET", path: "/api/fleet", summary: "Every node and instance", reply: FLEET },
    (): Fleet => {
      const { health: _, ...status } = role.status();
      const processors = roster.locate(status.fleet.processors ?? []);
      const { available = true, detail = null } = bus.broker?.health.status() ?? {};
      return {
        now: status.now,
        customer: bus.customer,
        bus: { kind: bus.broker ? "rabbitmq" : "local", available, detail },
        nodes: roster.nodes(),
        instances: roster.instances().map((instance) => instance.self ? { ...instance, status } : instance),
        processors,
        retirable_id: processors.length > 1 ? processors.at(-1)!.id : null,
      };
    },
  );
}

export function mountMessages({ api }: Role, bus: Bus, inbox: Inbox): void {
  api.route({
    method: "GET",
    path: "/api/messages",
    summary: "Unread messages, and with `since` the ActiveOnly ones after that cursor",
    reply: INBOX,
    query: z.object({ since: z.string().max(100).optional() }),
  }, ({ query }) => inbox.list(query.since || undefined));

  api.route(
    {
      method: "POST",
      path: "/api/messages",
      summary: "Send a message",
      body: MESSAGE_REQUEST,
      reply: MESSAGE_RECEIPT,
      status: 202,
    },
    async ({ body: { type, destination, text, expires_in_seconds } }) => {
      const expires_at = type === "Expiring"
        ? expiry(expires_in_seconds, DEFAULT_MESSAGE_LIFE_MS)
        : undefined;
      const packet = packed(bus, "Messages", { domain: null, type, target: destination }, {
        text,
        expires_at,
      });
      await bus.send(packet, false);
      return { id: packet.id! };
    },
  );

  api.route({
    method: "POST",
    path: "/api/messages/read",
    summary: "Mark messages as read; all of them without `ids`",
    body: z.strictObject({ ids: z.array(z.string()).optional() }).meta({ id: "MarkReadRequest" }).optional(),
    status: 204,
  }, ({ body }) => inbox.markRead(body?.ids));
}

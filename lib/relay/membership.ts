import { z } from "zod";
import { bareHost, listenerUrl } from "../http/address.ts";
import { DEFAULT_PORTS } from "../protocol/ports.ts";
import type { Role } from "../runtime/role.ts";
import { ANY_REPLY, type Client } from "./client.ts";
import { randomId } from "./indices.ts";
import { Link } from "./link.ts";
import { InstanceId, type Join } from "./wire.ts";

/** A relay polls a newcomer before it answers. */
const JOIN_TIMEOUT_MS = 10_000;
const RETRY_MS = 1_000;

/** Another program may answer with anything, or nothing. */
const Joined = z.object({ instance_id: InstanceId });

/** What a relay or store says about itself when it joins. */
export function introductionOf(role: Role, instanceId: string): Join {
  const defaultPort = DEFAULT_PORTS[role.name];
  const { HTTP_HOST, HTTP_PORT = defaultPort, RELAY_ADDRESS } = role.settings;
  const port = HTTP_PORT || Number(new URL(role.consoleUrl!).port) || defaultPort;
  const host = bareHost(HTTP_HOST);
  const everywhere = host === "0.0.0.0" || host === "::";
  const address = RELAY_ADDRESS ?? (everywhere ? undefined : listenerUrl(host, port));
  return { instance_id: instanceId, address, port, run: randomId() };
}

/** Joins the relays of RELAY_URLS over and over, so that one that has lost its pool learns of it again. */
export class Membership {
  #links: Link[];
  #roundAtMs = -Infinity;

  constructor(
    private readonly role: Role,
    private readonly client: Client,
    private readonly path: "/stores" | "/relays",
    private readonly introduction: Join,
    private readonly onJoined: (relay: Link) => Promise<void> | void,
  ) {
    this.#links = [...new Set(role.settings.RELAY_URLS)].map((url) => new Link(`The relay at ${url}`, url));
  }

  get links(): readonly Link[] {
    return this.#links;
  }

  start(): void {
    const intervalMs = this.role.settings.RELAY_POLL_SECONDS * 1000;
    this.role.onStop(async () => void await Promise.all(this.#links.map((link) => link.settled)));
    this.role.every(Math.min(intervalMs, RETRY_MS), "joining the relays", () => {
      const due = performance.now() - this.#roundAtMs >= intervalMs;
      if (due) this.#roundAtMs = performance.now();
      for (const link of this.#links) if (due || !link.reachable) link.check(() => this.#join(link));
    });
  }

  async #join(link: Link): Promise<void> {
    const reply = await this.client.call({ address: link.address }, this.path, {
      body: this.introduction,
      reply: ANY_REPLY,
      timeoutMs: JOIN_TIMEOUT_MS,
    });
    const id = link.instanceId = Joined.safeParse(reply).data?.instance_id;
    if (this.path === "/relays" && id === this.introduction.instance_id) {
      this.#links = this.#links.filter((other) => other !== link);
    } else await this.onJoined(link);
  }
}

/**
 * GET /api/events. One `Watch` polls the fleet for all listeners, and only while there are any. The watch keeps what
 * it knows for `RESUME_WITHIN_MS` after the last listener has left, so a listener that returns misses nothing.
 */
import { z } from "zod";
import { messageOf } from "../../base/errors.ts";
import { log } from "../../runtime/log.ts";
import type { Role } from "../../runtime/role.ts";
import { sleep } from "../../runtime/wait.ts";
import { censoredJson } from "../censor.ts";
import type { FleetFlights } from "../fleet_flights.ts";
import type { Peers } from "../peers.ts";
import { Channel } from "./channel.ts";
import { FlightChanges } from "./flight_changes.ts";
import { NewAlerts } from "./new_alerts.ts";

const LOOK_EVERY_MS = 1_000;
const KEEP_ALIVE_MS = 15_000;
const RESUME_WITHIN_MS = 2 * 60_000;

export const EVENT_STREAM = "text/event-stream";
/** `x-accel-buffering` stops nginx from holding events back. */
const HEADERS = { "content-type": EVENT_STREAM, "cache-control": "no-store", "x-accel-buffering": "no" };

class Watch {
  readonly owners = new Channel();
  /**
   * Viewers have a channel of their own, so that they cannot fill the owner's, and no gap in their IDs shows an
   * alert.
   */
  readonly viewers = new Channel();
  #known: { flights: FlightChanges; alerts: NewAlerts } | null = null;
  #firstLook: Promise<void> | null = null;
  #forgetting: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly role: Role,
    private readonly peers: Peers,
    private readonly fleet: FleetFlights,
  ) {}

  /** Call after adding a listener. Whatever happens once this resolves is sent. */
  start(): Promise<void> {
    if (this.#firstLook) return this.#firstLook;
    clearTimeout(this.#forgetting);
    this.#firstLook = this.#look();
    void this.#firstLook.then(() => this.#follow());
    return this.#firstLook;
  }

  async #follow(): Promise<void> {
    const { owners, viewers, role: { signal } } = this;
    let keptAliveAtMs = performance.now();
    while (true) {
      await sleep(LOOK_EVERY_MS, signal);
      if (signal.aborted) return;
      if (owners.listenerCount + viewers.listenerCount === 0) break;
      if (performance.now() - keptAliveAtMs >= KEEP_ALIVE_MS) {
        keptAliveAtMs = performance.now();
        for (const channel of [owners, viewers]) channel.keepAlive();
      }
      await this.#look();
    }
    this.#firstLook = null;
    this.#forgetting = setTimeout(() => {
      this.#known = null;
      for (const channel of [owners, viewers]) channel.reset();
    }, RESUME_WITHIN_MS);
    Deno.unrefTimer(Number(this.#forgetting));
  }

  async #look(): Promise<void> {
    const { flights, alerts } = this.#known ??= {
      flights: new FlightChanges(Date.now()),
      alerts: new NewAlerts(this.role, this.peers, Date.now()),
    };
    try {
      for (const { name, flight } of flights.after(await this.fleet.look())) {
        this.owners.send(name, JSON.stringify(flight));
        this.viewers.send(name, censoredJson(flight));
      }
      const found = await alerts.look();
      if (found.hasGap) this.owners.send("gap", "{}");
      for (const { alert, title, text } of found.alerts) {
        this.owners.send("alert", JSON.stringify({ alert, title, text }));
      }
    } catch (error) {
      if (!this.role.signal.aborted) {
        log.warnRarely(`looking for events failed: ${messageOf(error)}`, "events");
      }
    }
  }
}

export function mountEvents(role: Role, peers: Peers, fleet: FleetFlights): void {
  const watch = new Watch(role, peers, fleet);
  const { owners, viewers } = watch;
  role.signal.addEventListener("abort", () => [owners, viewers].forEach((channel) => channel.endStreams()));
  // Those who are still allowed to listen reconnect and resume. With no ADMIN_TOKEN, admitting viewers turns the
  // owners into viewers too, so their streams end as well.
  role.onChange(["VIEWER_TOKEN", "PUBLIC_VIEW"], () => {
    viewers.endStreams();
    if (!role.settings.ADMIN_TOKEN) owners.endStreams();
  });
  role.api.route(
    {
      method: "GET",
      path: "/api/events",
      summary: "Server-sent events of the whole fleet: alert, flight_began, flight_ended and gap",
      otherReplies: { [EVENT_STREAM]: z.string() },
    },
    async ({ context }) => {
      // Nothing would ever read or cancel the stream of a HEAD request.
      if (context.req.method === "HEAD") return context.body(null, 200, HEADERS);
      const stream = (context.get("isViewer") ? viewers : owners).listen(context.req.header("last-event-id"));
      await watch.start();
      return context.body(stream, 200, HEADERS);
    },
  );
}

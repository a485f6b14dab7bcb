/** The fleet's sky under the names and in the format that readsb's add-ons expect. */
import { compress } from "hono/compress";
import { readsbAircraftOf } from "../protocol/readsb.ts";
import { READSB_RECEIVER, READSB_SKY, type ReadsbSky } from "../protocol/schemas/readsb.ts";
import type { Role } from "../runtime/role.ts";
import { stationOf } from "../runtime/settings/load.ts";
import { VERSION } from "../runtime/version.ts";
import type { FleetFlights, FleetLook } from "./fleet_flights.ts";

const SKY = "/data/aircraft.json";
const REFRESH_MS = 1_000;
/** A flight's count is remembered this long, so that it is not added twice when its processor misses some looks. */
const COUNT_KEPT_MS = 10 * 60_000;

/** Add-ons take the rate of messages from a total, so the total must never fall as flights end. */
class MessageTotal {
  #total = 0;
  readonly #counted = new Map<string, { messages: number; atMs: number }>();

  after({ flights, atMs }: FleetLook): number {
    for (const { flight: { _id, total_messages: messages } } of flights.values()) {
      this.#total += Math.max(0, messages - (this.#counted.get(_id)?.messages ?? 0));
      this.#counted.set(_id, { messages, atMs });
    }
    for (const [id, counted] of this.#counted) {
      if (atMs - counted.atMs > COUNT_KEPT_MS) this.#counted.delete(id);
    }
    return this.#total;
  }
}

export function mountReadsbFiles(role: Role, fleet: FleetFlights): void {
  const { api } = role;
  const total = new MessageTotal();
  const skies = new WeakMap<FleetLook, ReadsbSky>();
  const skyOf = (look: FleetLook): ReadsbSky => {
    const station = stationOf(role.settings);
    const aircraft = [...look.flights.values()].flatMap(({ flight }) =>
      readsbAircraftOf(flight, look.atMs, station) ?? []
    );
    return { now: look.atMs / 1_000, messages: total.after(look), aircraft };
  };

  api.app.use(SKY, compress({ threshold: 16_384 }));
  api.route(
    {
      method: "GET",
      path: SKY,
      summary: "The whole fleet's aircraft, in readsb's format",
      reply: READSB_SKY,
    },
    async () => skies.getOrInsertComputed(await fleet.look(), skyOf),
  );
  api.route(
    {
      method: "GET",
      path: "/data/receiver.json",
      summary: "The station, in readsb's format",
      reply: READSB_RECEIVER,
    },
    ({ context }) => {
      const station = context.get("isViewer") ? null : stationOf(role.settings);
      return {
        version: `SkyFollower ${VERSION}`,
        refresh: REFRESH_MS,
        history: 0,
        ...station && { lat: station.latitude, lon: station.longitude },
      };
    },
  );
}

/** The whole fleet's flights in progress, with all their values. The processors are asked only on demand. */
import { z } from "zod";
import type { LiveFlight } from "../protocol/flight.ts";
import type { Role } from "../runtime/role.ts";
import { sharedAnswer } from "../runtime/shared_answer.ts";
import { gatherFromFleet } from "./gather.ts";
import type { Peers } from "./peers.ts";

/** Every release of the processor has this route. */
const OWN_FLIGHTS = "/api/aircraft/live";
/** Add-ons ask once a second. A look expires a little sooner, so that each of their requests gets a new one. */
const LOOK_LIFETIME_MS = 700;

const flightsReply = z.object({
  aircraft: z.array(z.custom<LiveFlight>((one) => {
    const { icao_hex, last_message, aircraft } = (one ?? {}) as Partial<LiveFlight>;
    return typeof icao_hex === "string" && typeof last_message === "string" && Boolean(aircraft);
  })),
});

export interface HeldFlight {
  flight: LiveFlight;
  /** The instance that tracks the flight. */
  holder: string;
}

/** What the processors held at one moment. */
export interface FleetLook {
  atMs: number;
  /** By `icao_hex`. */
  flights: ReadonlyMap<string, HeldFlight>;
  /** The instances whose flights are all here. */
  answered: ReadonlySet<string>;
}

export class FleetFlights {
  /** Callers share a look while it is under way, and for `LOOK_LIFETIME_MS` afterwards. */
  readonly look: () => Promise<FleetLook> = sharedAnswer(LOOK_LIFETIME_MS, () => this.#ask());

  constructor(private readonly role: Role, private readonly peers: Peers) {}

  async #ask(): Promise<FleetLook> {
    const { replies } = await gatherFromFleet(this.role, this.peers, {
      roles: ["processor"],
      path: OWN_FLIGHTS,
      schema: flightsReply,
    });
    const flights = new Map<string, HeldFlight>();
    for (const { instance: holder, reply } of replies) {
      for (const flight of reply.aircraft) {
        // After a resize two processors hold one aircraft for a while, and the one that heard it last is right.
        const other = flights.get(flight.icao_hex)?.flight;
        if (other && Date.parse(other.last_message) >= Date.parse(flight.last_message)) continue;
        flights.set(flight.icao_hex, { flight, holder });
      }
    }
    return { atMs: Date.now(), flights, answered: new Set(replies.map(({ instance }) => instance)) };
  }
}

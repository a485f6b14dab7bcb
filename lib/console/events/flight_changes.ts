/**
 * Tells from one look at the fleet to the next which flights have begun and ended. Pure.
 * Invariant: a flight ends when its processor answers without it, or has not answered for `MISSING_FOR_MS`.
 */
import type { LiveFlight } from "../../protocol/flight.ts";
import type { FleetLook, HeldFlight } from "../fleet_flights.ts";

/** Long enough for a processor to be upgraded, or its machine to start again. */
const MISSING_FOR_MS = 5 * 60_000;

export interface FlightChange {
  name: "flight_began" | "flight_ended";
  flight: LiveFlight;
}

interface Followed extends HeldFlight {
  /** The ID under which the flight began. A processor that takes the flight over gives it another ID. */
  id: string;
  seenAtMs: number;
}

/** Whether what is held for an aircraft now is the flight that was held before, and not its next flight. */
function continues(before: HeldFlight, { flight, holder }: HeldFlight): boolean {
  return flight._id === before.flight._id || holder !== before.holder ||
    Date.parse(flight.first_message) <= Date.parse(before.flight.last_message);
}

export class FlightChanges {
  readonly #followed = new Map<string, Followed>();
  /** The instances that have answered an earlier look. Any flight that they add is new, whatever their clocks say. */
  readonly #answeredBefore = new Set<string>();

  /** A flight that was already in progress at `sinceMs` gets a `flight_ended`, but no `flight_began`. */
  constructor(private readonly sinceMs: number) {}

  after({ flights, answered, atMs }: FleetLook): FlightChange[] {
    const changes: FlightChange[] = [];
    for (const [hex, before] of this.#followed) {
      const now = flights.get(hex);
      const goesOn = now
        ? continues(before, now)
        : !answered.has(before.holder) && atMs - before.seenAtMs < MISSING_FOR_MS;
      if (goesOn) continue;
      this.#followed.delete(hex);
      changes.push({ name: "flight_ended", flight: { ...before.flight, _id: before.id } });
    }
    for (const [hex, { flight, holder }] of flights) {
      const before = this.#followed.get(hex);
      this.#followed.set(hex, { flight, holder, id: before?.id ?? flight._id, seenAtMs: atMs });
      const isNew = this.#answeredBefore.has(holder) || Date.parse(flight.first_message) >= this.sinceMs;
      if (!before && isNew) changes.push({ name: "flight_began", flight });
    }
    for (const instance of answered) this.#answeredBefore.add(instance);
    return changes;
  }
}

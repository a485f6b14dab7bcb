import { type Airport, withPhonic } from "../protocol/airport.ts";
import type { RuleAlert, Sighting } from "../protocol/alert.ts";
import { US_PER_SECOND } from "../protocol/time.ts";
import { askedOf } from "../reference/asked.ts";
import { isLookedUp, liveRouteOf } from "../reference/enrichment.ts";
import { sleep } from "../runtime/wait.ts";
import type { ObservedFlight } from "../tracking/observer.ts";
import { alertIdOf, decodeAlert, encodeAlert } from "./body.ts";

const LOOKUP_PATIENCE_MS = 1_000;
const LOOKUP_POLL_MS = 20;
const MAX_UNFINISHED = 1_000;
const LONGEST_LAG_SECONDS = 120;

type End = "origin" | "destination";
type LookedUp = Pick<RuleAlert, "ident" | "aircraft" | "operator" | End | `${End}_airport`>;

function lookedUpFieldsOf(flight: ObservedFlight): LookedUp {
  const { origin, destination } = liveRouteOf(flight) ?? {};
  const airportOf = (code?: string): Airport | undefined => {
    const stop = askedOf(flight)?.stops?.find(({ icao_code }) => icao_code === code);
    return stop && withPhonic(stop);
  };
  return {
    // The operator and the route are this callsign's, which may have come after the match.
    ident: flight.ident,
    aircraft: flight.aircraft,
    operator: flight.operator ?? undefined,
    origin,
    destination,
    origin_airport: airportOf(origin),
    destination_airport: airportOf(destination),
  };
}

/**
 * Shortens the countdown by the time that the frame took to arrive. A lag that is negative or very long means that
 * the frame was stamped by a clock that differs from this one, and is ignored.
 */
function withLagDeducted(sighting: Sighting, { lastUs }: ObservedFlight): Sighting {
  const { closest } = sighting;
  const lagSeconds = Math.round(Date.now() / 1000 - lastUs / US_PER_SECOND);
  if (!closest || lagSeconds < 0 || lagSeconds > LONGEST_LAG_SECONDS) return sighting;
  return { ...sighting, closest: { ...closest, in_seconds: closest.in_seconds - lagSeconds } };
}

/**
 * Writes the alerts of matches. A rule often matches on the very frame that starts a look-up. Its alert is
 * committed at once all the same, and gets the registration and the operator on its way out.
 */
export class Composer {
  readonly #unfinished = new Map<string, { flight: ObservedFlight; untilMs: number }>();

  constructor(private readonly signal: AbortSignal) {}

  /** `consoleUrl` is where the alert's link leads. */
  compose(
    flight: ObservedFlight,
    rule: RuleAlert["rule"],
    sighting?: Sighting,
    consoleUrl?: string | null,
  ): Uint8Array {
    const { name, description, identifier, destinations } = rule;
    const { _id, segments: _segments, end_reason: _endReason, ...live } = flight.live();
    const id = alertIdOf(flight.key, identifier);
    if (!isLookedUp(flight)) {
      if (this.#unfinished.size >= MAX_UNFINISHED) this.#unfinished.clear();
      this.#unfinished.set(id, { flight, untilMs: performance.now() + LOOKUP_PATIENCE_MS });
    }
    return encodeAlert({
      alert_id: id,
      kind: "rule",
      alerted_at: new Date().toISOString(),
      rule: { name, description, identifier, destinations },
      ...live,
      ...sighting && withLagDeducted(sighting, flight),
      ...consoleUrl && { url: `${consoleUrl}/#/map/${flight.icaoHex}?flight=${_id}` },
      ...lookedUpFieldsOf(flight),
    } as RuleAlert);
  }

  /** Waits briefly for a look-up that was under way at the match. */
  async complete(body: Uint8Array): Promise<Uint8Array> {
    const alert = decodeAlert(body) as RuleAlert;
    const { flight, untilMs = 0 } = this.#unfinished.get(alert.alert_id) ?? {};
    if (!flight) return body;
    this.#unfinished.delete(alert.alert_id);
    while (!isLookedUp(flight) && performance.now() < untilMs && !this.signal.aborted) {
      await sleep(LOOKUP_POLL_MS, this.signal);
    }
    return encodeAlert({ ...alert, ...lookedUpFieldsOf(flight) });
  }
}

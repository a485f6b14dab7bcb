import { isDeepStrictEqual } from "node:util";
import { setBounded } from "../protocol/bounded_map.ts";
import type { Aircraft, Operator } from "../protocol/flight.ts";
import { type PackedFlight, unpackPositions } from "../protocol/tracks.ts";
import { log } from "../runtime/log.ts";
import { Changed, type FlightHost, type ObservedFlight } from "../tracking/observer.ts";
import { countryOf } from "./address_blocks.ts";
import { LOOKED_UP_FIELDS } from "./airframe.ts";
import { type Asked, askedOf, type Denials } from "./asked.ts";
import type { Airport } from "./entries.ts";
import { type AircraftFacts, designatorIn, type Lookups, type Reference } from "./lookup.ts";
import { lastMinuteOf, legFlown, type TrackPoint } from "./route_fit.ts";

const FLIGHTS_PER_LOOKUP = 200;
const MAX_REMEMBERED_ROUTES = 5_000;

interface Subject {
  readonly ident: string | null;
  readonly aircraft: Aircraft;
  operator: Operator | null;
}

interface Answer {
  facts?: AircraftFacts;
  /** Undefined when no operators are loaded. */
  operator?: Operator | null;
  stops?: Airport[];
  /** False when nothing at all is loaded. */
  informed: boolean;
  hasWatchlists: boolean;
}

export interface RouteEnds {
  origin: string;
  destination: string;
}

/** Looks flights up in batches, away from the path of the frames. */
export class Enrichment {
  readonly #waiting = new Set<ObservedFlight>();
  /** For a flight that ends while the data is out of reach. */
  readonly #recentRoutes = new Map<string, Airport[]>();
  #lookups: Lookups | null = null;

  constructor(
    private readonly reference: Reference,
    private readonly host: FlightHost,
    private readonly onWaiting: () => void = () => {},
  ) {}

  get waiting(): number {
    return this.#waiting.size;
  }

  readonly observe = (flight: ObservedFlight, changed: number): void => {
    if ((changed & Changed.IDENTITY) === 0) return;
    const before = askedOf(flight);
    if (before?.ident === flight.ident) return;
    flight.enrichmentCache = {
      ident: flight.ident,
      answered: false,
      denials: before?.denials,
    } satisfies Asked;
    // Rules see the new callsign at once, and must not see the old one's airline beside it.
    flight.operator = operatorStillOf(flight);
    addCountry(flight.aircraft);
    this.#waiting.add(flight);
    this.onWaiting();
  };

  /** After a load, every flight in progress is looked up again. */
  async noticeLoads(): Promise<void> {
    for (const flight of this.#waiting) if (!flight.open) this.#waiting.delete(flight);
    const lookups = await this.reference.current();
    if (lookups === this.#lookups) return;
    if (lookups.datasets.length === 0 && this.#lookups?.datasets.length) {
      log.warn("the reference data is gone, so new flights are not enriched: run `skyfollower load` again");
    }
    this.#lookups = lookups;
    for (const flight of this.host.openFlights()) this.#waiting.add(flight);
  }

  /** Looks up one batch. When that fails, its flights go on waiting. */
  async lookUpWaiting(): Promise<void> {
    const flights = this.#waiting.values().take(FLIGHTS_PER_LOOKUP).toArray();
    if (flights.length === 0) return;
    const asked = flights.map(({ ident, aircraft, operator }) => ({ ident, aircraft, operator }));
    const answers = await this.reference.ask((lookups) => answersFor(asked, lookups));
    flights.forEach((flight, at) => {
      // A callsign that has changed since needs another look-up.
      if (flight.ident !== asked[at].ident) return;
      this.#waiting.delete(flight);
      const { stops } = answers[at];
      if (stops) this.#rememberRoute(flight.ident!, stops);
      if (!flight.open) return;
      const known = (): string =>
        JSON.stringify([flight.aircraft, flight.operator, askedOf(flight)?.denials]);
      const before = known();
      const denials = apply(answers[at], flight, askedOf(flight)?.denials);
      flight.enrichmentCache = { ident: flight.ident, answered: true, stops, denials } satisfies Asked;
      if (known() !== before) this.host.touch(flight);
    });
  }

  /** Rejects when the data is out of reach, after completing the record with what is at hand. */
  async finish({ summary: record, positions }: PackedFlight): Promise<void> {
    let stops = this.#recentRoutes.get(record.ident ?? "");
    try {
      const [answer] = await this.reference.ask((lookups) => answersFor([record], lookups));
      apply(answer, record);
      if (answer.informed) stops = answer.stops;
    } finally {
      if (stops) Object.assign(record, endsOf(stops, unpackPositions(positions)));
      addCountry(record.aircraft);
    }
  }

  #rememberRoute(ident: string, stops: Airport[]): void {
    this.#recentRoutes.delete(ident);
    setBounded(this.#recentRoutes, ident, stops, MAX_REMEMBERED_ROUTES);
  }
}

/** The flight with what a look-up adds now: for one that was stitched, or archived while the data was out of reach. */
export async function enrichedLate(flight: PackedFlight, reference: Reference): Promise<PackedFlight> {
  const summary = { ...flight.summary, aircraft: { ...flight.summary.aircraft } };
  const [answer] = await reference.ask((lookups) => answersFor([summary], lookups));
  apply(answer, summary);
  // A route that fits one segment need not fit the whole track.
  if (answer.stops && (summary.origin === null || summary.segments.length > 1)) {
    Object.assign(
      summary,
      { origin: null, destination: null },
      endsOf(answer.stops, unpackPositions(flight.positions)),
    );
  }
  return isDeepStrictEqual(summary, flight.summary) ? flight : { ...flight, summary };
}

export async function answersFor(subjects: readonly Subject[], lookups: Lookups): Promise<Answer[]> {
  const aircraft = await lookups.aircraft(subjects.map((subject) => subject.aircraft.icao_hex));
  const facts = subjects.map((subject) => aircraft.get(subject.aircraft.icao_hex));
  const designators = subjects.map((subject, at) =>
    designatorIn(subject.ident, facts[at] ?? subject.aircraft) ?? ""
  );
  const operators = await lookups.operators(designators);
  const routes = await lookups.routes(subjects.map(({ ident }) => ident ?? ""));
  return subjects.map(({ ident }, at) => {
    const { iata_code, ...operator } = operators.get(designators[at]) ?? { airline_designator: "" };
    // An airline that has only an IATA code shares its letters with registrations, such as HL7634.
    const isKnown = operator.airline_designator !== "" && operator.airline_designator !== iata_code;
    return {
      facts: facts[at],
      operator: isKnown ? operator : lookups.has("operators") ? null : undefined,
      stops: routes.get(ident ?? ""),
      informed: lookups.datasets.length > 0,
      hasWatchlists: lookups.has("watchlist"),
    };
  });
}

/** What a flight has learned survives the loss of the data. Returns what the answer denies. */
function apply(answer: Answer, subject: Subject, before: Denials = {}): Denials {
  const { facts, operator, informed, hasWatchlists } = answer;
  const { aircraft } = subject;
  subject.operator = operator === undefined ? operatorStillOf(subject) : operator;
  if (!informed) return before;
  const { military, watchlists, ...described } = facts ?? {};
  if (facts) {
    for (const field of LOOKED_UP_FIELDS) if (!(field in described)) delete aircraft[field];
  }
  delete aircraft.watchlists;
  Object.assign(aircraft, described, military && { military }, watchlists?.length && { watchlists });
  return {
    military: military === false || (!facts && before.military === false) ? false : undefined,
    // With no list loaded, "on no list" would be true of a user's own aircraft too.
    watchlists: hasWatchlists ? [] : undefined,
  };
}

function operatorStillOf({ ident, operator }: Subject): Operator | null {
  return operator && designatorIn(ident, {}) === operator.airline_designator ? operator : null;
}

function addCountry(aircraft: Aircraft): void {
  const country = countryOf(aircraft.icao_hex);
  if (country) aircraft.country = country;
}

export function endsOf(
  stops: readonly Airport[] | undefined,
  track: readonly TrackPoint[],
): RouteEnds | null {
  const leg = stops && legFlown(stops, track);
  return leg ? { origin: leg.origin.icao_code, destination: leg.destination.icao_code } : null;
}

/** Whether the look-up for the flight's current callsign has answered. */
export function isLookedUp(flight: ObservedFlight): boolean {
  const asked = askedOf(flight);
  return asked !== null && asked.answered && asked.ident === flight.ident;
}

export function latestPointOf({ latitude, longitude, altitudeFt, onGround }: ObservedFlight): TrackPoint {
  return { latitude, longitude, altitude: Number.isNaN(altitudeFt) ? null : altitudeFt, on_ground: onGround };
}

/** The airports of a flight in progress, if its route is known and its latest position and course fit. */
export function liveRouteOf(flight: ObservedFlight): RouteEnds | null {
  if (Number.isNaN(flight.latitude)) return null;
  const now = latestPointOf(flight);
  const stops = askedOf(flight)?.stops;
  return endsOf(stops, lastMinuteOf(now, flight.speedKt, flight.trackDeg, flight.verticalFpm));
}

/** Copies of archived flights as a look-up would leave them today, each with what that look-up denies. */
export async function asKnownToday<Flight extends Subject>(
  flights: readonly Flight[],
  reference: Reference,
): Promise<{ flight: Flight; denials: Denials }[]> {
  const answers = await reference.ask((lookups) => answersFor(flights, lookups));
  return flights.map((archived, at) => {
    const flight = { ...archived, aircraft: { ...archived.aircraft } };
    // A record omits `military: false`. If a source knew the aircraft then, a missing field stands for false.
    const earlier: Denials = flight.aircraft.data_sources?.length ? { military: false } : {};
    return { flight, denials: apply(answers[at], flight, earlier) };
  });
}

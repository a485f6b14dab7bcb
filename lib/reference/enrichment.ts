import type { Aircraft, FlightRecord, Operator } from "../protocol/flight.ts";
import { log } from "../runtime/log.ts";
import { Changed, type FlightHost, type ObservedFlight } from "../tracking/observer.ts";
import { countryOf } from "./address_blocks.ts";
import type { Airport } from "./entries.ts";
import { type AircraftFacts, designatorIn, type Lookups, type Reference } from "./lookup.ts";
import { lastMinuteOf, legFlown, type TrackPoint } from "./route_fit.ts";

const FLIGHTS_PER_LOOKUP = 200;
const MAX_REMEMBERED_ROUTES = 5_000;
/** They are replaced together, so that nothing stays of what a newer load has corrected. */
const LOOKED_UP_FIELDS = [
  "registration",
  "type_designator",
  "manufacturer",
  "manufacturer_model",
  "military",
  "powerplant",
  "data_sources",
];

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
}

/** In a flight's `enrichmentCache`. */
interface Asked {
  ident: string | null;
  answered: boolean;
  stops?: Airport[];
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
    if ((flight.enrichmentCache as Asked | null)?.ident === flight.ident) return;
    flight.enrichmentCache = { ident: flight.ident, answered: false } satisfies Asked;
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
      flight.enrichmentCache = { ident: flight.ident, answered: true, stops } satisfies Asked;
      if (apply(answers[at], flight)) this.host.touch(flight);
    });
  }

  /** Rejects when the data is out of reach, after completing the record with what is at hand. */
  async finish(record: FlightRecord): Promise<void> {
    let stops = this.#recentRoutes.get(record.ident ?? "");
    try {
      const [answer] = await this.reference.ask((lookups) => answersFor([record], lookups));
      apply(answer, record);
      if (answer.informed) stops = answer.stops;
    } finally {
      Object.assign(record, endsOf(stops, record.positions));
      addCountry(record.aircraft);
      if (record.aircraft.military === false) delete record.aircraft.military;
      if (record.aircraft.watchlists?.length === 0) delete record.aircraft.watchlists;
    }
  }

  #rememberRoute(ident: string, stops: Airport[]): void {
    this.#recentRoutes.delete(ident);
    this.#recentRoutes.set(ident, stops);
    if (this.#recentRoutes.size > MAX_REMEMBERED_ROUTES) {
      this.#recentRoutes.delete(this.#recentRoutes.keys().next().value!);
    }
  }
}

async function answersFor(subjects: readonly Subject[], lookups: Lookups): Promise<Answer[]> {
  const aircraft = await lookups.aircraft(subjects.map((subject) => subject.aircraft.icao_hex));
  const facts = subjects.map((subject) => aircraft.get(subject.aircraft.icao_hex));
  const designators = subjects.map((subject, at) =>
    designatorIn(subject.ident, facts[at] ?? subject.aircraft) ?? ""
  );
  const operators = await lookups.operators(designators);
  const routes = await lookups.routes(subjects.map(({ ident }) => ident ?? ""));
  const hasOperators = lookups.datasets.some(({ kind }) => kind === "operators");
  return subjects.map(({ ident }, at) => {
    const { iata_code, ...operator } = operators.get(designators[at]) ?? { airline_designator: "" };
    // An airline that has only an IATA code shares its letters with registrations, such as HL7634.
    const isKnown = operator.airline_designator !== "" && operator.airline_designator !== iata_code;
    return {
      facts: facts[at],
      operator: isKnown ? operator : hasOperators ? null : undefined,
      stops: routes.get(ident ?? ""),
      informed: lookups.datasets.length > 0,
    };
  });
}

/** True when anything changed. What a flight has learned survives the loss of the data. */
function apply({ facts, operator, informed }: Answer, subject: Subject): boolean {
  const { aircraft } = subject;
  const before = { ...aircraft, operator: subject.operator };
  if (facts) { for (const field of LOOKED_UP_FIELDS) if (!(field in facts)) delete aircraft[field]; }
  // An empty list tells rules that the look-up has answered.
  if (informed || !aircraft.watchlists) aircraft.watchlists = [];
  Object.assign(aircraft, facts);
  const kept = subject.operator && subject.ident?.startsWith(subject.operator.airline_designator)
    ? subject.operator
    : null;
  subject.operator = operator === undefined ? kept : operator;
  return JSON.stringify(before) !== JSON.stringify({ ...aircraft, operator: subject.operator });
}

function addCountry(aircraft: Aircraft): void {
  const country = countryOf(aircraft.icao_hex);
  if (country) aircraft.country = country;
}

function endsOf(stops: readonly Airport[] | undefined, track: readonly TrackPoint[]): RouteEnds | null {
  const leg = stops && legFlown(stops, track);
  return leg ? { origin: leg.origin.icao_code, destination: leg.destination.icao_code } : null;
}

/** Whether the look-up for the flight's current callsign has answered. */
export function isLookedUp(flight: ObservedFlight): boolean {
  const asked = flight.enrichmentCache as Asked | null;
  return asked !== null && asked.answered && asked.ident === flight.ident;
}

/** The airports of a flight in progress, if its route is known and its latest position and course fit. */
export function liveRouteOf(flight: ObservedFlight): RouteEnds | null {
  const { latitude, longitude, altitudeFt, onGround } = flight;
  if (Number.isNaN(latitude)) return null;
  const now = {
    latitude,
    longitude,
    altitude: Number.isNaN(altitudeFt) ? null : altitudeFt,
    on_ground: onGround,
  };
  const stops = (flight.enrichmentCache as Asked | null)?.stops;
  return endsOf(stops, lastMinuteOf(now, flight.speedKt, flight.trackDeg, flight.verticalFpm));
}

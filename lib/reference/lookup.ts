import type { Aircraft, Operator } from "../protocol/flight.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { setBounded } from "../protocol/bounded_map.ts";
import type { SharedState } from "../state/shared_state.ts";
import { DATA_PREFIX, type Dataset, type DatasetKind, MANIFEST_KEY, parseManifest } from "./datasets.ts";
import {
  type Airport,
  airportCodeField,
  routeField,
  type StoredAircraft,
  type StoredOperator,
  type StoredRoute,
  type StoredRunway,
  type StoredType,
} from "./entries.ts";
import { bucketField, plainRegistration } from "./registrations.ts";
import { Runway, runwayFieldsAround } from "./runways.ts";

/** Where sources differ, the one further left wins, and one that the user named wins over all of them. */
const PRECEDENCE = ["tar1090-db", "mictronics", "vrs", "ourairports"];
const MAX_REMEMBERED_SQUARES = 100;
const ENGINES: Record<string, string> = { J: "jet", T: "turboprop", P: "piston", E: "electric", R: "rocket" };

export type AircraftFacts = Partial<Aircraft>;
export type OperatorRecord = Operator & { iata_code?: string };

/** The loaded reference data. */
export class Reference {
  #manifest: string | null = null;
  #current: Lookups;

  constructor(private readonly state: SharedState) {
    this.#current = new Lookups(state, []);
  }

  /** A new object after each load. */
  async current(): Promise<Lookups> {
    const manifest = await this.state.get(MANIFEST_KEY);
    if (manifest !== this.#manifest) this.#current = new Lookups(this.state, parseManifest(manifest));
    this.#manifest = manifest;
    return this.#current;
  }

  /** Asks again when a load came in between, since that removes the generation being read. */
  async ask<T>(question: (lookups: Lookups) => Promise<T>): Promise<T> {
    for (;;) {
      const lookups = this.#current;
      const answer = await question(lookups);
      if (await this.current() === lookups) return answer;
    }
  }
}

interface Hit<Value> {
  source: string;
  value: Value;
}

function withoutBlanks<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== "" && value !== undefined),
  ) as Fields;
}

function firstKnown<Value extends unknown[], At extends number>(
  hits: Hit<Value>[],
  at: At,
): Value[At] | undefined {
  return hits.find(({ value }) => value[at] !== "")?.value[at];
}

/** Questions to one list of data sets, each for many keys at once. Several sources of a kind are merged. */
export class Lookups {
  readonly datasets: readonly Dataset[];
  /** The runways of the squares that were asked for lately, by each square's field. */
  readonly #runways = new Map<string, Runway[]>();

  constructor(private readonly state: SharedState, datasets: Dataset[]) {
    this.datasets = datasets.toSorted((a, b) =>
      PRECEDENCE.indexOf(a.name) - PRECEDENCE.indexOf(b.name) || (a.name < b.name ? -1 : 1)
    );
  }

  has(kind: DatasetKind): boolean {
    return this.datasets.some((dataset) => dataset.kind === kind);
  }

  /** Only addresses that a source knows are in the result. */
  async aircraft(icaoHexes: readonly string[]): Promise<Map<string, AircraftFacts>> {
    const hexes = icaoHexes.filter((hex) => !hex.startsWith("~"));
    const known = await this.#hits<StoredAircraft>("aircraft", hexes);
    const listed = await this.#hits<StoredAircraft>("watchlist", hexes);
    const designators = [...known.values(), ...listed.values()].flat().map(({ value }) => value[1]);
    const types = await this.#hits<StoredType>("types", designators);
    const found = new Set([...known.keys(), ...listed.keys()]);
    return new Map(
      [...found].map((hex) => [hex, mergeAircraft(known.get(hex) ?? [], listed.get(hex) ?? [], types)]),
    );
  }

  async addressOf(registration: string): Promise<string | undefined> {
    const field = bucketField(registration);
    const buckets = [
      await this.#hits<string[]>("aircraft", [field]),
      await this.#hits<string[]>("watchlist", [field]),
    ];
    const hexes = buckets.flatMap((hits) => hits.get(field) ?? []).flatMap(({ value }) => value);
    const aircraft = await this.aircraft(hexes);
    return hexes.find((hex) =>
      plainRegistration(aircraft.get(hex)?.registration ?? "") === plainRegistration(registration)
    );
  }

  async operators(designators: readonly string[]): Promise<Map<string, OperatorRecord>> {
    const found = await this.#hits<StoredOperator>("operators", designators);
    return new Map([...found].map(([designator, hits]) => [
      designator,
      withoutBlanks({
        airline_designator: designator,
        name: firstKnown(hits, 0),
        country: firstKnown(hits, 1),
        callsign: firstKnown(hits, 2),
        iata_code: firstKnown(hits, 3),
      }),
    ]));
  }

  /** By ICAO or IATA code, or by OurAirports' own ident. */
  async airport(code: string): Promise<Airport | undefined> {
    const fields = [
      airportCodeField("icao", code),
      airportCodeField("iata", code),
      code,
      airportCodeField("gps", code),
    ];
    const found = await this.#first<Airport | string>("airports", fields);
    return typeof found === "string" ? await this.#first<Airport>("airports", [found]) : found;
  }

  /** Each callsign's airports, in the order flown. A route with an unknown airport is void. */
  async routes(idents: readonly string[]): Promise<Map<string, Airport[]>> {
    const found = await this.#hits<StoredRoute>("routes", idents.map(routeField));
    const codes = [...new Set([...found.values()].flatMap(([{ value }]) => value))];
    const airports = new Map(
      await Promise.all(codes.map(async (code) => [code, await this.airport(code)] as const)),
    );
    return new Map(idents.flatMap((ident) => {
      const stops = found.get(routeField(ident))?.[0].value.map((code) => airports.get(code));
      return stops?.every((stop) => stop !== undefined) ? [[ident, stops]] : [];
    }));
  }

  /** The runways within reach of the places, each in both directions. Some runways that lie further off are given too. */
  async runwaysNear(places: readonly Coordinates[]): Promise<Runway[]> {
    const fields = [...new Set(places.flatMap(runwayFieldsAround))];
    const squares: Runway[][] = [];
    for (const field of fields) squares.push(this.#runways.get(field) ?? await this.#readSquare(field));
    return squares.flat();
  }

  async #readSquare(field: string): Promise<Runway[]> {
    const stored: StoredRunway[] = [];
    for (const { value } of (await this.#hits<StoredRunway[]>("runways", [field])).get(field) ?? []) {
      // An airport's runways all come from the first source that has the airport.
      const known = new Set(stored.map(([airport]) => airport));
      for (const runway of value) if (!known.has(runway[0])) stored.push(runway);
    }
    const runways = stored.flatMap(Runway.bothWays);
    setBounded(this.#runways, field, runways, MAX_REMEMBERED_SQUARES);
    return runways;
  }

  async #first<Value>(kind: DatasetKind, fields: string[]): Promise<Value | undefined> {
    const found = await this.#hits<Value>(kind, fields);
    return fields.flatMap((field) => found.get(field) ?? [])[0]?.value;
  }

  /** For each field that is found, what the sources say, in order of precedence. */
  async #hits<Value>(kind: DatasetKind, wanted: readonly string[]): Promise<Map<string, Hit<Value>[]>> {
    const fields = [...new Set(wanted)].filter((field) => field !== "");
    const found = new Map<string, Hit<Value>[]>();
    for (const dataset of this.datasets) {
      if (dataset.kind !== kind || fields.length === 0) continue;
      (await this.state.hashGet(DATA_PREFIX + dataset.generation, fields)).forEach((text, at) => {
        if (text !== null) {
          found.getOrInsert(fields[at], []).push({ source: dataset.name, value: JSON.parse(text) });
        }
      });
    }
    return found;
  }
}

function mergeAircraft(
  known: Hit<StoredAircraft>[],
  listed: Hit<StoredAircraft>[],
  types: Map<string, Hit<StoredType>[]>,
): AircraftFacts {
  // A watch list only fills the gaps.
  const hits = [...known, ...listed];
  const designator = firstKnown(hits, 1);
  const type = types.get(designator ?? "") ?? [];
  // A source that has another type is describing the address's previous owner.
  const ofThatType = hits.filter(({ value }) => value[1] === "" || value[1] === designator);
  const model = (firstKnown(ofThatType, 3) ?? firstKnown(type, 0))?.replace(/\s+/g, " ");
  const verdicts = hits.filter(({ value }) => value[2] !== null);
  return withoutBlanks({
    registration: firstKnown(hits, 0),
    type_designator: designator,
    manufacturer: model?.split(" ")[0],
    manufacturer_model: model,
    military: known.length + verdicts.length > 0 ? verdicts.some(({ value }) => value[2] === 1) : undefined,
    powerplant: powerplantOf(firstKnown(type, 1) ?? ""),
    watchlists: listed.map(({ source }) => source).sort(),
    data_sources: known.length > 0 ? known.map(({ source }) => source).reverse() : undefined,
  });
}

/** A class such as L2J is the kind of aircraft, the number of its engines, and their kind. */
function powerplantOf(typeClass: string): Aircraft["powerplant"] {
  const [, kind, count, engine] = /^([A-Z])([\dC])(.)$/.exec(typeClass) ?? [];
  if (count === undefined) return undefined;
  const type = engine === "T" && kind === "H" ? "turboshaft" : ENGINES[engine];
  // C is two engines coupled to one propeller.
  return withoutBlanks({ count: count === "C" ? 2 : Number(count), type });
}

/** The designator in a callsign. Null where the callsign is no airline's. */
export function designatorIn(ident: string | null, aircraft: AircraftFacts): string | null {
  if (ident === null || aircraft.military === true) return null;
  const { registration } = aircraft;
  if (registration !== undefined && plainRegistration(registration) === plainRegistration(ident)) return null;
  return /^[A-Z]{2,3}(?![A-Z])/.exec(ident)?.[0] ?? null;
}

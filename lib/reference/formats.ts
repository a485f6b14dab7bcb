/** The published formats, and what each of their rows is stored as. */
import { AIRPORT_IDENT, coordinatesIn, quoted } from "./cells.ts";
import type { DatasetKind, ReferenceKind } from "./datasets.ts";
import {
  type Airport,
  airportCodeField,
  routeField,
  type StoredAircraft,
  type StoredOperator,
  type StoredRoute,
  type StoredType,
} from "./entries.ts";
import { RUNWAY_LAYOUT, runwayEntries } from "./runway_rows.ts";
import type { Entry } from "./sorted_run.ts";
import type { Cells, Layout } from "./rows.ts";

export interface Format extends Layout {
  kind: DatasetKind;
  /** Names the data set, unless the user does. */
  source: string;
  syntax: "csv" | "json";
  /** The files to read in a folder or an archive. */
  paths: RegExp;
  /** Tells this format from the other JSON format of its kind, by the start of the file. */
  startsLike?: RegExp;
  /** The values of the entries that share a field are stored as one list. */
  isGrouped?: boolean;
  /** Says which rows have no entry although nothing is wrong with them. */
  leavesOut?: string;
  /** What a row is stored as, or why it is skipped. */
  entriesOf(cells: Cells): Entry[] | string;
  /** What was left out of a row that is otherwise used. */
  flawOf?(cells: Cells): string | undefined;
}

const ADDRESS = /^(?:0x)?[0-9a-f]{6}$|^\d{4,5}$/i;
const TYPE_DESIGNATOR = /^[a-z0-9]{1,8}$/i;
/** What lists write where there is nothing to tell. */
const PLACEHOLDER = /^([?-]*|n\/a|none|unknown|various|tactical)$/i;
const AIRCRAFT_HEADINGS = {
  hex: ["icaohex", "icao", "hex", "icao24", "modes", "address"],
  registration: ["registration", "reg"],
  type: ["icaotype", "typedesignator", "typecode", "type"],
  flags: ["flags", "dbflags"],
  model: ["description", "model"],
};

function aircraftEntries(cells: Cells, military: StoredAircraft[2]): Entry[] | string {
  if (!ADDRESS.test(cells.hex)) return `${quoted(cells.hex)} is not an address of six hex digits`;
  // A spreadsheet drops the leading zeros of an address that is all digits.
  const hex = cells.hex.slice(-6).toUpperCase().padStart(6, "0");
  const [registration, typed] = [cells.registration, cells.type].map((cell) =>
    PLACEHOLDER.test(cell) ? "" : cell
  );
  const type = TYPE_DESIGNATOR.test(typed) ? typed.toUpperCase() : "";
  return [[hex, JSON.stringify([registration, type, military, cells.model] satisfies StoredAircraft)]];
}

function flawedType({ type }: Cells): string | undefined {
  if (TYPE_DESIGNATOR.test(type) || PLACEHOLDER.test(type)) return undefined;
  return `${quoted(type)} is not a type designator such as A320, so the aircraft is loaded without one`;
}

function flaggedAircraftEntries(cells: Cells): Entry[] | string {
  const { hex, flags } = cells;
  if (!ADDRESS.test(hex)) return aircraftEntries(cells, null);
  if (!/^[01]*$/.test(flags)) return `the flags ${quoted(flags)} are not digits such as 00 or 10`;
  if (flags === "1") {
    return "the flags 1 have lost their leading zeros, so they do not tell whether the aircraft is military";
  }
  return aircraftEntries(cells, flags === "" ? null : flags[0] === "1" ? 1 : 0);
}

function typeEntries({ designator, model, typeClass }: Cells): Entry[] | string {
  if (!/^[\w-]{1,8}$/.test(designator)) return `${quoted(designator)} is not a type designator`;
  return [[designator.toUpperCase(), JSON.stringify([model, typeClass] satisfies StoredType)]];
}

function operatorEntries({ icao, code, name, country, callsign, iata }: Cells): Entry[] | string {
  const designator = (icao || code || iata).toUpperCase();
  if (!/^[A-Z0-9]{2,3}$/.test(designator)) return `${quoted(designator)} is not an airline designator`;
  if (/^[A-Z]\d[A-Z-]$/.test(country)) return "the row describes an aircraft type";
  return [[
    designator,
    JSON.stringify([name, country, callsign, iata.toUpperCase()] satisfies StoredOperator),
  ]];
}

function airportEntries(cells: Cells): Entry[] | string {
  const [ident, icao, iata, gps] = [cells.ident, cells.icao, cells.iata, cells.gps].map((code) =>
    code.toUpperCase()
  );
  if (!AIRPORT_IDENT.test(ident)) return `${quoted(ident)} is not an airport's ident`;
  if (ident === "TOTAL" && cells.name === "") return "this is a spreadsheet's row of totals";
  const place = coordinatesIn(cells.latitude, cells.longitude);
  if (typeof place === "string") return place;
  const airport: Airport = {
    icao_code: icao || (ident.length !== 4 && gps.length === 4 ? gps : ident),
    iata_code: iata || undefined,
    name: cells.name,
    city: cells.city || undefined,
    region: cells.region || undefined,
    country: cells.country || undefined,
    ...place,
  };
  // The codes of a closed airport have often passed to its successor.
  const codes = cells.type.toLowerCase() === "closed"
    ? []
    : [["icao", icao], ["iata", iata], ["gps", gps]] as const;
  const aliases = codes.filter(([, code]) => code !== "" && code !== ident)
    .map(([scheme, code]): Entry => [airportCodeField(scheme, code), JSON.stringify(ident)]);
  return [[ident, JSON.stringify(airport)], ...aliases];
}

function routeEntries({ callsign, airports }: Cells): Entry[] | string {
  if (!/^[a-z0-9]{2,10}$/i.test(callsign)) return `${quoted(callsign)} is not a callsign`;
  const codes: StoredRoute = airports.toUpperCase().split(/[-\u2013]/).map((code) => code.trim());
  if (codes.length < 2 || !codes.every((code) => /^[A-Z0-9]{3,4}$/.test(code))) {
    return `${quoted(airports)} is not a route such as LFBO-EGLL`;
  }
  return [[routeField(callsign), JSON.stringify(codes)]];
}

const AIRCRAFT = {
  kind: "aircraft",
  headings: AIRCRAFT_HEADINGS,
  required: ["hex", "registration"],
  order: ["hex", "registration", "type", "flags", "model"],
  entriesOf: flaggedAircraftEntries,
  flawOf: flawedType,
} as const;

const OPERATORS = {
  kind: "operators",
  headings: {
    code: ["code", "designator", "airlinedesignator", "icao"],
    icao: ["icao"],
    iata: ["iata"],
    name: ["name"],
    country: ["country"],
    callsign: ["callsign"],
  },
  required: ["code", "name"],
  entriesOf: operatorEntries,
} as const;

interface KindOfData {
  formats: readonly Format[];
  /** For a message about a file that is something else. */
  expected: string;
}

export const KINDS: Record<ReferenceKind, KindOfData> = {
  aircraft: {
    expected:
      "tar1090-db's aircraft.csv (hex;registration;type;flags;...), or Mictronics' aircrafts.json or types.json",
    formats: [
      { ...AIRCRAFT, source: "tar1090-db", syntax: "csv", paths: /\/aircraft\.csv$/i, firstCell: ADDRESS },
      {
        kind: "types",
        source: "mictronics",
        syntax: "json",
        paths: /\/types\.json$/i,
        startsLike: /"[^"]{1,4}"\s*:\s*\[\s*"[^"]*"\s*,\s*"[A-Z][\dC][A-Z-]"/,
        headings: { designator: [], model: [], typeClass: [] },
        required: [],
        order: ["designator", "model", "typeClass"],
        entriesOf: typeEntries,
      },
      { ...AIRCRAFT, source: "mictronics", syntax: "json", paths: /\/aircrafts\.json$/i },
    ],
  },
  operators: {
    expected: "VRS's airlines.csv, with the columns Code and Name, or Mictronics' operators.json",
    formats: [
      { ...OPERATORS, source: "vrs", syntax: "csv", paths: /\/airlines\.csv$/i },
      {
        ...OPERATORS,
        source: "mictronics",
        syntax: "json",
        paths: /\/operators\.json$/i,
        order: ["code", "name", "country", "callsign"],
      },
    ],
  },
  airports: {
    expected: "OurAirports' airports.csv, with the columns ident, name, latitude_deg and longitude_deg",
    formats: [{
      kind: "airports",
      source: "ourairports",
      syntax: "csv",
      paths: /\/airports[^/]*\.csv$/i,
      headings: {
        ident: ["ident"],
        type: ["type"],
        name: ["name"],
        latitude: ["latitudedeg", "latitude"],
        longitude: ["longitudedeg", "longitude"],
        country: ["isocountry"],
        region: ["isoregion"],
        city: ["municipality"],
        icao: ["icaocode"],
        iata: ["iatacode"],
        gps: ["gpscode"],
      },
      required: ["ident", "name", "latitude", "longitude"],
      entriesOf: airportEntries,
    }],
  },
  routes: {
    expected: "the routes of the VRS standing data, with the columns Callsign and AirportCodes",
    formats: [{
      kind: "routes",
      source: "vrs",
      syntax: "csv",
      paths: /\/routes\.csv$|^(?!.*\/(?!routes\/)[^/]+\/schema-01\/).*\/[A-Z0-9]{2,3}-(all|\d)\.csv$/i,
      headings: { callsign: ["callsign"], airports: ["airportcodes"] },
      required: ["callsign", "airports"],
      entriesOf: routeEntries,
    }],
  },
  watchlist: {
    expected: "a CSV file of plane-alert-db, with the column $ICAO, or an address on each line",
    formats: [{
      kind: "watchlist",
      source: "plane-alert-db",
      syntax: "csv",
      paths: /\/(plane-alert-db|watchlist[^/]*)\.(csv|txt)$/i,
      headings: { ...AIRCRAFT_HEADINGS, group: ["cmpg"] },
      required: ["hex"],
      order: ["hex"],
      firstCell: ADDRESS,
      flawOf: flawedType,
      entriesOf: (cells) =>
        aircraftEntries(cells, cells.group === "" ? null : /^mil/i.test(cells.group) ? 1 : 0),
    }],
  },
  runways: {
    expected:
      "OurAirports' runways.csv, with the column airport_ident, and the ident and the coordinates of each end",
    formats: [{
      ...RUNWAY_LAYOUT,
      kind: "runways",
      source: "ourairports",
      syntax: "csv",
      paths: /\/runways[^/]*\.csv$/i,
      isGrouped: true,
      leavesOut: "closed, helipads or without coordinates",
      entriesOf: runwayEntries,
    }],
  },
};

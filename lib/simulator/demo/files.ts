/** The demo's reference data, area and rules, in the formats that `load` reads. Pure. */
import { formatAddress } from "../../protocol/frame.ts";
import { travel } from "../../protocol/sphere.ts";
import { csvOf, runwaysCsv } from "../airports.ts";
import { AIRLINES, LANES, TYPES } from "./lanes.ts";
import type { Region } from "./region.ts";

const WATCHED_TYPES: readonly string[] = ["A388", "B744", "BALL"];

function routeRows(region: Region): string[][] {
  const { stops } = region;
  return LANES.filter(({ airline }) => airline).flatMap((lane) =>
    stops.flatMap((origin, from) =>
      stops.map((destination, to) => {
        return [region.callsignOf(lane, from, to), `${origin.ident}-${destination.ident}`];
      })
    )
  );
}

/** For each kind of reference data, the text of its files by their names. */
export function referenceFilesOf(region: Region): Record<string, Record<string, string>> {
  const aircraft = LANES.flatMap(({ airframes, tactical }) =>
    airframes.map(({ address, registration, type }) => [
      formatAddress(address),
      registration,
      type,
      tactical ? "10" : "00",
      TYPES[type][0],
    ])
  );
  const types = Object.entries(TYPES).map(([designator, facts]) => [designator, facts.slice(0, 2)]);
  const watched = aircraft.filter(([, , type]) => WATCHED_TYPES.includes(type));
  return {
    aircraft: {
      "aircraft.csv": aircraft.map((cells) => `${cells.join(";")};;;\n`).join(""),
      "types.json": JSON.stringify(Object.fromEntries(types)),
    },
    operators: {
      "airlines.csv": csvOf([
        ["Code", "Name", "Callsign", "Country"],
        ...Object.entries(AIRLINES).map(([code, one]) => [code, one.name, one.callsign, one.country]),
      ]),
    },
    airports: {
      "airports.csv": csvOf([
        ["ident", "name", "latitude_deg", "longitude_deg"],
        ...region.stops.map(({ ident, name, latitude, longitude }) => [
          ident,
          name,
          latitude.toFixed(6),
          longitude.toFixed(6),
        ]),
      ]),
    },
    runways: { "runways.csv": runwaysCsv(region.airports, region.weather) },
    routes: { "routes.csv": csvOf([["Callsign", "AirportCodes"], ...routeRows(region)]) },
    watchlist: { "watchlist.txt": watched.map(([hex]) => `${hex}\n`).join("") },
  };
}

/** The demo's one area, a town around the station, as GeoJSON. */
export function exampleAreasOf({ centre }: Region): object {
  const corners = [[20, 6], [95, 8], [160, 5], [230, 7], [310, 6], [20, 6]].map(([bearing, awayNm]) => {
    const { latitude, longitude } = travel(centre, bearing, awayNm);
    return [longitude, latitude].map((degrees) => Number(degrees.toFixed(4)));
  });
  // An area cannot cross the 180th meridian, so a town beside that meridian is cut off there.
  const ring = corners.map(([longitude, latitude]) => [
    Math.abs(longitude - centre.longitude) > 180 ? Math.sign(centre.longitude) * 180 : longitude,
    latitude,
  ]);
  const properties = { identifier: "marlowmere", name: "Marlowmere" };
  const feature = { type: "Feature", properties, geometry: { type: "Polygon", coordinates: [ring] } };
  return { type: "FeatureCollection", features: [feature] };
}

function rule(identifier: string, name: string, ...conditions: [string, string, string][]): object {
  return {
    identifier,
    name: `Demo: ${name}`,
    enabled: true,
    // The alerts of made-up aircraft show in the console, and reach none of the user's destinations.
    destinations: [],
    conditions: conditions.map(([type, operator, value]) => ({ type, operator, value })),
  };
}

export const EXAMPLE_RULES: readonly object[] = [
  rule("demo-emergency", "emergency", ["emergency", "equals", "true"]),
  rule("demo-military", "military aircraft", ["military", "equals", "true"]),
  rule("demo-watched", "on the watch list", ["watchlist", "equals", "demo"], [
    "distance",
    "maximum",
    "50 km",
  ]),
  rule(
    "demo-helicopter",
    "helicopter over Marlowmere",
    ["emitter_category", "equals", "A7"],
    ["area", "equals", "marlowmere"],
    ["on_ground", "equals", "false"],
  ),
];

import { z } from "zod";
import { extremesOf } from "../protocol/extremes.ts";
import { flightKey, type FlightRecord, type Position, summaryOf } from "../protocol/flight.ts";
import { FLIGHT_RECORD } from "../protocol/schemas/history.ts";
import { named } from "../protocol/schemas/named.ts";
import { METRES_PER_FOOT } from "../protocol/sphere.ts";
import { toCsv } from "./export_csv.ts";

export const EXPORT_FORMATS = ["json", "geojson", "kml", "csv"] as const;
type ExportFormat = (typeof EXPORT_FORMATS)[number];

const FLIGHT_GEOJSON = named("FlightGeoJson", () =>
  z.object({
    type: z.literal("FeatureCollection"),
    features: z.array(z.object({
      type: z.literal("Feature"),
      id: z.string(),
      properties: z.record(z.string(), z.union([z.string(), z.number(), z.null()])),
      geometry: z.object({
        type: z.enum(["Point", "LineString", "MultiLineString"]),
        coordinates: z.array(z.unknown()),
      }).nullable(),
    })),
  }));

type Writer = [mediaType: string, write: (record: FlightRecord) => string, schema: z.ZodType];

const WRITERS: Record<ExportFormat, Writer> = {
  json: ["application/json", (record) => `${JSON.stringify(record)}\n`, FLIGHT_RECORD],
  geojson: ["application/geo+json", toGeoJson, FLIGHT_GEOJSON],
  kml: ["application/vnd.google-earth.kml+xml", toKml, z.string()],
  csv: ["text/csv; charset=utf-8", toCsv, z.string()],
};

/** What an export holds, by media type, for /api/openapi.json. */
export const EXPORT_REPLIES: Record<string, z.ZodType> = Object.fromEntries(
  Object.values(WRITERS).map(([mediaType, , schema]) => [mediaType.split(";")[0], schema]),
);

interface ExportedFlight {
  text: string;
  mediaType: string;
  /** Safe in a header and on any file system. */
  fileName: string;
}

export function exportFlight(record: FlightRecord, format: ExportFormat): ExportedFlight {
  const [mediaType, write] = WRITERS[format];
  const stem = flightKey(record).split("/").slice(1).join("-").replace(/\.json\.gz$/, "");
  return { text: write(record), mediaType, fileName: `${stem.replace(/[^\w~-]/g, "_")}.${format}` };
}

/** Longitude, latitude, and metres when the flight has any altitude. */
type Point = [number, number, ...number[]];

/**
 * Every point gets an altitude, or none does. A position without one takes the altitude before, or else the first
 * known.
 */
function pointsOf(positions: readonly Position[], feetOf: (position: Position) => number | null): Point[] {
  let altitudeFt = positions.map(feetOf).find((feet) => feet !== null) ?? null;
  return positions.map((position) => {
    const { longitude, latitude } = position;
    altitudeFt = feetOf(position) ?? altitudeFt;
    return altitudeFt === null
      ? [longitude, latitude]
      : [longitude, latitude, round(altitudeFt * METRES_PER_FOOT, 1)];
  });
}

function round(value: number, digits: number): number {
  return Number(value.toFixed(digits));
}

/** RFC 7946, 3.1.9: uncut, a line across the antimeridian is drawn the long way round the world. */
function cutAtAntimeridian(points: readonly Point[]): Point[][] {
  const lines: Point[][] = [[points[0]]];
  for (let at = 1; at < points.length; at++) {
    const [from, to] = [points[at - 1], points[at]];
    if (Math.abs(to[0] - from[0]) > 180) {
      const edge = Math.sign(from[0]) * 180;
      const share = (edge - from[0]) / (to[0] + 2 * edge - from[0]) || 0;
      const [latitude, ...height] = from.slice(1).map((value, axis) =>
        round(value + share * (to[axis + 1] - value), 6)
      );
      lines.at(-1)!.push([edge, latitude, ...height]);
      lines.push([[-edge, latitude, ...height]]);
    }
    lines.at(-1)!.push(to);
  }
  return lines;
}

function geometryOf(points: Point[]): { type: string; coordinates: Point | Point[] | Point[][] } | null {
  if (points.length === 0) return null;
  if (points.length === 1) return { type: "Point", coordinates: points[0] };
  const lines = cutAtAntimeridian(points);
  return lines.length === 1
    ? { type: "LineString", coordinates: lines[0] }
    : { type: "MultiLineString", coordinates: lines };
}

/** The flight's facts as a flat object, because map programs show properties as a table. */
function factsOf(record: FlightRecord): Record<string, string | number | null> {
  const { aircraft, ...flight } = summaryOf(record);
  const { squawk_changes = [], advisories = [], reception = [] } = flight;
  const aboveSea = extremesOf(record.positions, (position) => position.altitude_msl);
  return {
    id: flight._id,
    icao_hex: aircraft.icao_hex,
    ident: flight.ident,
    registration: aircraft.registration ?? null,
    type_designator: aircraft.type_designator ?? null,
    operator: flight.operator?.name ?? flight.operator?.airline_designator ?? null,
    origin: flight.origin,
    destination: flight.destination,
    squawk: flight.squawk,
    first_message: flight.first_message,
    last_message: flight.last_message,
    total_messages: flight.total_messages,
    matched_rules: flight.matched_rules.join(" ") || null,
    receivers: flight.receivers.join(", ") || null,
    min_altitude: flight.min_altitude ?? null,
    max_altitude: flight.max_altitude ?? null,
    min_altitude_msl: aboveSea?.lowest ?? null,
    max_altitude_msl: aboveSea?.highest ?? null,
    position_sources: flight.position_sources?.join(" ") || null,
    squawk_changes: squawk_changes.map((one) => `${one.timestamp} ${one.squawk}`).join(", ") || null,
    advisories: advisories.map((one) => `${one.timestamp} ${one.advisory}`).join(", ") || null,
    max_range_m: extremesOf(reception, (station) => station.max_range_m)?.highest ?? null,
    signal_peak: extremesOf(reception, (station) => station.signal_peak)?.highest ?? null,
    needs_station: flight.needs_station ? "true" : null,
    detail: flight.detail ?? null,
  };
}

function toGeoJson(record: FlightRecord): string {
  const feature = {
    type: "Feature",
    id: record._id,
    properties: factsOf(record),
    // Programs rely on this height being barometric, as in the record's `flight_path`.
    geometry: geometryOf(pointsOf(record.positions, (position) => position.altitude)),
  };
  return `${JSON.stringify({ type: "FeatureCollection", features: [feature] })}\n`;
}

/** XML has no way to write most control characters, so they are left out. */
function xmlText(text: string | number): string {
  return String(text).toWellFormed().replace(/[\p{Cc}\uFFFE\uFFFF]/gu, "")
    .replace(/[<>&"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function kmlGeometry(points: Point[]): string[] {
  if (points.length === 0) return [];
  const mode = `<altitudeMode>${points[0].length > 2 ? "absolute" : "clampToGround"}</altitudeMode>`;
  const shape = (tag: string, line: Point[]): string =>
    `<${tag}>${mode}<coordinates>\n${
      line.map((point) => point.join(",")).join("\n")
    }\n</coordinates></${tag}>`;
  if (points.length === 1) return [shape("Point", points)];
  const lines = cutAtAntimeridian(points).map((line) => shape("LineString", line));
  return lines.length === 1 ? lines : ["<MultiGeometry>", ...lines, "</MultiGeometry>"];
}

/** There is no <description>, which viewers render as HTML. */
function toKml(record: FlightRecord): string {
  const name = `<name>${
    xmlText(record.ident ?? record.aircraft.registration ?? record.aircraft.icao_hex)
  }</name>`;
  const facts = Object.entries(factsOf(record)).flatMap(([fact, value]) =>
    value === null ? [] : [`<Data name="${fact}"><value>${xmlText(value)}</value></Data>`]
  );
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<kml xmlns="http://www.opengis.net/kml/2.2">',
    `<Document>${name}`,
    `<Placemark>${name}`,
    `<TimeSpan><begin>${xmlText(record.first_message)}</begin><end>${
      xmlText(record.last_message)
    }</end></TimeSpan>`,
    "<Style><LineStyle><color>ffd67f2a</color><width>3</width></LineStyle></Style>",
    "<ExtendedData>",
    ...facts,
    "</ExtendedData>",
    ...kmlGeometry(pointsOf(record.positions, (position) => position.altitude_msl ?? position.altitude)),
    "</Placemark>",
    "</Document>",
    "</kml>\n",
  ].join("\n");
}

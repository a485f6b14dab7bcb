/** Where the records of the Python SkyFollower differ from ours, in its queue and in its bucket. */
import { type Fields, isFields } from "../protocol/json.ts";
import { parseSourceTag } from "../protocol/source_tag.ts";

/** That program's later keys hold only the flight's ID, and so do not name the aircraft. */
export const KEY_WITHOUT_AIRCRAFT = /\/[0-9a-f-]{36}\.json\.gz$/i;

/** A record's fields as we spell them. What is malformed is left as it is, for the schema to name. */
export function inOurSpelling(fields: Fields): Fields {
  const { origin, destination, receiver_sources: tags } = fields;
  return {
    ...fields,
    origin: airportCodeOf(origin),
    destination: airportCodeOf(destination),
    receiver_sources: Array.isArray(tags) ? [...new Set(tags.map(currentTagOf))] : tags,
  };
}

/** A flight in the queue has the airport's whole entry, and one in the bucket has its code. */
function airportCodeOf(airport: unknown): unknown {
  return isFields(airport) ? airport.icao_code : airport;
}

function currentTagOf(tag: unknown): unknown {
  return typeof tag === "string" ? parseSourceTag(tag) ?? tag : tag;
}

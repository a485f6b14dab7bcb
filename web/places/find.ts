/** The map's search for a town, an airport or a position. */
import type { MappedAirfields } from "../../lib/protocol/base_map.ts";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { api } from "../app/api.ts";
import { coordinatesText } from "../map/geometry.ts";
import { placesNamed } from "./gazetteer.ts";
import { bestFirst, countryOf, hasCode, isMeant, readPosition } from "./matching.ts";
import { otherNamesFrom } from "./other_names.ts";
import type { Place } from "./pieces.ts";
import { wordsOf } from "./terms.ts";

export interface Found extends Coordinates {
  name: string;
  /** What tells this place from others of its name. */
  detail: string;
  /** The zoom at which the map shows the whole place. */
  zoom: number;
}

const MAX_MATCHES = 8;
const AIRPORT_CODE = /^([a-z0-9]{3,4}|[a-z]{2}-\d{4})$/i;
const [POSITION_ZOOM, AIRPORT_ZOOM] = [15, 13];

function foundOf(place: Place): Found {
  const { name, latitude, longitude, codes, region, rank } = place;
  return {
    name,
    latitude,
    longitude,
    detail: [codes, codes && name.includes(region) ? "" : region, countryOf(place)].filter((part) =>
      part !== ""
    ).join(" · "),
    zoom: codes ? AIRPORT_ZOOM : rank >= 55 ? 11 : rank >= 42 ? 12 : 13,
  };
}

/** The built-in list has no small airfields, which the loaded reference data may have. */
async function loadedAirfields(code: string): Promise<Found[]> {
  const { airfields } = await api<MappedAirfields>(`runways?airport=${code}`);
  return airfields.map(({ ident, name, latitude, longitude }) => (
    { name: name ?? ident, latitude, longitude, detail: ident, zoom: AIRPORT_ZOOM + 1 }
  ));
}

/** The cities for which the words are another name, such as "Wien". Each city is returned under that other name. */
async function citiesOtherwiseNamed(words: string[]): Promise<Place[]> {
  const cities = await Promise.all(
    otherNamesFrom(words[0]).map(async ({ country, name, listedName }) => {
      const isListed = (place: Place): boolean => place.name === listedName && place.country === country;
      const [city] = await placesNamed(wordsOf(listedName), null, 1, isListed);
      return city && !isMeant(city, words) ? [{ ...city, name }] : [];
    }),
  );
  return cities.flat().filter((city) => isMeant(city, words));
}

/**
 * The places that a name, a code or a position stands for. Of two equally good matches, the one closer to `near`
 * comes first.
 */
export async function findPlaces(typed: string, near: Coordinates | null): Promise<Found[]> {
  const position = readPosition(typed);
  if (position) {
    if (Math.abs(position.latitude) > 90 || Math.abs(position.longitude) > 180) {
      throw new Error("a latitude is from -90 to 90, and the longitude after it from -180 to 180");
    }
    const name = coordinatesText(position).replace(",", ", ");
    return [{ ...position, name, detail: "Latitude, longitude", zoom: POSITION_ZOOM }];
  }
  const words = wordsOf(typed);
  if (words.length === 0) return [];
  const meant = await Promise.all([
    placesNamed(words, near, MAX_MATCHES, (place) => isMeant(place, words)),
    citiesOtherwiseNamed(words),
  ]);
  const matches = bestFirst(meant.flat(), typed, near).slice(0, MAX_MATCHES);
  // Lower-case text that begins a known name is most likely a name that is still being typed, and not a code.
  const isCode = AIRPORT_CODE.test(typed) && (matches.length === 0 || typed === typed.toUpperCase());
  const isUnknownCode = isCode && !matches.some((place) => hasCode(place, typed));
  if (!isUnknownCode) return matches.map(foundOf);
  const airfields = await loadedAirfields(typed).catch((error) => {
    // If the fleet's processors cannot be reached, the towns that were found are still an answer.
    if (matches.length === 0) throw error;
    return [];
  });
  return [...airfields, ...matches.map(foundOf)];
}

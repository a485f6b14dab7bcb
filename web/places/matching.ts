/** Reads what was typed into the map's search, and finds the places that it means. Pure. */
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { distanceNm } from "../../lib/protocol/sphere.ts";
import type { Place } from "./pieces.ts";
import { abbreviated, wordsOf } from "./terms.ts";

const COUNTRY_NAMES = new Intl.DisplayNames("en", { type: "region" });

const NUMBER = String.raw`\d+(?:\.\d+)?`;
/** Signed degrees, then minutes and seconds if there are any, then the hemisphere if there is one. */
const ANGLE = String
  .raw`([+-]?${NUMBER})\s*(?:°(?:\s*(${NUMBER})\s*['′](?:\s*(${NUMBER})\s*["″])?)?)?\s*([NSEW])?`;
const POSITION = new RegExp(String.raw`^${ANGLE}(?:\s*[,;]\s*|\s+|(?<=[NSEW]))${ANGLE}$`, "i");

/** Reads "51.47, -0.46", "51.47N 0.46W" and 51°28'12"N 0°27'36"W. Null for other text; the range is not checked. */
export function readPosition(typed: string): Coordinates | null {
  const parts = POSITION.exec(typed.trim().toUpperCase().replaceAll("−", "-"));
  if (!parts) return null;
  const [first, second] = [parts.slice(1, 5), parts.slice(5)].map(([degrees, minutes, seconds, side]) => {
    const size = Math.abs(Number(degrees)) + Number(minutes ?? 0) / 60 + Number(seconds ?? 0) / 3_600;
    return degrees.startsWith("-") || side === "S" || side === "W" ? -size : size;
  });
  const isLongitudeFirst = parts[4] === "E" || parts[4] === "W";
  return isLongitudeFirst ? { latitude: second, longitude: first } : { latitude: first, longitude: second };
}

export function countryOf({ country }: Place): string {
  return country && (COUNTRY_NAMES.of(country) ?? country);
}

export function hasCode({ codes }: Place, typed: string): boolean {
  return codes !== "" && codes.split(" ").includes(typed.trim().toUpperCase());
}

/** The first word must begin a word of the place's name or codes. The others may also name its region or country. */
export function isMeant(place: Place, asked: string[]): boolean {
  const begins = (words: string[], start: string): boolean =>
    words.some((word) => word.startsWith(start) || abbreviated(word) === abbreviated(start));
  const own = wordsOf(place.codes ? `${place.name} ${place.codes} ${place.region}` : place.name);
  if (!begins(own, asked[0])) return false;
  const all = [...own, ...wordsOf(`${place.region} ${place.country} ${countryOf(place)}`)];
  return asked.every((start) => begins(all, start));
}

/** Sorts the matches. A code counts most, then a whole name, then the start of a name, and then size and nearness. */
export function bestFirst(places: Place[], typed: string, near: Coordinates | null): Place[] {
  const asked = wordsOf(typed).map(abbreviated);
  return places.map((place) => {
    const name = wordsOf(place.name).map(abbreviated);
    const isWholeName = name.every((word, at) => word === asked[at]);
    const fit = hasCode(place, typed) ? 100 : isWholeName ? 30 : name[0]?.startsWith(asked[0]) ? 10 : 0;
    const farness = near ? 8 * Math.log10(20 + distanceNm(near, place)) : 0;
    return { place, score: fit + place.rank - farness };
  }).sort((one, other) => other.score - one.score).map(({ place }) => place);
}

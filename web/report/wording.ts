/** A report's search and its counts, in words for a reader who does not know SkyFollower. */
import type { SearchedPlace } from "../../lib/protocol/history.ts";
import { units } from "../app/display.ts";
import { amount } from "../app/format.ts";
import { FIELDS, type Filters } from "../history/search.ts";

/** The filters that have words of their own below. */
const WORDED = /^(near|radius_m|area|from|to|timezone|time_of_day|m(in|ax)_altitude)$/;

export function placeText(place: SearchedPlace, isStation: boolean, areaName?: string): string {
  const { latitude, longitude, radius_m: radiusM, area } = place;
  const degrees = (value: number, sides: string): string =>
    `${Math.abs(value).toFixed(5)}°\u00a0${sides[Number(value < 0)]}`;
  const point = `${degrees(latitude, "NS")}, ${degrees(longitude, "EW")}`;
  const inside = `the area “${areaName || area}”`;
  if (radiusM === null) return `Inside ${inside}. Distances are from its middle, at ${point}`;
  return `Within ${units().distance(radiusM)} of ${isStation ? "the station at " : ""}${point}` +
    (area ? `, and inside ${inside}` : "");
}

export function heightsText({ min_altitude: least, max_altitude: greatest }: Filters): string {
  const [low, high] = [least, greatest].map((feet) => feet && units().text("height", Number(feet)));
  if (!low && !high) return "Any";
  return `${
    low && high ? `From ${low} to ${high}` : low ? `At least ${low}` : `Up to ${high}`
  } above sea level`;
}

export function otherFiltersText(filters: Filters): string {
  const worded = Object.entries(filters).filter(([name]) => !WORDED.test(name)).map(([name, value]) =>
    `${FIELDS[name].label}: ${value === "true" ? "yes" : value === "false" ? "no" : value}`
  );
  return worded.join("; ") || "All that were in the air";
}

export function passesText(passes: number): string {
  return passes === 1 ? "1 pass" : amount(passes, "passes");
}

/** The daily summary, in a few lines for a phone. Pure. */
import type { SummaryAlert, SummaryFlight, SummaryPass } from "../protocol/alert.ts";
import { amount, count } from "../protocol/phrases.ts";
import type { Units } from "../protocol/units.ts";
import type { WallClock } from "../protocol/zone.ts";
import { heightWords, minuteWords, placeWords } from "./sight_words.ts";

const MAX_NAMED = 3;
const MAX_RULE_NAME_LENGTH = 40;

function nameOf({ ident, registration, icao_hex, type_designator }: SummaryFlight): string {
  return (ident ?? registration ?? icao_hex) + (type_designator ? ` (${type_designator})` : "");
}

/** Names the first few flights, and counts the rest of `total`, which may be more than the flights that are given. */
function someOf(flights: SummaryFlight[], total = flights.length): string {
  const names = flights.slice(0, MAX_NAMED).map(nameOf);
  return names.join(", ") + (total > names.length ? ` and ${count(total - names.length)} more` : "");
}

function trafficWords({ flights, aircraft, in_progress, usual_flights, whole_day }: SummaryAlert): string {
  const archived = flights === 0
    ? "No flights archived"
    : `${amount(flights, "flights")} by ${count(aircraft)} aircraft`;
  const live = in_progress ? `, and ${count(in_progress)} in progress` : "";
  const usual = usual_flights === null
    ? ""
    : ` Usually ${count(usual_flights)}${whole_day ? "" : " by now"}.`;
  return `${archived}${live}.${usual}`;
}

function passLine(label: string, pass: SummaryPass | null, units: Units, zone: WallClock): string {
  if (!pass) return "";
  const parts = [
    nameOf(pass),
    placeWords(pass.distance_m, pass.bearing, pass, units),
    heightWords(pass, units),
    `at ${minuteWords(pass.timestamp, zone)}`,
  ];
  return `${label}: ${parts.filter(Boolean).join(", ")}.`;
}

function ruleWords({ firings: { matches, alerts, held }, rules }: SummaryAlert): string {
  if (matches === 0) return "";
  const busiest = rules.slice(0, MAX_NAMED).map(({ name, matches }) =>
    `${[...name].slice(0, MAX_RULE_NAME_LENGTH).join("")} ×${count(matches)}`
  );
  const heldBack = held > 0 ? `, and ${count(held)} held back by quiet hours or cool-downs` : "";
  const outcome = `${amount(alerts, "alerts")}${heldBack}`;
  return `Rules matched ${amount(matches, "times")} in 24 hours (${busiest.join(", ")}): ${outcome}.`;
}

/** A line is blank where there is nothing to tell. */
export function summaryLines(summary: SummaryAlert, units: Units, zone: WallClock): string[] {
  const { emergencies, new_aircraft, first_sightings, nearest, lowest, warning } = summary;
  const isOnePass = nearest !== null && nearest.flight_id === lowest?.flight_id;
  return [
    trafficWords(summary),
    emergencies.length > 0 ? `Emergency: ${someOf(emergencies)}.` : "",
    new_aircraft > 0 ? `Never seen before: ${someOf(first_sightings, new_aircraft)}.` : "",
    passLine(isOnePass ? "Nearest and lowest" : "Nearest", nearest, units, zone),
    isOnePass ? "" : passLine("Lowest", lowest, units, zone),
    ruleWords(summary),
    warning ? `The figures may be too low. ${warning}` : "",
  ];
}

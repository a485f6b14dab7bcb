/** Gathers a day's summary from the routes that the console's pages use, so that the two agree. */
import { HttpError } from "../http/api.ts";
import type { RuleActivity, SummaryAlert, SummaryFlight, SummaryPass } from "../protocol/alert.ts";
import { type Missing, RowField, type Sky } from "../protocol/console.ts";
import type { FlightPage, ListedFlight } from "../protocol/history.ts";
import type { BriefFlight, Today } from "../protocol/statistics.ts";
import type { Role } from "../runtime/role.ts";
import { timeZoneOf } from "../runtime/settings/load.ts";
import { consoleLink } from "./links.ts";
import { sumOfFirings } from "./rule_ledger.ts";
import type { DueSummary } from "./summary_time.ts";

/** How far from the station the nearest pass is looked for, and how near a pass must be to count as the lowest. */
const RADIUS_M = { nearest: 50_000, lowest: 2_000 };
const MAX_RULES_LISTED = 10;

export type SummaryFacts = Omit<SummaryAlert, "kind" | "alert_id" | "alerted_at">;

function briefOf({ _id, ident, aircraft }: BriefFlight): SummaryFlight {
  const { icao_hex, registration = null, type_designator = null } = aircraft;
  return { flight_id: _id, icao_hex, ident, registration, type_designator };
}

function passOf(flight: ListedFlight | undefined, groundFt: number | undefined): SummaryPass | null {
  if (!flight?.closest) return null;
  const { timestamp, distance_m, bearing, altitude, altitude_msl } = flight.closest;
  const height = altitude_msl === null || groundFt === undefined ? null : altitude_msl - groundFt;
  return { ...briefOf(flight), timestamp, distance_m, bearing, altitude, altitude_msl, height };
}

async function passesOf(
  { api, settings }: Role,
  day: Record<string, string>,
): Promise<Pick<SummaryFacts, "nearest" | "lowest">> {
  const query = new URLSearchParams({ ...day, near: "station", on_ground: "false", limit: "1" });
  const first = async (sort: string, radiusM: number): Promise<SummaryPass | null> => {
    const { flights } = await api.ask<FlightPage>(`/api/flights?${query}&sort=${sort}&radius_m=${radiusM}`);
    return passOf(flights[0], settings.ELEVATION_FT);
  };
  try {
    return {
      nearest: await first("distance", RADIUS_M.nearest),
      lowest: await first("altitude", RADIUS_M.lowest),
    };
  } catch (error) {
    // The search refuses `near=station` when the station's position is not known.
    if (!(error instanceof HttpError && error.message.startsWith("near:"))) throw error;
    return { nearest: null, lowest: null };
  }
}

async function firingsOf(
  { api }: Role,
): Promise<Pick<SummaryFacts, "firings" | "rules"> & { missing: Missing[] }> {
  const { rules, missing } = await api.ask<{ rules: RuleActivity[]; missing: Missing[] }>(
    "/api/console/rule-activity",
  );
  const busiest = rules.filter(({ day }) => day.matches > 0)
    .sort((one, other) => other.day.matches - one.day.matches).slice(0, MAX_RULES_LISTED);
  const named = busiest.length > 0 ? await api.ask<{ identifier: string; name: string }[]>("/api/rules") : [];
  return {
    firings: sumOfFirings(rules.map(({ day }) => day)),
    rules: busiest.map(({ identifier, day }) => ({
      identifier,
      name: named.find((rule) => rule.identifier === identifier)?.name || identifier,
      ...day,
    })),
    missing,
  };
}

/** An emergency that is still going on is not in the archive yet. */
function liveEmergenciesOf({ aircraft }: Sky): SummaryFlight[] {
  return aircraft.filter((row) => row[RowField.MARK] === "emergency").map((row) => ({
    flight_id: null,
    icao_hex: row[RowField.ICAO_HEX],
    ident: row[RowField.IDENT],
    registration: row[RowField.REGISTRATION],
    type_designator: row[RowField.TYPE],
  }));
}

export async function gatherSummary(role: Role, { date, isWholeDay }: DueSummary): Promise<SummaryFacts> {
  const { api } = role;
  const timezone = timeZoneOf(role.settings);
  const day = { from: date, to: date, timezone };
  const moment = new URLSearchParams({ timezone, ...isWholeDay && { at: `${date}T12:00` } });
  const today = await api.ask<Today>(`/api/today?${moment}`);
  const sky = isWholeDay ? null : await api.ask<Sky>("/api/console/aircraft");
  const { missing, ...firings } = await firingsOf(role);
  const silent = new Set([...missing, ...sky?.missing ?? []].map(({ instance }) => instance));
  const warnings = [today.warning, silent.size > 0 && `No answer came from ${[...silent].join(", ")}.`];
  const page = isWholeDay ? `history?${new URLSearchParams({ ...day, began: "true" })}` : "today";
  return {
    date,
    timezone,
    whole_day: isWholeDay,
    flights: today.flights,
    aircraft: today.aircraft,
    in_progress: sky?.missing.length === 0 ? sky.total : null,
    usual_flights: today.usual?.[isWholeDay ? "flights" : "flights_by_now"] ?? null,
    new_aircraft: today.new_aircraft,
    first_sightings: today.first_sightings.map(briefOf),
    emergencies: [...sky ? liveEmergenciesOf(sky) : [], ...today.emergencies.map(briefOf)],
    ...await passesOf(role, day),
    ...firings,
    warning: warnings.filter(Boolean).join(" ") || undefined,
    url: consoleLink(role, page),
  };
}

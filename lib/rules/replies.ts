import type { ComingPass } from "../protocol/alert.ts";
import type { FlightSummary } from "../protocol/flight.ts";
import type { Rule } from "./rule.ts";

/** The reply to POST /api/rules and PUT /api/rules/{identifier}. */
export interface SavedRule extends Rule {
  /** What the rule names and does not exist. Absent for nothing. */
  warnings?: string[];
}

/** The reply to POST /api/rules/import and /api/areas/import. */
export interface ImportResult {
  added: number;
  updated: number;
  unchanged: number;
  removed: number;
  /** How many are stored now. */
  total: number;
  warnings: string[];
}

export interface DryRunMatch {
  flight: FlightSummary;
  /** When and where the rule would have fired. */
  matched_at: string;
  latitude: number | null;
  longitude: number | null;
  /** Barometric, in feet. */
  altitude: number | null;
  /** Absent on the ground, and where it is not known. */
  altitude_msl?: number;
  /** What `approaching` would have announced. */
  closest?: ComingPass;
  /** The rule asks about a squawk or an emergency, and the record does not say when that held. The match may be false. */
  is_untimed?: true;
}

/** About how often a rule would fire in a day. */
export interface DailyRate {
  matches: number;
  /** After quiet hours and cool-downs. */
  alerts: number;
  /** How much of the archive the figures rest on. */
  hours: number;
}

/** The reply to POST /api/rules/dry-run. */
export interface DryRunResult {
  matches: DryRunMatch[];
  examined: number;
  /** Flights that the index lists, and whose records are missing or damaged. */
  unreadable: number;
  /** Flights of which only the outline is left, so that no condition on speed or heading can hold. Absent for none. */
  outlines?: number;
  /** Only on the first page. Null while the archive holds too little to tell. */
  per_day?: DailyRate | null;
  /** Send it as `cursor` to go on with older flights; null after the last. */
  next: string | null;
}

import type { Airport } from "./airport.ts";
import type { Aircraft, LiveFlight, Operator } from "./flight.ts";
import type { Problem } from "./health.ts";
import type { Closest } from "./history.ts";
import type { FeedStatus } from "./status.ts";

interface AlertBase {
  /** The same in every repeat of the alert. */
  alert_id: string;
  alerted_at: string;
  /** The alert was too large, so its lists and texts were cut. */
  truncated?: true;
}

type Optional = "operator" | "origin" | "destination";

/** The closest point of the course that `approaching` projected. */
export interface ComingPass extends Omit<Closest, "on_ground" | "source"> {
  /** From `alerted_at`. */
  in_seconds: number;
  height: number | null;
}

/** The aircraft as it is seen from the rule's point, or else from the station. */
export interface Sighting {
  /** Over the ground. */
  distance_m: number | null;
  /** Towards the aircraft, in degrees from true north. */
  bearing: number | null;
  /** In feet above the ground there, where both that ground and `altitude_msl` are known. */
  height: number | null;
  closest?: ComingPass;
}

/** What keeps a rule's match from becoming an alert. */
export interface Restraints {
  /** Such as "22:00-07:00", in TIMEZONE. */
  quiet_hours?: string;
  /** The quiet hours hold back emergencies too. */
  quiet_emergencies?: true;
  /** The least time between two alerts for one aircraft. */
  cooldown_seconds?: number;
}

/** How often a rule has matched, and how many of the matches became alerts. */
export interface Firings {
  matches: number;
  alerts: number;
  /** Held back by quiet hours, a cool-down, or the limit on first sightings. */
  held: number;
}

/** An item of GET /api/console/rule-activity. */
export interface RuleActivity {
  identifier: string;
  last_match_at: string;
  /** The last 24 hours, the last 7 days, and all time. */
  day: Firings;
  week: Firings;
  total: Firings;
}

/** A rule's match: the flight so far, with its latest position and velocity. */
export interface RuleAlert
  extends AlertBase, Partial<Sighting>, Omit<LiveFlight, "_id" | "segments" | "end_reason" | Optional> {
  kind: "rule";
  rule: { name: string; description: string; identifier: string; destinations?: string[] };
  /** The aircraft on the console's map, or the flight's page once the flight is over. */
  url?: string;
  aircraft: Aircraft;
  operator?: Operator;
  origin?: string;
  destination?: string;
  origin_airport?: Airport;
  destination_airport?: Airport;
}

export interface FeedAlert extends AlertBase {
  kind: "feed_down" | "feed_up";
  receiver: string;
  feed: FeedStatus;
}

/** The start or the end of a time in which archiving stalls, or a node's disk is about to be full. */
export interface HealthAlert extends AlertBase {
  kind: "archiving_stalled" | "archiving_resumed" | "disk_filling" | "disk_ok";
  /** The instance that saw the trouble. */
  instance: string;
  /** The node whose disk is filling, or else that of `instance`. */
  node: string;
  /** When the trouble was first seen. */
  since: string;
  /** The problems as the status lists them. The list is empty in an alert that ends the trouble. */
  problems: Problem[];
}

export interface SummaryFlight {
  /** Null for an emergency that is still in progress. */
  flight_id: string | null;
  icao_hex: string;
  ident: string | null;
  registration: string | null;
  type_designator: string | null;
}

/** A flight where it was nearest to the station. */
export interface SummaryPass
  extends
    SummaryFlight,
    Pick<ComingPass, "timestamp" | "distance_m" | "bearing" | "altitude" | "altitude_msl" | "height"> {}

/** One day at the station, or in the whole fleet. */
export interface SummaryAlert extends AlertBase {
  kind: "daily_summary";
  date: string;
  timezone: string;
  /** False when the day was not over yet. */
  whole_day: boolean;
  /** Archived flights, and their different airframes. */
  flights: number;
  aircraft: number;
  /** Null for a whole day, and when a processor did not answer. */
  in_progress: number | null;
  /** The flights that a usual day has had by the same time. Null until there are three earlier days. */
  usual_flights: number | null;
  new_aircraft: number;
  /** The latest ten of each, and the emergencies in progress. */
  first_sightings: SummaryFlight[];
  emergencies: SummaryFlight[];
  /** Null without such a pass, or without the station's position. */
  nearest: SummaryPass | null;
  lowest: SummaryPass | null;
  /** In the 24 hours before the summary: all rules together, and the ten that matched most. */
  firings: Firings;
  rules: (Firings & { identifier: string; name: string })[];
  /** Why the figures may be too low. */
  warning?: string;
  url?: string;
}

interface TestAlert extends AlertBase {
  kind: "test";
  instance: string;
}

export type Alert = RuleAlert | FeedAlert | HealthAlert | SummaryAlert | TestAlert;

/** What became of one alert at one destination. */
export interface Delivery {
  destination: string;
  /** "abandoned" means that the destination was taken out of the settings while the alert waited. */
  fate: "waiting" | "sent" | "refused" | "expired" | "abandoned";
  /** When the fate was settled. */
  at: string | null;
  /** Why the alert was not sent. */
  detail: string | null;
}

/** An alert as GET /api/alerts lists it. */
export interface RecentAlert {
  alert: Alert;
  /** The alert's title and text, as a phone shows them. */
  title: string;
  text: string;
  /** The destinations that have yet to take the alert. */
  waiting_for: string[];
  /** Absent in the reply of an older release. */
  deliveries?: Delivery[];
}

export const DESTINATION_KINDS = ["mqtt", "webhook", "ntfy", "discord"] as const;
export type DestinationKind = (typeof DESTINATION_KINDS)[number];

/** An entry of `detail.alerts.destinations` in the status. */
export interface DestinationStatus {
  /** "MQTT", or a kind and a host. Never a URL, which is a secret. */
  name: string;
  available: boolean;
  detail: string | null;
  waiting: number;
  /** The alerts sent and dropped since the role started. */
  sent: number;
  dropped: number;
  /** The rest is absent in the reply of an older release. While `tried` is false, `available` says nothing. */
  tried?: boolean;
  /** The same counts since the destination was added, across restarts. */
  sent_total?: number;
  dropped_total?: number;
  /**
   * A short hash of the destination. It is the same on every instance that has this destination, and too short to
   * reveal its URL.
   */
  mark?: string;
  kind?: DestinationKind;
}

/** Whether an item of a rule's `destinations` means this one: by its kind, by `KIND:MARK`, or by its whole name. */
export function isNamedBy(
  { name, kind, mark }: Pick<DestinationStatus, "name" | "kind" | "mark">,
  item: string,
): boolean {
  return [kind, `${kind}:${mark}`, name.toLowerCase()].includes(item.toLowerCase());
}

/** `detail.alerts` of the status. */
export interface AlertsDetail {
  destinations: DestinationStatus[];
  /** The troubles that these destinations have been told of. Absent where no such alerts are raised. */
  episodes?: string[];
}

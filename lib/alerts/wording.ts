/** Puts an alert into words. Pure, because the console words alerts too. */
import type { Alert, HealthAlert, RuleAlert } from "../protocol/alert.ts";
import { isEmergency } from "../protocol/console.ts";
import { Units } from "../protocol/units.ts";
import { type WallClock, Zone } from "../protocol/zone.ts";
import { heightWords, passWords, positionWords } from "./sight_words.ts";
import { summaryLines } from "./summary_words.ts";

const MAX_TITLE_LENGTH = 150;
const MAX_LINE_LENGTH = 250;

interface Wording {
  /** One line. */
  title: string;
  /** A few lines. */
  text: string;
  urgent: boolean;
}

/** How a user wants figures and times. */
export interface Style {
  units: Units;
  zone: WallClock;
}

const PLAIN_STYLE: Style = { units: new Units(), zone: new Zone("UTC") };

/** Without line breaks, control characters or marks that turn the direction of writing. */
export function line(text: string, maxLength = MAX_LINE_LENGTH): string {
  const letters = [...text.toWellFormed().replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim()];
  return letters.length > maxLength ? `${letters.slice(0, maxLength - 1).join("")}…` : letters.join("");
}

function joined(parts: (string | false | null | undefined)[], separator: string): string {
  return parts.filter(Boolean).join(separator);
}

function presentHeightWords(alert: RuleAlert, units: Units): string | null {
  if (alert.on_ground) return "on the ground";
  if (alert.altitude !== null) return units.text("height", alert.altitude);
  // Without a coming pass, the line that says where the aircraft is has the true height.
  return alert.closest ? heightWords(alert, units) : null;
}

function describeFlight(alert: RuleAlert, { units, zone }: Style, lateSeconds: number): string[] {
  const { aircraft, closest, velocity, vertical_speed: climbFpm } = alert;
  return [
    closest ? passWords(alert, closest, units, zone, lateSeconds) : "",
    joined([
      aircraft.registration ?? aircraft.icao_hex,
      aircraft.manufacturer_model ?? aircraft.type_designator,
      aircraft.military && "military",
      alert.operator?.name,
      alert.origin && `${alert.origin} to ${alert.destination}`,
    ], ", "),
    joined([
      presentHeightWords(alert, units),
      climbFpm !== null && Math.abs(climbFpm) >= 300 && (climbFpm > 0 ? "climbing" : "descending"),
      velocity !== null && units.text("speed", velocity),
      alert.heading !== null && `heading ${Math.round(alert.heading) % 360}°`,
      alert.squawk && `squawk ${alert.squawk}`,
      alert.emergency && `emergency: ${alert.emergency.replaceAll("_", " ")}`,
    ], ", "),
    closest ? "" : positionWords(alert, units, zone),
    alert.rule.description,
  ];
}

function describeProblems({ problems: [worst, next], instance, node, kind }: HealthAlert): string[] {
  const seenBy = `Seen by ${instance}${kind === "disk_filling" ? "" : ` on ${node}`}`;
  return [worst.title, worst.advice, next?.title ?? "", seenBy];
}

function wording(title: string, lines: string[], urgent = false): Wording {
  return {
    title: line(title, MAX_TITLE_LENGTH),
    text: joined(lines.map((text) => line(text)), "\n"),
    urgent,
  };
}

/** "2026-03-01 14:05 (Europe/London)". */
function localTimeWords(time: string, zone: WallClock): string {
  const wallClock = new Date(zone.wallClockMs(Date.parse(time))).toISOString();
  return `${wallClock.slice(0, 10)} ${wallClock.slice(11, 16)} (${zone.name})`;
}

/** An alert for people to read. With `sentAtMs`, a countdown allows for the time that the alert has waited. */
export function wordingOf(alert: Alert, style: Style = PLAIN_STYLE, sentAtMs?: number): Wording {
  const local = (time: string): string => localTimeWords(time, style.zone);
  switch (alert.kind) {
    case "rule": {
      const who = alert.ident ?? alert.aircraft.registration ?? alert.aircraft.icao_hex;
      const urgent = isEmergency(alert);
      const lateSeconds = sentAtMs === undefined
        ? 0
        : Math.max(0, sentAtMs - Date.parse(alert.alerted_at)) / 1000;
      const lines = describeFlight(alert, style, lateSeconds);
      return wording(`${alert.rule.name || alert.rule.identifier}: ${who}`, lines, urgent);
    }
    case "feed_down":
      return wording(`Feed down at ${alert.receiver}`, [
        `${alert.feed.address} (${alert.feed.tag}) has been down since ${local(alert.feed.since)}`,
        alert.feed.detail ?? "",
      ]);
    case "feed_up":
      return wording(`Feed back at ${alert.receiver}`, [
        `${alert.feed.address} (${alert.feed.tag}) works again`,
      ]);
    case "archiving_stalled":
      return wording("Archiving has stalled", describeProblems(alert));
    case "archiving_resumed":
      return wording("Archiving works again", [
        `${alert.instance} no longer sees the trouble that began at ${local(alert.since)}`,
      ]);
    case "disk_filling":
      return wording(`The disk of ${alert.node} is filling`, describeProblems(alert));
    case "disk_ok":
      return wording(`The disk of ${alert.node} has room again`, [
        `The disk had been filling since ${local(alert.since)}`,
      ]);
    case "daily_summary":
      return wording(`Summary of ${alert.date}`, summaryLines(alert, style.units, style.zone));
    case "test":
      return wording("SkyFollower test alert", [`Alerts from ${alert.instance} arrive here.`]);
  }
}

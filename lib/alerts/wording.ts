import type { Alert, HealthAlert, RuleAlert } from "../protocol/alert.ts";
import { grouped } from "../runtime/text.ts";
import { isEmergency } from "../protocol/console.ts";

const MAX_TITLE_LENGTH = 150;
const MAX_LINE_LENGTH = 250;

interface Wording {
  /** One line. */
  title: string;
  /** At most four lines. */
  text: string;
  urgent: boolean;
}

/** Without line breaks, control characters or marks that turn the direction of writing. */
function line(text: string, maxLength = MAX_LINE_LENGTH): string {
  const letters = [...text.toWellFormed().replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim()];
  return letters.length > maxLength ? `${letters.slice(0, maxLength - 1).join("")}…` : letters.join("");
}

function joined(parts: (string | false | null | undefined)[], separator: string): string {
  return parts.filter(Boolean).join(separator);
}

function amount(value: number | null, unit: string): string | null {
  return value === null ? null : `${grouped(Math.round(value))}${unit}`;
}

function describeFlight(alert: RuleAlert): string[] {
  const { aircraft, latitude, longitude, vertical_speed: climbFpm } = alert;
  return [
    joined([
      aircraft.registration ?? aircraft.icao_hex,
      aircraft.manufacturer_model ?? aircraft.type_designator,
      aircraft.military && "military",
      alert.operator?.name,
      alert.origin && `${alert.origin} to ${alert.destination}`,
    ], ", "),
    joined([
      alert.on_ground ? "on the ground" : amount(alert.altitude, " ft"),
      climbFpm !== null && Math.abs(climbFpm) >= 300 && (climbFpm > 0 ? "climbing" : "descending"),
      amount(alert.velocity, " kt"),
      alert.heading !== null && `heading ${Math.round(alert.heading) % 360}°`,
      alert.squawk && `squawk ${alert.squawk}`,
      alert.emergency && `emergency: ${alert.emergency.replaceAll("_", " ")}`,
    ], ", "),
    latitude === null || longitude === null ? "" : `at ${latitude.toFixed(4)}, ${longitude.toFixed(4)}`,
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

/** An alert for people to read. */
export function wordingOf(alert: Alert): Wording {
  switch (alert.kind) {
    case "rule": {
      const who = alert.ident ?? alert.aircraft.registration ?? alert.aircraft.icao_hex;
      const urgent = isEmergency(alert);
      return wording(`${alert.rule.name || alert.rule.identifier}: ${who}`, describeFlight(alert), urgent);
    }
    case "feed_down":
      return wording(`Feed down at ${alert.receiver}`, [
        `${alert.feed.address} (${alert.feed.tag}) has been down since ${alert.feed.since}`,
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
        `${alert.instance} no longer sees the trouble that began at ${alert.since}`,
      ]);
    case "disk_filling":
      return wording(`The disk of ${alert.node} is filling`, describeProblems(alert));
    case "disk_ok":
      return wording(`The disk of ${alert.node} has room again`, [`It was filling since ${alert.since}`]);
    case "test":
      return wording("SkyFollower test alert", [`Alerts from ${alert.instance} arrive here.`]);
  }
}

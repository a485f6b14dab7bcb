/** What MQTT_PYTHON_STYLE changes, for automations and sensors that were made for the Python SkyFollower. */
import type { Status } from "../protocol/status.ts";
import { decodeAlert } from "./body.ts";

/** The alert, with `origin` and `destination` as whole airports in place of their codes. */
export function withAirportObjects(body: Uint8Array): Uint8Array {
  const alert = decodeAlert(body);
  if (alert.kind !== "rule" || alert.origin === undefined) return body;
  // An alert that an earlier release left waiting has only the codes.
  const {
    origin_airport: origin = { icao_code: alert.origin },
    destination_airport: destination = { icao_code: alert.destination },
    ...others
  } = alert;
  return new TextEncoder().encode(JSON.stringify({ ...others, origin, destination }));
}

/** The status from which topics and sensor IDs are made, with `pi.local:30005` as `pi-local:30005`. */
export function withHyphenatedFeeds(status: Status): Status {
  const hyphenated = (address: string): string =>
    address.replace(/^\[?(.*?)\]?(?=:\d+$)/, (_, host: string) => host.replace(/[^\w-]/g, "-"));
  return { ...status, feeds: status.feeds.map((feed) => ({ ...feed, address: hyphenated(feed.address) })) };
}

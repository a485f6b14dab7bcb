import { wordingOf } from "../../lib/alerts/wording.ts";
import type { RecentAlert } from "../../lib/protocol/alert.ts";
import { units } from "./display.ts";
import { chosenZone, clockOfZone } from "./local_time.ts";

/** An alert's text on one line. The text is worded again, so that it has this browser's units and clock. */
export function alertText({ alert, text }: RecentAlert): string {
  // A newer instance of the fleet may raise a kind of alert that this console has no words for.
  const worded = wordingOf(alert, { units: units(), zone: clockOfZone(chosenZone()) })?.text ?? text;
  return worded.replaceAll("\n", " · ");
}

/** What an empty part of the logbook is waiting for. */
import type { VNode } from "preact";

export const ARCHIVED_LATER =
  "A flight is counted once it is archived, some minutes after it was last heard.";

/** `kind` is that of `skyfollower load`, and `what` a plural. */
export function NeedsReference({ what, kind }: { what: string; kind: string }): VNode {
  return (
    <p>
      {what} come from reference data. If you have not loaded that yet, run{" "}
      <code>skyfollower load {kind} --download</code>, which also fills in the archived flights.
    </p>
  );
}

export function NeedsPosition({ what }: { what: string }): VNode {
  return (
    <p>
      {what} needs the station's position. Set <code>LATITUDE</code> and <code>LONGITUDE</code>{" "}
      to where the antenna stands, and start it again.
    </p>
  );
}

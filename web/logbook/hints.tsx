/**
 * Hints that say why a part of the logbook is empty. The logbook is Today, Statistics, Airframe, Reception and
 * Airfields.
 */
import type { VNode } from "preact";
import { useShared } from "../app/context.ts";
import { SettingsLink } from "../settings/link.tsx";
import type { Children } from "../ui/basics.tsx";

export const ARCHIVED_LATER =
  "A flight is counted once it is archived, some minutes after it was last heard.";

/** Shows its children only to the owner, for advice that a viewer could not follow. */
export function ForOwner({ children }: Children): VNode | null {
  return useShared().site.is_viewer ? null : <>{children}</>;
}

/** Says how to load reference data. `kind` is the argument of `skyfollower load`, and `what` is a plural noun. */
export function NeedsReference({ what, kind }: { what: string; kind: string }): VNode {
  if (useShared().site.is_viewer) {
    return <p>{what} come from reference data, which the station's owner can load.</p>;
  }
  return (
    <p>
      {what} come from reference data. If you have not loaded that yet, download it in{" "}
      <SettingsLink part="reference" />, or run{" "}
      <code>skyfollower load {kind} --download</code>. That also fills in the archived flights.
    </p>
  );
}

export function NeedsPosition({ what }: { what: string }): VNode {
  return (
    <p>
      {what} needs the station's position. Pick the place where the antenna stands in{" "}
      <SettingsLink part="position" />.
    </p>
  );
}

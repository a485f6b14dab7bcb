/** Marks and explains a flight of which retention has left only the outline. */
import type { VNode } from "preact";
import type { FlightRecord, FlightSummary } from "../../lib/protocol/flight.ts";
import { units } from "../app/display.ts";
import { Notice } from "../ui/basics.tsx";

/** How far a thinned path may lie from a recorded position, over the ground and in height. */
export function pathErrorText(): string {
  return `${units().distance(50)} sideways and ${units().text("height", 50)} in height`;
}

export function OutlineSign({ flight }: { flight: Pick<FlightSummary, "detail"> }): VNode | null {
  if (flight.detail !== "outline") return null;
  return (
    <span class="tag outline-sign" title="Only the summary and a thinned path are left of this flight">
      outline
    </span>
  );
}

export function OutlineNotice({ flight }: { flight: FlightRecord }): VNode | null {
  if (flight.detail !== "outline") return null;
  const hasLateValues = flight.velocities.length > 0 || Boolean(flight.readings?.length);
  return (
    <Notice tone="info" title="Only the outline of this flight is left">
      {[
        "Its speeds and other readings, and any altitudes that came without a position, were removed to keep the archive within its limits.",
        flight.positions.length > 0 &&
        `The track and the altitudes are a thinned path, with points up to a minute apart, which passes within ${pathErrorText()} of every position that was recorded.`,
        hasLateValues &&
        "The speeds and readings below come from a part of the flight that reached the archive later.",
        "Exports hold the outline too.",
      ].filter(Boolean).join(" ")}
    </Notice>
  );
}

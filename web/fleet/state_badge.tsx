import type { VNode } from "preact";
import type { StatusType } from "../../lib/bus/key.ts";
import { Badge, type Tone } from "../ui/basics.tsx";

const LOOKS: Record<StatusType, [Tone, string]> = {
  "Running": ["good", "Running"],
  "Restart-Success": ["good", "Running"],
  "Suspended": ["warn", "Suspended"],
  "Rebooting": ["warn", "Rebooting"],
  "Restarting": ["warn", "Restarting"],
  "Refused": ["warn", "Refused"],
  "Crashed": ["bad", "Crashed"],
  "Timedout": ["bad", "Timed out"],
  "Stopped": ["idle", "Stopped"],
};

/** It reports on the bus, and takes commands. */
export function isUp(state: StatusType): boolean {
  return state === "Running" || state === "Restart-Success" || state === "Suspended";
}

export function StateBadge({ state }: { state: StatusType }): VNode {
  const [tone, label] = LOOKS[state];
  return <Badge tone={tone}>{label}</Badge>;
}

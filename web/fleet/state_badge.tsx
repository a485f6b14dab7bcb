import type { VNode } from "preact";
import type { StatusType } from "../../lib/bus/key.ts";
import type { InstanceHealth } from "../../lib/protocol/health.ts";
import { TONES } from "../overview/tones.ts";
import { Badge, type Tone } from "../ui/basics.tsx";
import { isUp } from "./instance_state.ts";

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

export function StateBadge({ state }: { state: StatusType }): VNode {
  const [tone, label] = LOOKS[state];
  return <Badge tone={tone}>{label}</Badge>;
}

/**
 * An instance's state. Its health overrides a reported "Running", since the instance may have stalled, hung or lost
 * contact since that report.
 */
export function InstanceBadge(
  { state, health }: { state: StatusType; health: InstanceHealth | undefined },
): VNode {
  if (!isUp(state) || !health || (health.current && health.state !== "failing")) {
    return <StateBadge state={state} />;
  }
  return <Badge tone={TONES[health.state]}>{health.current ? "Held up" : health.label ?? "Unknown"}</Badge>;
}

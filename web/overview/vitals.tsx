/** The backlog, the broker and the processors in a word each, for the overview's tiles and for Today's row. */
import type { VNode } from "preact";
import { waitingSpools } from "../../lib/health/finding.ts";
import { uplinkOf } from "../../lib/protocol/health.ts";
import type { Status } from "../../lib/protocol/status.ts";
import { count, UNKNOWN } from "../app/format.ts";
import { Badge } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { PROCESSOR_TONES, TONES } from "./tones.ts";

interface Props {
  status: Status;
}

export function BacklogFigure({ status }: Props): VNode {
  const [first] = waitingSpools(status);
  const isHeldUp = status.backlog.backlogged || (first && status.health.instances[0].state !== "healthy");
  return (
    <>
      {count(first?.depth ?? 0)}
      {isHeldUp
        ? <Badge tone="warn">Backlogged</Badge>
        : <Badge tone="good">{first ? "Moving" : "Clear"}</Badge>}
    </>
  );
}

export function BrokerFigure({ status: { health, role } }: Props): VNode {
  const uplink = uplinkOf(health);
  if (!uplink) return <span>{role === "standalone" ? "Built in" : UNKNOWN}</span>;
  const tone = TONES[uplink.state];
  return (
    <span class={`verdict ${tone}`}>
      <Icon name={tone} />
      {uplink.state === "unknown" ? "Not known" : uplink.state === "failing" ? "Unavailable" : "Available"}
    </span>
  );
}

export function ProcessorsFigure({ status: { health: { processors } } }: Props): VNode {
  return (
    <>
      {processors?.map(({ id, state }) => (
        <Badge key={id} tone={PROCESSOR_TONES[state]}>
          ID {id}
          {state !== "running" && state !== "unknown" && ` ${state}`}
        </Badge>
      ))}
      {!processors?.length && (processors ? "None" : UNKNOWN)}
    </>
  );
}

import type { VNode } from "preact";
import { Badge, Card } from "../ui/basics.tsx";
import type { Hop } from "./hops.ts";

/** A rate is an average, and would go on for minutes into a server that is gone. */
function Flow({ from, to }: { from: Hop; to: Hop }): VNode {
  const [figure, unit] = from.flow?.split(" ") ?? [];
  return (
    <>
      <b>{figure && to.state === "Unreachable" ? "0" : figure}</b> <span>{unit}</span>
    </>
  );
}

function Path({ hops }: { hops: Hop[] }): VNode {
  return (
    <ol class="pipeline">
      {hops.map((hop, index) => (
        <li key={index}>
          <div class={`hop hop-${hop.tone}`}>
            <strong>{hop.name} {hop.here && <span class="tag">here</span>}</strong>
            <Badge tone={hop.tone}>{hop.state}</Badge>
            <span class="note">{hop.holds}</span>
          </div>
          {index < hops.length - 1 && (
            <div class="flow">
              <Flow from={hop} to={hops[index + 1]} />
            </div>
          )}
        </li>
      ))}
    </ol>
  );
}

export function Pipeline({ paths: [main, relayed] }: { paths: Hop[][] }): VNode {
  return (
    <Card title="Pipeline">
      <Path hops={main} />
      {relayed && <p class="note path-name">From stations that post over HTTP</p>}
      {relayed && <Path hops={relayed} />}
    </Card>
  );
}

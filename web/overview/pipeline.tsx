import type { VNode } from "preact";
import { Badge, Card } from "../ui/basics.tsx";
import type { Hop } from "./hops.ts";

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
              <b>{hop.flow?.split(" ")[0]}</b> <span>{hop.flow?.split(" ")[1]}</span>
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

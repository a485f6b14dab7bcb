/** The diagram of the pipeline's stages, with what each stage holds and what flows between them. */
import type { VNode } from "preact";
import type { Holding, Hop } from "../../lib/protocol/health.ts";
import type { RoleName } from "../../lib/protocol/status.ts";
import { amount, capital, rate } from "../app/format.ts";
import { Badge, Card } from "../ui/basics.tsx";
import { TONES } from "./tones.ts";

function holdingText({ count, unit, place }: Holding): string {
  return count === null ? `${capital(unit)}: not known` : `${amount(count, unit)} ${place}`;
}

function Flow({ flow }: Pick<Hop, "flow">): VNode {
  const [figure, unit] = flow ? rate(flow.per_second, flow.unit).split(" ") : [];
  return (
    <div class="flow">
      <b>{figure}</b> <span>{unit}</span>
    </div>
  );
}

function Path({ hops, here }: { hops: Hop[]; here: RoleName }): VNode {
  return (
    <ol class="pipeline">
      {hops.map((hop, index) => (
        <li key={hop.name}>
          <div class={`hop hop-${TONES[hop.state]}`}>
            <strong>{hop.title} {hop.name === here && <span class="tag">here</span>}</strong>
            <Badge tone={TONES[hop.state]}>{hop.label}</Badge>
            {hop.holds.map((holding) => <span key={holding.unit} class="note">{holdingText(holding)}</span>)}
          </div>
          {index < hops.length - 1 && <Flow flow={hop.flow} />}
        </li>
      ))}
    </ol>
  );
}

export function Pipeline({ paths: [main, relayed], here }: { paths: Hop[][]; here: RoleName }): VNode | null {
  if (!main) return null;
  return (
    <Card title="Pipeline">
      <Path hops={main} here={here} />
      {relayed && <p class="note path-name">From stations that post over HTTP</p>}
      {relayed && <Path hops={relayed} here={here} />}
    </Card>
  );
}

/** The fleet's nodes, instances, processors, tasks and messages, and the audit of its commands. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Fleet } from "../../lib/bus/types.ts";
import type { MergedAudit } from "../../lib/protocol/console.ts";
import { useShared } from "../app/context.ts";
import { amount, dateTime, sentence, shortInstance, UNKNOWN } from "../app/format.ts";
import { type Polled, useApi } from "../app/hooks.ts";
import { chosenZone } from "../app/local_time.ts";
import { Card, MissingPeers, Notice, PageHead } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { Messages } from "./messages.tsx";
import { NodeCard } from "./node_card.tsx";
import { OrderDialog } from "./order_dialog.tsx";
import { OutcomeBadge } from "./order_progress.tsx";
import type { Order } from "./orders.ts";
import { Processors } from "./processors.tsx";
import { Tasks } from "./tasks.tsx";

function Audit({ audit }: { audit: Polled<MergedAudit> }): VNode {
  return (
    <Card title="Audit" aside="The latest commands in the fleet">
      <Loaded from={audit}>
        {({ entries, missing }) => (
          <div class="capped">
            <MissingPeers what="The commands" missing={missing} />
            <Table
              rows={entries}
              keyOf={(entry) => `${entry.command_id} ${entry.key} ${entry.by}`}
              empty={<Empty title="No commands yet" />}
              columns={[
                { head: "Time", class: "extra", cell: (entry) => dateTime(entry.at) },
                {
                  head: "Command",
                  class: "text",
                  cell: (entry) => <Noted note={entry.text}>{entry.key}</Noted>,
                },
                { head: "From", class: "extra", cell: (entry) => shortInstance(entry.from ?? UNKNOWN) },
                { head: "Answered by", class: "extra", cell: (entry) => shortInstance(entry.by || UNKNOWN) },
                { head: "Outcome", cell: (entry) => <OutcomeBadge outcome={entry.outcome} /> },
              ]}
            />
          </div>
        )}
      </Loaded>
    </Card>
  );
}

function summaryOf({ nodes, instances, bus }: Fleet): string {
  const size = `${amount(instances.length, "instances")} on ${amount(nodes.length, "nodes")}`;
  return bus.kind === "local" ? `${size}. Without RabbitMQ, an instance sees only itself.` : size;
}

export function FleetPage(): VNode {
  const polled = useShared().fleet;
  const audit = useApi<MergedAudit>("console/audit", 5_000);
  const [order, setOrder] = useState<Order | null>(null);
  const close = (): void => {
    setOrder(null);
    polled.refresh();
    audit.refresh();
  };
  return (
    <div class="page">
      <PageHead title="Fleet" about={polled.data && `${summaryOf(polled.data)} · ${chosenZone()}`} />
      <Loaded from={polled}>
        {(fleet) => {
          const props = { fleet, onOrder: setOrder };
          return (
            <>
              {!fleet.bus.available && (
                <Notice
                  tone="bad"
                  title="The bus is away: only this instance, its agent and that agent's instances are current and take commands"
                >
                  {fleet.bus.detail && sentence(fleet.bus.detail)}
                </Notice>
              )}
              {fleet.nodes.map((node) => <NodeCard key={node.name} node={node} {...props} />)}
              {fleet.instances.some((one) => one.node === null) && <NodeCard node={null} {...props} />}
              {fleet.bus.kind === "rabbitmq" && <Processors {...props} />}
              <div class="cards">
                <Messages />
                <Tasks {...props} />
              </div>
              <Audit audit={audit} />
            </>
          );
        }}
      </Loaded>
      {order && polled.data && <OrderDialog order={order} fleet={polled.data} onClose={close} />}
    </div>
  );
}

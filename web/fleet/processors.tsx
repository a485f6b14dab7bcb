/** The fleet's processors in their binding order, and which processor can be retired. */
import type { VNode } from "preact";
import type { FleetInstance, FleetProcessor } from "../../lib/bus/types.ts";
import type { ProcessorHealth } from "../../lib/protocol/health.ts";
import { useStatus } from "../app/context.ts";
import { capital, count, UNKNOWN } from "../app/format.ts";
import { PROCESSOR_TONES } from "../overview/tones.ts";
import { Badge, Card } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { OrderButtons, type OrderingProps } from "./order_buttons.tsx";
import { retireOrder } from "./orders.ts";

export function Processors({ fleet, onOrder }: OrderingProps): VNode {
  const instanceOf = ({ instance }: FleetProcessor): FleetInstance | undefined =>
    fleet.instances.find((one) => one.instance === instance);
  const { processors } = useStatus().health;
  const stateOf = ({ id }: FleetProcessor): ProcessorHealth["state"] =>
    processors?.find((one) => one.id === id)?.state ?? "unknown";
  const state = (processor: FleetProcessor): VNode => (
    <Badge tone={PROCESSOR_TONES[stateOf(processor)]}>{capital(stateOf(processor))}</Badge>
  );
  const retirement = (processor: FleetProcessor): VNode | null => {
    if (processor.id !== fleet.retirable_id) return null;
    if (instanceOf(processor)?.supervised) {
      return <OrderButtons orders={[retireOrder(processor.instance)]} fleet={fleet} onOrder={onOrder} />;
    }
    return (
      <span class="muted">
        Next to retire: <code>retire {processor.id}</code>
      </span>
    );
  };
  return (
    <Card title="Processors" aside="In binding order">
      <Table
        rows={fleet.processors}
        keyOf={(processor) => processor.id}
        empty={processors?.length === 0
          ? <Empty title="No processors">Frames wait in RabbitMQ until the first one starts.</Empty>
          : <Empty title="Not known just now" />}
        columns={[
          { head: "ID", cell: (processor) => <b>{processor.id}</b> },
          { head: "State", cell: state },
          { head: "Node", class: "extra", cell: (processor) => processor.node ?? UNKNOWN },
          { head: "Queue", class: "number", cell: (processor) => count(processor.queue_depth) },
          {
            head: "Aircraft",
            class: "number extra",
            cell: (processor) =>
              count(
                processor.alive && stateOf(processor) !== "unknown"
                  ? instanceOf(processor)?.status?.gauges.active_flights
                  : null,
              ),
          },
          { head: "", class: "number text", cell: retirement },
        ]}
      />
      {fleet.processors.length > 0 && (
        <footer>
          {fleet.retirable_id === null
            ? "The only processor cannot be retired."
            : `Processor ${fleet.retirable_id} was bound last, so retiring it moves only its own aircraft.`}
        </footer>
      )}
    </Card>
  );
}

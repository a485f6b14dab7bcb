/** The overview's card of the instances that an agent supervises. */
import type { VNode } from "preact";
import type { NodeReport } from "../../lib/bus/types.ts";
import type { Status } from "../../lib/protocol/status.ts";
import { shortInstance, UNKNOWN } from "../app/format.ts";
import { healthOf } from "../fleet/instance_state.ts";
import { InstanceBadge } from "../fleet/state_badge.tsx";
import { Card } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

export function AgentCard({ node, status }: { node: NodeReport; status: Status }): VNode {
  return (
    <Card title="Supervised here" aside={<a href="#/fleet">Manage</a>}>
      <Table
        rows={node.children}
        keyOf={(child) => child.instance}
        empty={
          <Empty title="No instances on this node">Add one on the Fleet page, or with the installer.</Empty>
        }
        columns={[
          {
            head: "Instance",
            class: "text",
            cell: (child) => (
              <Noted note={child.last_error && `Last failure: ${child.last_error}`}>
                {shortInstance(child.instance)}
              </Noted>
            ),
          },
          {
            head: "State",
            cell: (child) => (
              <InstanceBadge state={child.state} health={healthOf(status, { ...child, node: status.node })} />
            ),
          },
          { head: "PID", class: "number extra", cell: (child) => child.pid ?? UNKNOWN },
          { head: "Restarts", class: "number", cell: (child) => child.restarts },
        ]}
      />
    </Card>
  );
}

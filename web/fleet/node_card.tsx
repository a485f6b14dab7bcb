/** One node of the fleet, with the state and the load of each of its instances. */
import type { VNode } from "preact";
import type { FleetInstance, FleetNode } from "../../lib/bus/types.ts";
import { waitingSpools } from "../../lib/health/finding.ts";
import { useStatus } from "../app/context.ts";
import {
  amount,
  bytes,
  count,
  duration,
  rate,
  secondsBetween,
  shortInstance,
  UNKNOWN,
} from "../app/format.ts";
import { ROLE_WORDS } from "../overview/role_words.ts";
import { Card, ConsoleLink } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { healthOf, isUp } from "./instance_state.ts";
import { OrderButtons, type OrderingProps } from "./order_buttons.tsx";
import { instanceOrders, nodeOrders } from "./orders.ts";
import { InstanceBadge, StateBadge } from "./state_badge.tsx";

/** The instance's main rate. An archiver's rate is a mean over minutes, so a halted archiver is shown as 0 at once. */
function workOf({ role, load }: FleetInstance, isHalted: boolean): string {
  const [counter] = Object.keys(role ? ROLE_WORDS[role].flow : {});
  return counter
    ? rate(isHalted && role === "archiver" ? 0 : load?.rates[counter], counter.split("_")[0])
    : UNKNOWN;
}

/**
 * The depth of the backlog. `start` has three spools and reports only the first as its load, so the others are looked
 * up in its status.
 */
function backlogOf({ load, status }: FleetInstance): string {
  return count(load!.backlog_depth || (status ? waitingSpools(status)[0]?.depth ?? 0 : load!.backlog_depth));
}

function nodeSummary({ agent }: FleetNode): string {
  if (!agent) return "No agent";
  const memory = `${bytes(agent.memory_available_bytes)} of ${bytes(agent.memory_total_bytes)} free`;
  return `Load ${agent.load_average.toFixed(2)} on ${amount(agent.cpus, "cores")} · ${memory} · up ${
    duration(agent.uptime_seconds)
  }`;
}

/** A node with its instances. A null `node` lists the programs on the bus that name no node. */
export function NodeCard({ fleet, node, onOrder }: OrderingProps & { node: FleetNode | null }): VNode {
  const status = useStatus();
  const remarkOn = (one: FleetInstance): string | null =>
    [healthOf(status, one)?.problem, !isUp(one.state) && one.state !== "Timedout" && one.text].filter(Boolean)
      .join(". ") || null;
  const live = (text: (one: FleetInstance) => string) => (one: FleetInstance): string =>
    isUp(one.state) && one.load && healthOf(status, one)?.current !== false ? text(one) : UNKNOWN;
  const aside = node && (
    <>
      <span class="extra">{nodeSummary(node)}</span>
      {(!isUp(node.state) || status.health.instances.some((one) => one.current && one.node === node.name)) &&
        <StateBadge state={node.state} />}
      <OrderButtons orders={nodeOrders(node, fleet)} fleet={fleet} onOrder={onOrder} />
    </>
  );
  const name = (one: FleetInstance): VNode => (
    <Noted note={remarkOn(one)}>
      <ConsoleLink url={one.self ? null : one.console_url}>{shortInstance(one.instance)}</ConsoleLink>{" "}
      {one.self && <span class="tag">here</span>}
    </Noted>
  );
  return (
    <Card title={node ? `Node ${node.name}` : "Others on the bus"} aside={aside}>
      <Table
        rows={fleet.instances.filter((one) => one.node === (node?.name ?? null))}
        keyOf={(one) => one.instance}
        empty={<Empty title="No instances" />}
        columns={[
          { head: "Instance", class: "text lead", cell: name },
          {
            head: "State",
            cell: (one) => <InstanceBadge state={one.state} health={healthOf(status, one)} />,
          },
          {
            head: "For",
            class: "number extra",
            cell: (one) => duration(secondsBetween(one.since, fleet.now)),
          },
          {
            head: "Work",
            class: "number extra",
            cell: live((one) => workOf(one, healthOf(status, one)?.halted ?? false)),
          },
          { head: "Queue", class: "number extra", cell: live(({ load }) => count(load!.queue_depth)) },
          { head: "Backlog", class: "number extra", cell: live(backlogOf) },
          { head: "CPU", class: "number extra", cell: live(({ load }) => `${count(load!.cpu_percent)}%`) },
          { head: "Memory", class: "number extra", cell: live(({ load }) => bytes(load!.memory_bytes)) },
          { head: "Version", class: "extra", cell: (one) => one.version ?? UNKNOWN },
          {
            head: "",
            class: "orders",
            cell: (one) => (
              <OrderButtons orders={instanceOrders(one, fleet)} fleet={fleet} onOrder={onOrder} />
            ),
          },
        ]}
      />
    </Card>
  );
}

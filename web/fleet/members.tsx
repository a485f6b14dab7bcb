import type { VNode } from "preact";
import type { Fleet, FleetInstance, FleetNode, FleetProcessor, TaskReport } from "../../lib/bus/types.ts";
import { waitingSpools } from "../../lib/health/finding.ts";
import type { ProcessorHealth } from "../../lib/protocol/health.ts";
import { useStatus } from "../app/context.ts";
import {
  ago,
  amount,
  bytes,
  capital,
  count,
  duration,
  rate,
  secondsBetween,
  shortInstance,
  UNKNOWN,
} from "../app/format.ts";
import { PROCESSOR_TONES } from "../overview/tones.ts";
import { ROLE_WORDS } from "../overview/units.ts";
import { Badge, Card, ConsoleLink } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { instanceOrders, nodeOrders, type Order, retireOrder, TASK_PURPOSES, taskOrder } from "./orders.ts";
import { canSend } from "./reach.ts";
import { healthOf, InstanceBadge, isUp, StateBadge } from "./state_badge.tsx";

interface Props {
  fleet: Fleet;
  onOrder(order: Order): void;
}

function OrderButtons({ orders, fleet, onOrder }: Props & { orders: Order[] }): VNode | null {
  if (orders.length === 0) return null;
  return (
    <div class="row end">
      {orders.map((order) => (
        <button
          key={order.title}
          type="button"
          aria-label={order.title}
          disabled={!canSend(fleet, order)}
          onClick={() => onOrder(order)}
        >
          {order.label ?? order.verb}
        </button>
      ))}
    </div>
  );
}

function isHeard({ state }: FleetInstance): boolean {
  return isUp(state);
}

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
export function NodeCard({ fleet, node, onOrder }: Props & { node: FleetNode | null }): VNode {
  const status = useStatus();
  const remarkOn = (one: FleetInstance): string | null =>
    [healthOf(status, one)?.problem, !isHeard(one) && one.state !== "Timedout" && one.text].filter(Boolean)
      .join(". ") || null;
  const live = (text: (one: FleetInstance) => string) => (one: FleetInstance): string =>
    isHeard(one) && one.load && healthOf(status, one)?.current !== false ? text(one) : UNKNOWN;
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

export function Processors({ fleet, onOrder }: Props): VNode {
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

function taskRemark({ running_since, every_seconds, last }: TaskReport, now: string): string {
  const repeat = every_seconds === null ? "" : ` Repeats every ${duration(every_seconds)}.`;
  if (running_since) return `Running for ${duration(secondsBetween(running_since, now))}.${repeat}`;
  return (last ? `${last.outcome === "done" ? "Done" : "Failed"} ${ago(last.at, now)}: ${last.text}` : "") +
    repeat;
}

export function Tasks({ fleet, onOrder }: Props): VNode {
  const tasks = fleet.instances.filter(isHeard).flatMap(({ instance, tasks }) =>
    tasks.map((task) => ({ instance, ...task }))
  );
  const button = (task: TaskReport & { instance: string }): VNode => {
    const order = taskOrder(
      task.instance,
      task.name,
      task.running_since !== null || task.every_seconds !== null,
    );
    return <OrderButtons orders={[order]} fleet={fleet} onOrder={onOrder} />;
  };
  return (
    <Card title="Tasks">
      <div class="capped">
        <Table
          rows={tasks}
          keyOf={(task) => `${task.instance} ${task.name}`}
          empty={<Empty title="No running instance offers a task" />}
          columns={[
            {
              head: "Task",
              class: "text",
              cell: (task) => (
                <Noted note={taskRemark(task, fleet.now) || TASK_PURPOSES[task.name]}>{task.name}</Noted>
              ),
            },
            { head: "On", class: "text", cell: (task) => shortInstance(task.instance) },
            { head: "", cell: button },
          ]}
        />
      </div>
    </Card>
  );
}

/** The tasks that the running instances offer. */
import type { VNode } from "preact";
import type { TaskReport } from "../../lib/bus/types.ts";
import { ago, duration, secondsBetween, shortInstance } from "../app/format.ts";
import { Card } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { isUp } from "./instance_state.ts";
import { OrderButtons, type OrderingProps } from "./order_buttons.tsx";
import { TASK_PURPOSES, taskOrder } from "./orders.ts";

function taskRemark({ running_since, every_seconds, last }: TaskReport, now: string): string {
  const repeat = every_seconds === null ? "" : ` Repeats every ${duration(every_seconds)}.`;
  if (running_since) return `Running for ${duration(secondsBetween(running_since, now))}.${repeat}`;
  return (last ? `${last.outcome === "done" ? "Done" : "Failed"} ${ago(last.at, now)}: ${last.text}` : "") +
    repeat;
}

export function Tasks({ fleet, onOrder }: OrderingProps): VNode {
  const tasks = fleet.instances.filter(({ state }) => isUp(state)).flatMap(({ instance, tasks }) =>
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

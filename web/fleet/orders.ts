/** The commands that the Fleet page offers for an instance, a node or a task. */
import {
  type CommandRequest,
  type Fleet,
  type FleetInstance,
  type FleetNode,
  REMOTE_SETTINGS,
} from "../../lib/bus/types.ts";
import { shortInstance } from "../app/format.ts";
import { addOrder } from "./add_order.ts";
import { isUp } from "./instance_state.ts";

export interface OrderField {
  name: string;
  label: string;
  value: string;
  hint?: string;
  required?: boolean;
  choices?: string[];
}

export interface OrderForm {
  effect: string;
  fields?: OrderField[];
}

/** A bus command together with its dialog: its title, its effect, and the fields that the user fills in. */
export interface Order extends CommandRequest, OrderForm {
  verb: string;
  /** The text of the order's button, where the verb alone could be mistaken for another order. */
  label?: string;
  title: string;
  dangerous?: boolean;
  /** True if the order cannot be carried out while RabbitMQ is unreachable, even by this node's own agent. */
  needsBroker?: boolean;
  /** If this note is given, the fields are folded away, and the note is shown above them. */
  folded?: string;
  /** The label of a checkbox that sets `args.force`. */
  forcing?: string;
  /** For an order whose effect and fields depend on what has been chosen. */
  formFor?(typed: Record<string, string>): OrderForm;
  /** The `args` for what was typed into the fields. */
  argsOf?(typed: Record<string, string>): Record<string, unknown>;
}

const SPOOLS_FRAMES = "It keeps reading its feeds, and spools the frames to disk until it is woken.";
const SUSPENSIONS: Record<string, string> = {
  receiver: SPOOLS_FRAMES,
  standalone: SPOOLS_FRAMES,
  processor: "Its queue fills in RabbitMQ, and its aircraft stand still on the map until it is woken.",
};

export const TASK_PURPOSES: Record<string, string | undefined> = {
  "reindex": "Rebuilds the search index from the archive.",
  "retry-set-aside": "Retries the messages that were set aside.",
  "refresh-reference": "Loads the reference data anew.",
  "enrich": "Gives archived flights the registration, type, operator and route that they lack.",
  "adopt-store":
    "Makes this archiver's store the fleet's. It copies no flights, and archivers with the old store stop.",
};

function order(verb: string, command: CommandRequest, effect: string, more: Partial<Order> = {}): Order {
  return { ...command, verb, title: `${verb} ${shortInstance(command.target)}`, effect, ...more };
}

export function retireOrder(instance: string): Order {
  const effect =
    "It drains its queue, hands its open flights to the archiver, and leaves the fleet. Nothing is lost.";
  return order("Retire", { domain: "Process", type: "Delete", target: instance }, effect, {
    dangerous: true,
    needsBroker: true,
    forcing: "Force it, even if it is not running or was not bound last. " +
      "The flights that a stopped processor had open stay in its data folder.",
  });
}

export function instanceOrders(
  { instance, role, id, state, suspendable, supervised, settings }: FleetInstance,
  fleet: Fleet,
): Order[] {
  const command = (type: string): CommandRequest => ({ domain: "Process", type, target: instance });
  const orders: Order[] = [];
  if (state === "Suspended") {
    orders.push(order("Wake", command("Wake"), "It takes up its work, with what has waited first."));
  } else if (suspendable && isUp(state)) {
    orders.push(
      order("Suspend", command("Suspend"), SUSPENSIONS[role ?? ""] ?? "Its work waits until it is woken."),
    );
  }
  if (role === null) return orders;
  if (supervised || isUp(state)) {
    orders.push(
      order(
        "Reboot",
        command("Reboot"),
        "It stops cleanly, reads its settings again and starts. Nothing is lost.",
        {
          folded:
            "A blank field takes the value that the node sets for all its instances, or else the default.",
          fields: supervised
            ? REMOTE_SETTINGS.map((name) => ({ name, label: name, value: settings[name] ?? "" }))
            : [],
          argsOf(typed): Record<string, unknown> {
            const changed = Object.entries(typed).filter(([name, value]) => value !== (settings[name] ?? ""));
            return changed.length > 0 ? { settings: Object.fromEntries(changed) } : {};
          },
        },
      ),
    );
  }
  // The card "Processors" offers to retire the processor that was bound last. Any other processor is offered here,
  // but only while it is down, so that a broken one can still be removed.
  const isOnlyProcessor = fleet.processors.length === 1 && fleet.processors[0].id === id;
  if (supervised && role === "processor" && !isUp(state) && id !== fleet.retirable_id && !isOnlyProcessor) {
    orders.push(retireOrder(instance));
  }
  if (supervised && role !== "processor" && role !== "agent") {
    orders.push(
      order("Delete", command("Delete"), "It is stopped and taken off its node. Its data folder is kept.", {
        dangerous: true,
      }),
    );
  }
  return orders;
}

export function nodeOrders({ name, state, agent }: FleetNode, fleet: Fleet): Order[] {
  if (!agent) return [];
  const command = (type: string): CommandRequest => ({ domain: "HW", type, target: name });
  // If the machine that fell asleep runs the broker, no report of its sleep can have arrived.
  const isUnheard = !fleet.bus.available && !fleet.instances.some((one) => one.self && one.node === name);
  if (!isUp(state) || state === "Suspended" || isUnheard) {
    return [order("Wake", command("Wake"), "Another node's agent sends it a Wake-on-LAN packet.")];
  }
  const effect = "This acts on the whole machine, through the program that its owner configured.";
  return [
    addOrder(fleet, name),
    ...agent.hw_commands.map((type) =>
      order(type, command(type), effect, {
        dangerous: true,
        label: `${type} machine`,
        title: `${type} the machine ${name}`,
      })
    ),
  ];
}

export function taskOrder(instance: string, task: string, isActive: boolean): Order {
  const command = { domain: "Task", target: task, args: { instance } } as const;
  const where = `${task} on ${shortInstance(instance)}`;
  if (isActive) {
    return order("Stop", { ...command, type: "Cancel" }, "It is ended, and not repeated.", {
      title: `Stop ${where}`,
    });
  }
  const movesFleet = task === "adopt-store";
  return order(
    "Start",
    { ...command, type: "Start" },
    `${TASK_PURPOSES[task] ?? ""}${movesFleet ? "" : " It runs beside the instance's own work."}`,
    {
      title: `Start ${where}`,
      dangerous: movesFleet,
      fields: movesFleet
        ? []
        : [{ name: "every", label: "Repeat every (seconds; blank for once)", value: "" }],
      // Text that is not a number is sent unchanged, so that the server's refusal can quote it.
      argsOf: ({ every }) => ({ instance, ...(every && { every_seconds: Number(every) || every }) }),
    },
  );
}

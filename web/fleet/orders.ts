import {
  type CommandRequest,
  type FleetInstance,
  type FleetNode,
  REMOTE_SETTINGS,
} from "../../lib/bus/types.ts";
import { shortInstance } from "../app/format.ts";
import { isUp } from "./state_badge.tsx";

export interface OrderField {
  name: string;
  label: string;
  value: string;
  choices?: string[];
}

/** A command as it is offered: what it is called, what it will do, and what it asks first. */
export interface Order extends CommandRequest {
  verb: string;
  /** Its button's text, where the verb alone could be taken for another order. */
  label?: string;
  title: string;
  effect: string;
  dangerous?: boolean;
  fields?: OrderField[];
  /** The `args` for what was typed into the fields. */
  argsOf?(typed: Record<string, string>): Record<string, unknown>;
}

const ROLES = ["processor", "receiver", "archiver", "relay", "store", "bridge"];
const SUSPENSIONS: Record<string, string> = {
  receiver: "It keeps reading its feeds, and spools the frames to disk until it is woken.",
  standalone: "It keeps reading its feeds, and spools the frames to disk until it is woken.",
  processor: "Its queue fills in RabbitMQ, and its aircraft stand still on the map until it is woken.",
};

export const TASK_PURPOSES: Record<string, string | undefined> = {
  "reindex": "Rebuilds the search index from the archive.",
  "retry-set-aside": "Tries the messages that were set aside again.",
  "refresh-reference": "Loads the reference data anew.",
};

function order(verb: string, command: CommandRequest, effect: string, more: Partial<Order> = {}): Order {
  return { ...command, verb, title: `${verb} ${shortInstance(command.target)}`, effect, ...more };
}

export function retireOrder(instance: string): Order {
  const effect =
    "It drains its queue, hands its open flights to the archiver, and leaves the fleet. Nothing is lost.";
  return order("Retire", { domain: "Process", type: "Delete", target: instance }, effect, {
    dangerous: true,
  });
}

export function instanceOrders(
  { instance, role, state, suspendable, supervised, settings }: FleetInstance,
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
  if (supervised && role !== "processor" && role !== "agent") {
    orders.push(
      order("Delete", command("Delete"), "It is stopped and taken off its node. Its data folder is kept.", {
        dangerous: true,
      }),
    );
  }
  return orders;
}

export function nodeOrders({ name, state, agent }: FleetNode): Order[] {
  if (!agent) return [];
  const command = (type: string): CommandRequest => ({ domain: "HW", type, target: name });
  if (!isUp(state) || state === "Suspended") {
    return [order("Wake", command("Wake"), "Another node's agent sends it a Wake-on-LAN packet.")];
  }
  const add = order(
    "Add",
    { domain: "Process", type: "Add", target: name },
    "A processor takes the next ID of the fleet, and a share of the aircraft.",
    {
      label: "Add instance",
      title: `Add an instance on ${name}`,
      fields: [
        { name: "role", label: "Role", value: "processor", choices: ROLES },
        { name: "name", label: "Name (not for a processor)", value: "" },
        { name: "sources", label: "RECEIVER_SOURCES (for a receiver)", value: "" },
      ],
      argsOf: ({ role, name, sources }) => ({
        role,
        ...(name && role !== "processor" && { name }),
        ...(sources && role === "receiver" && { settings: { RECEIVER_SOURCES: sources } }),
      }),
    },
  );
  const effect = "This acts on the whole machine, through the program that its owner configured.";
  return [
    add,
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
  return order(
    "Start",
    { ...command, type: "Start" },
    `${TASK_PURPOSES[task] ?? ""} It runs beside the instance's own work.`,
    {
      title: `Start ${where}`,
      fields: [{ name: "every", label: "Repeat every (seconds; blank for once)", value: "" }],
      // What is not a number goes as typed, so that the refusal can quote it.
      argsOf: ({ every }) => ({ instance, ...(every && { every_seconds: Number(every) || every }) }),
    },
  );
}

/** What this console can still reach when the broker, or its own instance, is gone. */
import type { Fleet, FleetInstance } from "../../lib/bus/types.ts";
import { isUp } from "./instance_state.ts";
import type { Order } from "./orders.ts";

/** An agent and its children pass commands to each other through pipes, which need no broker. */
function isPiped({ role, supervised }: FleetInstance): boolean {
  return supervised || role === "agent";
}

/** Whether this console can have the order carried out now. */
export function canSend(
  { bus, instances }: Fleet,
  { domain, type, target, args, needsBroker }: Order,
): boolean {
  if (bus.available) return true;
  const self = instances.find((one) => one.self);
  if (!self || needsBroker) return false;
  const addressee = domain === "Task" ? args?.instance : target;
  if (addressee === self.instance) return true;
  if (!isPiped(self)) return false;
  // This node's agent wakes another machine.
  if (addressee === self.node || (domain === "HW" && type === "Wake")) return true;
  return instances.some((one) => one.instance === addressee && one.node === self.node && isPiped(one));
}

/** The console to use once this one ends: that of this node's agent, or else that of any instance that is up. */
export function otherConsole({ instances }: Fleet): FleetInstance | undefined {
  const node = instances.find((one) => one.self)?.node;
  const others = instances.filter((one) => !one.self && one.console_url && isUp(one.state));
  return others.find((one) => one.role === "agent" && one.node === node) ?? others.at(0);
}

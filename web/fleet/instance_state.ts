/** What the bus and the health check say about an instance. */
import type { StatusType } from "../../lib/bus/key.ts";
import type { InstanceHealth } from "../../lib/protocol/health.ts";
import type { Status } from "../../lib/protocol/status.ts";

/** Whether an instance or a node in this state reports on the bus and takes commands. */
export function isUp(state: StatusType): boolean {
  return state === "Running" || state === "Restart-Success" || state === "Suspended";
}

export function healthOf(
  { health }: Status,
  { instance, node }: Pick<InstanceHealth, "instance" | "node">,
): InstanceHealth | undefined {
  return health.instances.find((one) => one.instance === instance && one.node === node);
}

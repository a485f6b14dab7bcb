import type { RoleName } from "./status.ts";

/** Where each role listens unless HTTP_PORT says otherwise. A processor adds its ID. */
export const DEFAULT_PORTS: Readonly<Record<RoleName, number>> = {
  standalone: 8090,
  receiver: 8091,
  archiver: 8092,
  agent: 8093,
  relay: 8094,
  store: 8095,
  bridge: 8096,
  processor: 8100,
};

export function defaultPortOf(role: RoleName, id: string | number): number {
  return DEFAULT_PORTS[role] + (role === "processor" ? Number(id) : 0);
}

import type { Status } from "../protocol/status.ts";
import type { Health } from "../runtime/health.ts";
import type { Spool } from "./spool.ts";

/** Shows `spool` as the role's backlog, and its disk for as long as that is in trouble. */
export function reportBacklog(status: Status, spool: Spool, backlogged: boolean, disk: Health): void {
  const backlog = spool.status();
  const { depth, bytes, oldest_at } = backlog;
  status.backlog = { backlogged, depth, bytes, oldest_at };
  status.spools.unshift(backlog);
  if (!disk.available) status.dependencies.push(disk.status());
}

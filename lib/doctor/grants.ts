/** What each kind of RabbitMQ account needs. The installer grants this, and `doctor` checks it. */
import type { InstanceSpec } from "../agent/layout.ts";
import { EXCHANGES } from "../bus/key.ts";
import { ARCHIVE_QUEUE, FRAMES_EXCHANGE, UNROUTABLE } from "../protocol/names.ts";
import type { Permission } from "../transport/amqp/permissions.ts";

export const ACCOUNT_KINDS = ["receiver", "processor", "archiver"] as const;
export type AccountKind = (typeof ACCOUNT_KINDS)[number];

/** A bridge publishes frames, as a receiver does. The other roles need no broker. */
export function accountKindOf(role: InstanceSpec["role"]): AccountKind | undefined {
  return role === "bridge" ? "receiver" : ACCOUNT_KINDS.find((kind) => kind === role);
}

export function accountName(kind: AccountKind): string {
  return `skyfollower-${kind}`;
}

/** In these names, "*" stands for any text. */
const BUS_QUEUES = "skyfollower-bus.*";
export const BUS: readonly string[] = [BUS_QUEUES, ...EXCHANGES];
const FRAMES = [FRAMES_EXCHANGE, UNROUTABLE];
const PROCESSOR_QUEUES = "skyfollower-message-processor-*";
/** The default exchange reaches any queue by name, so only processors may write to it. */
const DEFAULT_EXCHANGE = "amq.default";

export const GRANTS: Record<AccountKind, Record<Permission, string[]>> = {
  receiver: {
    configure: [...FRAMES, BUS_QUEUES],
    write: [...FRAMES, ...BUS.filter((name) => name !== "Commands")],
    read: [...FRAMES, ...BUS],
  },
  // Agents, `retire`, `send` and `watch` use this account too.
  processor: {
    configure: [...FRAMES, PROCESSOR_QUEUES, ARCHIVE_QUEUE, "skyfollower-lock.*", ...BUS],
    write: [...FRAMES, PROCESSOR_QUEUES, DEFAULT_EXCHANGE, ...BUS],
    read: [...FRAMES, PROCESSOR_QUEUES, ...BUS],
  },
  archiver: {
    // Counting a processor's queue takes some permission on it. "write" only allows binding it.
    configure: [ARCHIVE_QUEUE, `skyfollower-lock.${ARCHIVE_QUEUE}`, ...BUS],
    write: [PROCESSOR_QUEUES, ...BUS],
    read: [ARCHIVE_QUEUE, ...BUS],
  },
};

/** The grants of an account that every role shares. They cover all that the Python SkyFollower's programs use, too. */
export const WHOLE_FLEET: readonly string[] = [
  "skyfollower-*",
  "adsb*",
  ARCHIVE_QUEUE,
  DEFAULT_EXCHANGE,
  ...EXCHANGES,
];

/** The regular expression that RabbitMQ takes for these names. */
export function patternOf(names: readonly string[]): string {
  return `^(${names.map((name) => name.replaceAll(".", "\\.").replaceAll("*", ".*")).join("|")})$`;
}

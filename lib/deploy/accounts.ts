import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { EXCHANGES } from "../bus/key.ts";
import { ARCHIVE_QUEUE, FRAMES_EXCHANGE, UNROUTABLE } from "../protocol/names.ts";
import type { InstanceRole } from "./roles.ts";

export const ACCOUNT_KINDS = ["receiver", "processor", "archiver"] as const;
export type AccountKind = (typeof ACCOUNT_KINDS)[number];

export interface Account {
  kind: AccountKind;
  name: string;
  password: string;
}

/** A bridge publishes frames, as a receiver does. The other roles need no broker. */
export function accountKindOf(role: InstanceRole): AccountKind | undefined {
  return role === "bridge" ? "receiver" : ACCOUNT_KINDS.find((kind) => kind === role);
}

export function accountName(kind: AccountKind): string {
  return `skyfollower-${kind}`;
}

const BUS_QUEUES = String.raw`skyfollower-bus\..*`;
const BUS = [BUS_QUEUES, ...EXCHANGES];
const FRAMES = [FRAMES_EXCHANGE, UNROUTABLE];
const PROCESSOR_QUEUES = String.raw`skyfollower-message-processor-\d+`;
const LOCKS = String.raw`skyfollower-lock\..*`;
/** Through it an account reaches any queue by name, so only processors get it. */
const DEFAULT_EXCHANGE = String.raw`amq\.default`;

const GRANTS: Record<AccountKind, Record<"configure" | "write" | "read", string[]>> = {
  receiver: {
    configure: [...FRAMES, BUS_QUEUES],
    write: [...FRAMES, ...BUS.filter((name) => name !== "Commands")],
    read: [...FRAMES, ...BUS],
  },
  // Agents, `retire`, `send` and `watch` use this one too.
  processor: {
    configure: [...FRAMES, PROCESSOR_QUEUES, ARCHIVE_QUEUE, LOCKS, ...BUS],
    write: [...FRAMES, PROCESSOR_QUEUES, DEFAULT_EXCHANGE, ...BUS],
    read: [...FRAMES, PROCESSOR_QUEUES, ...BUS],
  },
  archiver: {
    // Counting a processor's queue takes some permission on it. "write" only allows binding it.
    configure: [ARCHIVE_QUEUE, String.raw`skyfollower-lock\.${ARCHIVE_QUEUE}`, ...BUS],
    write: [PROCESSOR_QUEUES, ...BUS],
    read: [ARCHIVE_QUEUE, ...BUS],
  },
};

function sha256(...parts: (string | Uint8Array)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
}

/** RabbitMQ's salted SHA-256. The salt follows from the account, so that a second run writes the same file. */
function passwordHash({ name, password }: Account): string {
  const salt = sha256(name, "\0", password).subarray(0, 4);
  return Buffer.concat([salt, sha256(salt, password)]).toString("base64");
}

/** What RabbitMQ loads at each start. With definitions, it creates no guest account. */
export function definitionsOf(accounts: Account[]): string {
  const only = (names: string[]): string => `^(${names.join("|")})$`;
  const definitions = {
    vhosts: [{ name: "/" }],
    users: accounts.map((account) => ({
      name: account.name,
      password_hash: passwordHash(account),
      hashing_algorithm: "rabbit_password_hashing_sha256",
      tags: [],
    })),
    permissions: accounts.map(({ name: user, kind }) => {
      const { configure, write, read } = GRANTS[kind];
      return { user, vhost: "/", configure: only(configure), write: only(write), read: only(read) };
    }),
    // A receiver may not declare these, and may be the first to connect.
    exchanges: EXCHANGES.map((name) => {
      return { name, vhost: "/", type: "topic", durable: true, auto_delete: false, arguments: {} };
    }),
  };
  return `${JSON.stringify(definitions, null, 2)}\n`;
}

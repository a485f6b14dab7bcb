import { Failure } from "../base/errors.ts";
import { FRAMES_EXCHANGE, processorName, PYTHON_ARCHIVE_QUEUE } from "../protocol/names.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { shellWord } from "../runtime/shell_word.ts";
import { hasRedis } from "../state/open.ts";
import type { Session } from "../transport/amqp/link.ts";
import { isPermitted, type Permission, PERMISSIONS } from "../transport/amqp/permissions.ts";
import { inspectIfPermitted } from "../transport/amqp/topology.ts";
import type { Verdict } from "./finding.ts";
import {
  ACCOUNT_KINDS,
  type AccountKind,
  accountName,
  BUS,
  GRANTS,
  patternOf,
  WHOLE_FLEET,
} from "./grants.ts";

interface Need {
  permission: Permission;
  name: string;
}

/** A role that sends no frames to the broker, such as a relay, needs only the part of a receiver's account that is for the bus. */
async function lacksOf(session: Session, kind: AccountKind, carriesFrames: boolean): Promise<Need[]> {
  const needs = PERMISSIONS.flatMap((permission) =>
    GRANTS[kind][permission].map((name) => ({ permission, name }))
  );
  if (kind === "archiver" && await inspectIfPermitted(session, PYTHON_ARCHIVE_QUEUE)) {
    needs.push({ permission: "read", name: PYTHON_ARCHIVE_QUEUE });
  }
  const lacks: Need[] = [];
  for (const need of needs) {
    if (kind === "receiver" && !carriesFrames && !BUS.includes(need.name)) continue;
    if (!await isPermitted(session, need.permission, need.name.replace("*", "1"))) lacks.push(need);
  }
  return lacks;
}

/** Without the other permissions a role does its own work, but is cut off from the fleet's commands and view. */
function stopsTheRole(kind: AccountKind, { permission, name }: Need): boolean {
  if (kind === "receiver") return permission === "write" && name === FRAMES_EXCHANGE;
  return !BUS.includes(name) && !(kind === "archiver" && permission === "write");
}

async function remedyOf(session: Session, kind: AccountKind): Promise<string> {
  const { account, vhost } = session.address;
  const madeFor = ACCOUNT_KINDS.find((other) => accountName(other) === account);
  if (madeFor && madeFor !== kind) return `use the account in the core's core/accounts/${kind}.env`;
  // The command replaces all of the account's permissions, so it must not take any from roles that share the account.
  const isStation = kind === "receiver" && !await isPermitted(session, "read", processorName(1));
  const patterns = PERMISSIONS.map((permission) =>
    patternOf(isStation ? GRANTS.receiver[permission] : WHOLE_FLEET)
  );
  const words = ["rabbitmqctl", "set_permissions", "-p", vhost, account, ...patterns];
  const command = words.map(shellWord).join(" ");
  return madeFor
    ? `on the core's node, run \`skyfollower install --upgrade\` and the commands that it prints; on another broker, run \`${command}\``
    : `on the broker, run \`${command}\``;
}

function likelyKind(settings: Settings): AccountKind {
  return settings.S3_BUCKET !== undefined ? "archiver" : hasRedis(settings) ? "processor" : "receiver";
}

/** Tries each permission that an account of the `wanted` kind needs. Without a kind, an account that suits any one role passes. */
export async function judgePermissions(
  session: Session,
  settings: Settings,
  wanted: AccountKind | undefined,
  carriesFrames: boolean,
): Promise<Verdict> {
  const { account } = session.address;
  const lacksByKind = new Map<AccountKind, Need[]>();
  for (const kind of wanted ? [wanted] : ACCOUNT_KINDS) {
    lacksByKind.set(kind, await lacksOf(session, kind, carriesFrames));
  }
  const suited = [...lacksByKind].filter(([, lacks]) => lacks.length === 0).map(([kind]) => kind);
  const isSuited = wanted
    ? suited.length > 0
    : suited.some((kind) => kind !== "receiver" || likelyKind(settings) === kind);
  if (isSuited && wanted) return `"${account}" has all that this role needs`;
  if (isSuited) return `"${account}" has all that is needed to run: ${suited.join(", ")}`;

  const kind = wanted ?? likelyKind(settings);
  const lacks = lacksByKind.get(kind)!;
  const listed = PERMISSIONS.flatMap((permission) => {
    const names = lacks.filter((need) => need.permission === permission).map(({ name }) => name);
    return names.length > 0 ? `${permission} on ${names.join(", ")}` : [];
  });
  const remedy = await remedyOf(session, kind);
  const text = `"${account}" lacks ${listed.join("; ")}: ${remedy}`;
  if (lacks.some((need) => stopsTheRole(kind, need))) throw new Failure(text);
  return { warning: text };
}

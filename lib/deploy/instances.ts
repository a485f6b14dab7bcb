/** Asks for one role's settings, and sorts them into the node's env files. */
import { layered, type Texts } from "../agent/launch.ts";
import type { InstanceSpec, NamedRole } from "../agent/layout.ts";
import { UsageError } from "../base/errors.ts";
import { isLoopback } from "../http/address.ts";
import { ACCOUNT_KINDS, accountKindOf, accountName } from "./accounts.ts";
import { Answers } from "./answers.ts";
import { localAccount } from "./core.ts";
import type { Draft } from "./draft.ts";
import type { Job, Runner } from "./job.ts";
import { assignPorts, portOf } from "./ports.ts";
import { chooseProcessors } from "./processors.ts";
import { askAboutRetention } from "./retention.ts";
import { type InstanceRole, usesSetting } from "./roles.ts";
import { askAbout } from "./topics.ts";

const ACCOUNT = /^RABBITMQ_(USERNAME|PASSWORD)$/;
const AGENTS_OWN = /^(HW|WAKE)_/;
const INSTANCES_OWN = /^((RECEIVER|RELAY|STORE|S3|AWS|ARCHIVE)_|INSTANCE_ID$|CONSOLE_URL$)/;
/** What Process.Add copies to a second instance of a role, which must go on matching the first. */
const LENT = /^(S3_|AWS_|ARCHIVE_|RABBITMQ_(USERNAME|PASSWORD)$|RELAY_(URLS|TOKEN|POST_TOKEN|CA_FILE)$)/;
/** Asked once for the whole node. */
const NODE_WIDE = /^(NODE_NAME|HTTP_HOST|ADMIN_TOKEN|LATITUDE|LONGITUDE|ELEVATION_FT|TIMEZONE|MQTT_\w+)$/;

export interface PlannedRole {
  specs: InstanceSpec[];
  /** What has to happen at the servers before the files appear. */
  prepare?: { what: string; run(): Promise<void> };
}

function only(values: Texts, keep: (name: string) => boolean): Texts {
  return Object.fromEntries(Object.entries(values).filter(([name]) => keep(name)));
}

/** What the node's files already say for a role, the nearest source last. */
function earlierAnswers(draft: Draft, role: InstanceRole, own: InstanceSpec | undefined): Texts {
  const kind = accountKindOf(role);
  const shared = draft.get(draft.layout.sharedEnvFile);
  const anothersAccount = ACCOUNT_KINDS.some((other) =>
    other !== kind && accountName(other) === shared.RABBITMQ_USERNAME
  );
  const inPool = role === "store" || role === "bridge";
  const pool = draft.instances.filter((spec) => inPool && ["relay", "store", "bridge"].includes(spec.role))
    .map((spec) => {
      const { RELAY_TOKEN = "", RELAY_URLS = "" } = draft.get(spec.envFile);
      const ownAddress = `http://127.0.0.1:${portOf(draft, spec)}`;
      return { RELAY_TOKEN, RELAY_URLS: spec.role === "relay" ? ownAddress : RELAY_URLS };
    });
  const earlier = layered(
    kind ? localAccount(draft, kind) : {},
    only(shared, (name) => !(anothersAccount && ACCOUNT.test(name))),
    ...pool,
    own ? draft.get(own.envFile) : {},
  );
  return only(earlier, (name) => usesSetting(role, name));
}

async function askAboutNode(answers: Answers, role: InstanceRole, runner: Runner): Promise<void> {
  await answers.ask("NODE_NAME", { fallback: Deno.hostname() });
  if (runner === "systemd" && !answers.isSettled("HTTP_HOST")) {
    const earlier = answers.get("HTTP_HOST");
    const wasOpen = earlier !== "" && !isLoopback(earlier);
    const what = role === "relay" || role === "store" ? `this ${role}` : "the consoles";
    const open = await answers.dialog.confirm(`Should other machines reach ${what}?`, wasOpen);
    answers.values.HTTP_HOST = open === wasOpen ? earlier : open ? "0.0.0.0" : "";
  }
  if (runner === "compose" || !isLoopback(answers.settings.HTTP_HOST)) {
    const note = role === "standalone"
      ? undefined
      : "The consoles' password; nodes that share it merge their views";
    await answers.ask("ADMIN_TOKEN", { generated: true, note });
  }
}

/** The instance of a role that an earlier install made, as opposed to those that Process.Add has put beside it. */
function installedInstance(draft: Draft, role: NamedRole): InstanceSpec | undefined {
  const present = draft.instances.filter((spec) => spec.role === role);
  const { instance } = draft.layout.instance(role, draft.get(draft.layout.sharedEnvFile).NODE_NAME);
  return present.find((spec) => spec.instance === instance) ?? present.at(0);
}

/** The installer gives a node one instance of a role, but a receiver for each station name. */
async function namedInstance(
  { draft, dialog }: Job,
  role: NamedRole,
  answers: Answers,
): Promise<InstanceSpec> {
  const present = draft.instances.filter((spec) => spec.role === role);
  const node = answers.get("NODE_NAME");
  const isStation = role === "receiver" || role === "standalone";
  const name = isStation ? await answers.ask("RECEIVER_NAME", { fallback: node }) : node;
  if (role !== "receiver") return installedInstance(draft, role) ?? draft.layout.instance(role, node);
  const fresh = draft.layout.instance(role, name);
  const known = present.find((spec) => draft.get(spec.envFile).RECEIVER_NAME === name);
  if (known) return known;
  const namesake = draft.get(fresh.envFile).RECEIVER_NAME;
  if (namesake) throw new UsageError(`RECEIVER_NAME "${name}" is too like this node's "${namesake}"`);
  const others = present.filter(({ instance }) => instance !== fresh.instance).map(({ instance }) =>
    instance
  );
  if (others.length > 0) dialog.tell("warning", `this adds a receiver beside ${others.join(", ")}`);
  return fresh;
}

export async function planRole(job: Job, role: InstanceRole, runner: Runner): Promise<PlannedRole> {
  const { draft, dialog, options } = job;
  const answers = new Answers(dialog, only(job.given, (name) => usesSetting(role, name)));
  const sibling = role === "processor" ? undefined : installedInstance(draft, role);
  answers.offer(earlierAnswers(draft, role, sibling));
  await askAboutNode(answers, role, runner);
  const named = role === "processor" ? undefined : await namedInstance(job, role, answers);
  if (named && draft.has(named.envFile)) answers.offer(earlierAnswers(draft, role, named));
  await askAbout(role, answers, options.check);
  if (named && usesSetting(role, "ARCHIVE_MAX_BYTES")) await askAboutRetention(job, named, answers, runner);
  const planned = named ? { specs: [named] } : await chooseProcessors(job, answers.settings);

  // What was offered and never asked, such as the core's queue type, is needed too.
  const kind = accountKindOf(role);
  const queueType = kind && answers.get("RABBITMQ_QUEUE_TYPE");
  const { HTTP_PORT, ...values }: Texts = {
    ...queueType && { RABBITMQ_QUEUE_TYPE: queueType },
    ...answers.values,
  };
  if (named && role !== "receiver") keepTwinsAlike(draft, named, only(values, (name) => LENT.test(name)));
  sortIntoFiles(draft, role, planned.specs, values);
  assignPorts(draft, planned.specs, HTTP_PORT, runner);
  Object.assign(job.given, only(values, (name) => NODE_WIDE.test(name)));
  return planned;
}

/**
 * Process.Add copies a bucket, an account or a token from `first` to each instance that it adds. When those `values`
 * change, each instance of the role that still has the old ones gets the new ones.
 */
function keepTwinsAlike(draft: Draft, first: InstanceSpec, values: Texts): void {
  const before = draft.get(first.envFile);
  for (const { role, instance, envFile } of draft.instances) {
    if (role !== first.role || instance === first.instance) continue;
    const own = draft.get(envFile);
    // Half of an account, or a bucket with another's keys, would be of no use.
    const isAlike = (group: string): boolean =>
      Object.keys(values).filter((name) => groupOf(name) === group).every((name) =>
        own[name] === before[name]
      );
    // The limits are those of one archive, which instances share only in a bucket.
    const sharesArchive = Boolean(own.S3_BUCKET) && isAlike("AWS");
    const follows = (group: string): boolean => isAlike(group) && (group !== "ARCHIVE" || sharesArchive);
    draft.set(envFile, only(values, (name) => follows(groupOf(name))));
  }
}

/** Settings that only work together, such as a bucket and its keys, are in one group. */
function groupOf(name: string): string {
  return name === "RELAY_URLS" ? name : name.replace(/^S3_/, "AWS_").split("_")[0];
}

function sortIntoFiles(draft: Draft, role: InstanceRole, specs: InstanceSpec[], values: Texts): void {
  const { sharedEnvFile, agentEnvFile } = draft.layout;
  // The agent, and what Process.Add starts, use the shared account: a processor's once the node has one.
  const sharedAccount = draft.get(sharedEnvFile).RABBITMQ_USERNAME;
  const sharesAccount = role === "processor" || !sharedAccount || sharedAccount === values.RABBITMQ_USERNAME;
  const isOwn = (name: string): boolean =>
    ACCOUNT.test(name) ? role !== "processor" : INSTANCES_OWN.test(name);
  const isShared = (name: string): boolean =>
    ACCOUNT.test(name) ? sharesAccount : !isOwn(name) && !AGENTS_OWN.test(name);
  const before = draft.get(sharedEnvFile);
  const sharedValues = only(values, isShared);
  for (const spec of specs) {
    // An instance's own line would hide the answer. It takes the answer, and the other instances keep theirs.
    const overrides = role === "processor" ? {} : draft.get(spec.envFile);
    for (const name of Object.keys(overrides)) {
      if (name in before && !ACCOUNT.test(name)) delete sharedValues[name];
    }
    draft.add(spec);
    draft.set(spec.envFile, only(values, (name) => isOwn(name) || name in overrides));
  }
  draft.set(sharedEnvFile, sharedValues);
  const agentValues = only(values, (name) => AGENTS_OWN.test(name));
  if (Object.keys(agentValues).length > 0) draft.set(agentEnvFile, agentValues);
}

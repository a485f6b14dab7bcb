import { homedir } from "node:os";
import { join, relative } from "node:path";
import type { Texts } from "../agent/launch.ts";
import { type InstanceSpec, NodeLayout } from "../agent/layout.ts";
import { UsageError } from "../base/errors.ts";
import { isMachineOnly } from "../doctor/host_names.ts";
import { listenerUrl } from "../http/address.ts";
import { exists } from "../runtime/files.ts";
import { parsed } from "../runtime/settings/kinds.ts";
import { generateSecret } from "./answers.ts";
import { INSTANCES_FILE, planCompose } from "./compose.ts";
import { planCore, reconfiguredServers } from "./core.ts";
import { Cancelled, type Dialog } from "./dialog.ts";
import { Draft } from "./draft.ts";
import { planHostAddresses } from "./host_addresses.ts";
import { type PlannedRole, planRole } from "./instances.ts";
import type { InstallOptions, Job, Runner } from "./job.ts";
import { nextSteps, type Outcome, restartSteps, type Running } from "./next_steps.ts";
import { planProgram } from "./program.ts";
import { adviseOnMinio } from "./retention.ts";
import { type InstallRole, ROLE_CHOICES, usesSetting } from "./roles.ts";
import { planUnit } from "./systemd.ts";

export const NODE_ADDRESS = parsed(
  "a host name or IPv4 address, with no scheme or port",
  (typed) => /^[\w.-]+$/.exec(typed)?.[0],
);

function isNode(layout: NodeLayout): boolean {
  return [...layout.settingsPaths, join(layout.root, "core", "accounts")].some(exists);
}

async function askRoot(options: InstallOptions, dialog: Dialog): Promise<NodeLayout> {
  const typed = options.root ?? await dialog.ask({
    message: "The node's folder, for its settings and data",
    flag: "--root",
    offered: isNode(new NodeLayout(".")) ? Deno.cwd() : join(homedir(), "skyfollower-node"),
    required: true,
  });
  const layout = new NodeLayout(typed.replace(/^~(?=\/|$)/, homedir()));
  if (exists(layout.root) && !Deno.statSync(layout.root).isDirectory) {
    throw new UsageError(`${layout.root} is a file, and a node needs a folder`);
  }
  return layout;
}

/** In the order of the list, so that a role is offered what the core or relay of the same run has made. */
async function askRoles({ options, dialog, draft }: Job): Promise<InstallRole[]> {
  const roles = options.role ?? [
    await dialog.choose({
      message: "What should this node run?",
      flag: "--role",
      options: ROLE_CHOICES,
      offered: dialog.interactive ? draft.instances[0]?.role : undefined,
    }),
  ];
  if ((options.existing ?? options.add ?? options.replace) !== undefined && !roles.includes("processor")) {
    throw new UsageError("--existing, --add and --replace go with --role processor");
  }
  return ROLE_CHOICES.map(({ value }) => value).filter((role) => roles.includes(role));
}

function runningOn(draft: Draft): Running | undefined {
  const instances = draft.instances.map(({ instance }) => instance);
  if (draft.has(draft.path(INSTANCES_FILE))) return { runner: "compose", instances };
  return instances.length > 0 ? { runner: "systemd", instances } : undefined;
}

/** A node keeps its way of running until --run-with changes it. */
async function askRunner(
  { options, dialog }: Job,
  addsInstances: boolean,
  earlier?: Runner,
): Promise<Runner> {
  const settled = options.runWith ?? earlier;
  if (settled) return settled;
  if (!addsInstances) return "systemd";
  return await dialog.choose({
    message: "How should it run?",
    flag: "--run-with",
    options: [
      { value: "compose", label: "Docker Compose", hint: "consoles are on the network, behind a token" },
      {
        value: "systemd",
        label: "The agent, under systemd",
        hint: "no Docker; can add and restart instances",
      },
    ],
    offered: "compose",
  });
}

async function askAddress({ options, dialog, draft }: Job): Promise<string> {
  const envFile = draft.path(".env");
  const earlier = draft.get(envFile).SKYFOLLOWER_ADDRESS;
  const address = options.address ?? (options.upgrade ? earlier : undefined) ?? await dialog.ask({
    message: "This machine's address, as browsers and other nodes reach it",
    flag: "--address",
    offered: earlier ?? new URL(listenerUrl("0.0.0.0", 80)).hostname,
    required: true,
    check(typed): void {
      const { error } = NODE_ADDRESS.safeParse(typed);
      if (error) throw new UsageError(`the address ${error.issues[0].message}`);
    },
  });
  if (address !== earlier && isMachineOnly(address)) {
    dialog.tell(
      "warning",
      `containers on other nodes cannot look up ${address}: give an IP address here, ` +
        `or --host-address ${address}=ADDRESS there`,
    );
  }
  draft.set(envFile, { SKYFOLLOWER_ADDRESS: address });
  return address;
}

/**
 * A container listens beyond loopback, so it needs a token, and has a new host name each time, so it needs fixed names.
 * A node that has run under the agent until now may lack both.
 */
function readyForContainers(draft: Draft): void {
  const { sharedEnvFile } = draft.layout;
  const { ADMIN_TOKEN = generateSecret(), NODE_NAME = Deno.hostname() } = draft.get(sharedEnvFile);
  draft.set(sharedEnvFile, { ADMIN_TOKEN, NODE_NAME });
  const needsName = (spec: InstanceSpec): boolean =>
    usesSetting(spec.role, "RECEIVER_NAME") && !draft.valuesOf(spec).RECEIVER_NAME;
  for (const { envFile } of draft.instances.filter(needsName)) {
    draft.set(envFile, { RECEIVER_NAME: Deno.hostname() });
  }
}

/** Asks, shows what it will write, and writes it. Throws `Cancelled` when the user stops it. */
export async function install(options: InstallOptions, given: Texts, dialog: Dialog): Promise<void> {
  const layout = await askRoot(options, dialog);
  if (options.upgrade && !isNode(layout)) throw new UsageError(`${layout.root} is not a node's folder`);
  const draft = new Draft(layout);
  const job: Job = { options, given, dialog, draft };
  const hasCore = exists(draft.path("core", "accounts"));
  const roles = options.upgrade ? hasCore ? ["core" as const] : [] : await askRoles(job);
  const instanceRoles = roles.filter((role) => role !== "core");
  const before = runningOn(draft);
  const runner = await askRunner(job, instanceRoles.length > 0, before?.runner);
  const inContainers = runner === "compose" && instanceRoles.length + draft.instances.length > 0;
  const address = inContainers || roles.includes("core") ? await askAddress(job) : null;
  if (options.agentPort !== undefined) draft.set(layout.agentEnvFile, { HTTP_PORT: `${options.agentPort}` });

  const servers = roles.includes("core") ? await planCore(job, address!) : [];
  const hasArchiver = [...instanceRoles, ...draft.instances.map(({ role }) => role)].includes("archiver");
  if (servers.includes("minio") && !hasArchiver && !options.upgrade) adviseOnMinio(job);
  const planned: PlannedRole[] = [];
  for (const role of instanceRoles) planned.push(await planRole(job, role, runner));
  if (inContainers) {
    readyForContainers(draft);
    await planHostAddresses(job);
  }
  const program = draft.instances.length > 0 ? planProgram(draft) : null;
  if (program) planUnit(draft, program);
  planCompose(draft, inContainers ? program : null);

  const preparations = planned.flatMap(({ prepare }) => prepare ?? []);
  const plan = [...draft.describe(), ...preparations.map(({ what }) => what)];
  const outcome: Outcome = {
    runner,
    address,
    servers,
    reconfigured: reconfiguredServers(draft),
    specs: planned.flatMap(({ specs }) => specs),
    superseded: before?.instances.length && before.runner !== runner ? before : undefined,
    edited: draft.editedEnvFiles.map((path) => relative(layout.root, path)),
    checkout: program?.checkout,
  };
  if (plan.length === 0) {
    // A checkout's new version changes none of the node's files.
    return dialog.show(
      `Nothing to change in ${layout.root}`,
      options.upgrade ? restartSteps(draft, outcome) : [],
    );
  }
  dialog.show(`In ${layout.root}, this ${options.dryRun ? "would" : "will"}:`, plan);
  if (options.dryRun) return;
  if (!await dialog.confirm("Go ahead?", true)) throw new Cancelled();

  await draft.commit(async () => {
    for (const { run } of preparations) await run();
  });
  const steps = options.upgrade || outcome.superseded ? restartSteps : nextSteps;
  dialog.show("Done. Next:", steps(draft, outcome));
}

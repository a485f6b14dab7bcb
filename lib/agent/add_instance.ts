import { z } from "zod";
import { Unusable } from "../base/errors.ts";
import type { Answer } from "../bus/audit.ts";
import type { Command, Plan } from "../bus/dispatcher.ts";
import { sameName } from "../bus/key.ts";
import { checked } from "../bus/packet.ts";
import { REBOOT_WITHIN_SECONDS } from "../bus/process_commands.ts";
import { requestedSettings } from "../bus/reconfigure.ts";
import type { FleetInstance } from "../bus/types.ts";
import type { Readings } from "../protocol/status.ts";
import { exists } from "../runtime/files.ts";
import { updateEnvFile } from "../runtime/settings/env_file.ts";
import { parseSetting } from "../runtime/settings/load.ts";
import { sleep } from "../runtime/wait.ts";
import { whileBusy } from "./busy.ts";
import { portSetting } from "./free_port.ts";
import type { Texts } from "./launch.ts";
import { type InstanceSpec, NAMED_ROLES } from "./layout.ts";
import { lentSettings } from "./lent_settings.ts";
import { MAX_CHILDREN, type Supervisor } from "./supervisor.ts";

const POLL_MS = 100;
/** A new instance gets this long to reach what it needs. */
const CONNECT_LIMIT_MS = 30_000;
/** A failure that lasts this long is reported, since an instance that is merely starting would be past it. */
const LASTING_FAILURE_MS = 6_000;
/** The detail of a `Health` before its first attempt. */
const NOT_TRIED = "not connected yet";

const ADD_ARGS = z.object({
  role: z.enum(["processor", ...NAMED_ROLES]).default("processor"),
  name: z.string().regex(/^[\w-]{1,40}$/, "must be 1 to 40 letters, digits, - or _").optional(),
  relay_urls: z.string("must be text: addresses with commas between them").max(1_000).optional(),
});

/** Process.Add. Its answer says whether the new instance has reached what it needs for its work. */
export class InstanceAdder {
  /** `listFleet` gives the instances that the bus knows, or null where there is no such list. */
  constructor(
    private readonly supervisor: Supervisor,
    private readonly node: string,
    private readonly listFleet: () => FleetInstance[] | null,
  ) {}

  async plan(command: Command): Promise<Plan> {
    const { layout, launcher, fleet, children } = this.supervisor;
    const { role, name = this.node, relay_urls } = checked(ADD_ARGS, command.args, "args");
    const changes = requestedSettings(command.args);
    if (children.length >= MAX_CHILDREN) throw new Unusable(`a node runs at most ${MAX_CHILDREN} instances`);
    if (role === "receiver") changes.RECEIVER_NAME = name;
    // A processor gets its ID only when the command runs. The checks use the settings of processor 1 with the env
    // file of ID 0, which never exists.
    const spec = role === "processor"
      ? { ...layout.processor(1), envFile: layout.processor(0).envFile }
      : layout.instance(role, name);
    if (role === "processor") await fleet.checkAddable();
    else this.#checkNew(spec);
    const relayUrls = relay_urls?.trim() ? parseSetting("RELAY_URLS", relay_urls.trim()) ?? [] : [];
    const lent = lentSettings(layout, launcher, { spec, relayUrls, fleet: this.listFleet() ?? [] });
    const lines = { ...lent, ...changes };
    portSetting(layout, launcher, spec, lines);
    if (role !== "processor") {
      return {
        intent: `add ${spec.instance} to ${this.node}`,
        run: async () => await this.#answerFor(await this.#start(command, spec, lines)),
      };
    }
    const start = (id: number, turn: () => Promise<void>): Promise<InstanceSpec> =>
      this.#start(command, layout.processor(id), lines, turn);
    return {
      intent: `add a processor to ${this.node}`,
      run: async () => await this.#answerFor(await fleet.withNextId(start, layout)),
    };
  }

  #checkNew({ envFile, instance, role }: InstanceSpec): void {
    if (exists(envFile) || this.supervisor.find(instance)) {
      throw new Unusable(`${this.node} already has ${instance}: give another name`);
    }
    // Commands find an instance by its name alone. A processor's ID has been checked against the fleet's.
    const namesake = role !== "processor" &&
      this.listFleet()?.find((one) =>
        sameName(one.instance, instance) && (one.state === "Running" || one.state === "Suspended") &&
        !(one.supervised && one.node === this.node)
      );
    if (namesake) throw new Unusable(`${instance} already runs on ${namesake.node}: give another name`);
  }

  async #start(
    command: Command,
    spec: InstanceSpec,
    lines: Texts,
    turn?: () => Promise<void>,
  ): Promise<InstanceSpec> {
    const { supervisor } = this;
    const { instance } = spec;
    // A deleted instance of this name may still be stopping, and holds the data folder until then.
    await supervisor.untilLeft(instance);
    this.#checkNew(spec);
    // Progress is reported before the wait. The sender of an Add to ALL would otherwise take the first node's answer
    // for the last.
    command.progress("Restarting", instance, `${instance} is starting`, 2 * REBOOT_WITHIN_SECONDS);
    if (turn) await turn();
    try {
      // Nothing is awaited between choosing the port and writing it, so two additions cannot choose the same.
      const port = portSetting(supervisor.layout, supervisor.launcher, spec, lines);
      updateEnvFile(spec.envFile, { ...spec.identity, ...lines, ...port });
      const child = supervisor.start(spec);
      await whileBusy([child], "Add", () => child.nextStart());
    } catch (error) {
      await supervisor.remove(spec);
      throw error;
    }
    return spec;
  }

  /** An instance that cannot work yet stays: it keeps trying, and may already hold frames or flights. */
  async #answerFor({ instance, id, envFile }: InstanceSpec): Promise<Answer> {
    const obstacles = await this.#lastingObstacles(instance);
    const runs = `${instance} runs on ${this.node}`;
    const causes = obstacles.join(". ");
    const text = obstacles.length === 0
      ? runs
      : `${runs}, but cannot do its work yet. ${causes}. The instance keeps trying; its settings are in ${envFile}`;
    const args = { instance, id, working: obstacles.length === 0 };
    return { outcome: "done", state: "Running", target: instance, text, args };
  }

  /** Waits until the instance works or keeps failing, and returns what keeps it from working. */
  async #lastingObstacles(instance: string): Promise<string[]> {
    const startMs = performance.now();
    for (let failingSinceMs = startMs;; await sleep(POLL_MS)) {
      const fleet = this.listFleet();
      if (fleet === null) return [];
      const child = this.supervisor.find(instance);
      if (!child) return ["The instance has been deleted"];
      const status = fleet.find((one) => one.instance === instance && one.node === this.node)?.status;
      const obstacles = child.isUp && status
        ? obstaclesIn(status)
        : [`The instance has not reported: ${child.report().last_error ?? NOT_TRIED}`];
      const nowMs = performance.now();
      if (obstacles.some((text) => text.includes(NOT_TRIED))) failingSinceMs = nowMs;
      const isLasting = nowMs - failingSinceMs > LASTING_FAILURE_MS || nowMs - startMs > CONNECT_LIMIT_MS;
      if (obstacles.length === 0 || isLasting) return obstacles;
    }
  }
}

/** Redis and MQTT are no obstacles, since flights are tracked and archived without them. */
function obstaclesIn({ dependencies, feeds }: Readings): string[] {
  return [
    ...dependencies.filter(({ name, available }) => !available && !/^(Redis|MQTT)/.test(name))
      .map(({ name, detail }) => `${name}: ${detail ?? NOT_TRIED}`),
    ...feeds.filter(({ state }) => state !== "connected")
      .map(({ address, detail }) => `The feed ${address}: ${detail ?? NOT_TRIED}`),
  ];
}

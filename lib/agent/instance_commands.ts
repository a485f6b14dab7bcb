import { z } from "zod";
import { messageOf, Unusable } from "../base/errors.ts";
import type { Command, Handler, Plan } from "../bus/dispatcher.ts";
import { ALL, type Key, sameName } from "../bus/key.ts";
import { checked } from "../bus/packet.ts";
import { REBOOT_WITHIN_SECONDS } from "../bus/process_commands.ts";
import { checkClearable, describeChanges, requestedSettings } from "../bus/reconfigure.ts";
import type { Roster } from "../bus/roster.ts";
import { log } from "../runtime/log.ts";
import { updateEnvFile } from "../runtime/settings/env_file.ts";
import { InstanceAdder } from "./add_instance.ts";
import { checkIdle, whileBusy } from "./busy.ts";
import type { Child } from "./child.ts";
import { readEnvFileIfAny, type Texts } from "./launch.ts";
import { RETIRE_LIMIT_MS } from "./processor_fleet.ts";
import type { Supervisor } from "./supervisor.ts";

const DELETE_ARGS = z.object({ force: z.boolean("must be true or false").default(false) });

/** Process.Reboot, Add and Delete, which an agent carries out for the instances of its node. */
export class InstanceCommands implements Handler {
  readonly #adder: InstanceAdder;

  constructor(private readonly supervisor: Supervisor, private readonly node: string, roster?: Roster) {
    this.#adder = new InstanceAdder(supervisor, node, () => roster?.instances() ?? null);
  }

  takes({ domain, type, target }: Key): boolean {
    if (domain !== "Process") return false;
    const child = this.supervisor.find(target);
    // A child that is down cannot even refuse.
    if (child) return type === "Reboot" || type === "Delete" || !child.isUp;
    if (!sameName(target, this.node) && !sameName(target, ALL)) return false;
    return type === "Add" || type === "Delete" || (type === "Reboot" && this.supervisor.children.length > 0);
  }

  plan(command: Command): Promise<Plan> | Plan {
    const { type, target } = command.key;
    const child = this.supervisor.find(target);
    if (type === "Reboot") return this.#planReboot(command, child ? [child] : this.supervisor.children);
    if (type === "Delete") return this.#planDelete(command, child);
    if (child) {
      throw new Unusable(
        `${child.spec.instance} is not running: ${child.report().last_error ?? "it is starting"}`,
      );
    }
    return this.#adder.plan(command);
  }

  #planReboot(command: Command, children: Child[]): Plan {
    const changes = requestedSettings(command.args);
    const { fallbacks } = this.supervisor.launcher;
    checkIdle(children);
    checkClearable(changes, children.map(({ spec }) => readEnvFileIfAny(spec.envFile)), fallbacks);
    // A file that is already broken is found before a working instance is stopped for it.
    for (const { spec } of children) this.supervisor.launcher.settingsOf(spec, changes);
    const names = children.map(({ spec }) => spec.instance).join(", ");
    return {
      intent: `reboot ${names}${describeChanges(changes, fallbacks)}`,
      run: () =>
        whileBusy(children, "Reboot", async () => {
          const faults = await Promise.all(children.map((child) => this.#reboot(command, child, changes)));
          const text = faults.filter((fault) => fault !== null).join("; ");
          if (text) return { outcome: "failed", state: "Crashed", text };
          return {
            outcome: "done",
            state: "Restart-Success",
            text: `restarted ${names}${describeChanges(changes, fallbacks)}`,
          };
        }),
    };
  }

  /** Returns what went wrong. Settings with which it cannot start are taken back. */
  async #reboot(command: Command, child: Child, changes: Texts): Promise<string | null> {
    const { instance, envFile } = child.spec;
    const undo = Object.keys(changes).length > 0 ? updateEnvFile(envFile, changes) : null;
    command.progress("Rebooting", instance, `${instance} is restarting`, 2 * REBOOT_WITHIN_SECONDS);
    const fault = await child.reboot().then(() => null, messageOf);
    if (fault === null) return null;
    if (!undo) return `${instance} did not start: ${fault}`;
    undo();
    const after = await child.reboot().then(() => "it runs with its old ones", () => "the old ones are back");
    return `${instance} did not start with the new settings (${fault}), so ${after}`;
  }

  async #planDelete(command: Command, named: Child | undefined): Promise<Plan> {
    if (sameName(command.key.target, ALL)) throw new Unusable("name one instance or node to delete from");
    const { fleet } = this.supervisor;
    const { force } = checked(DELETE_ARGS, command.args, "args");
    const child = named ?? await this.#lastBoundHere();
    const { instance, role, id, dataDir, envFile } = child.spec;
    checkIdle([child]);
    const retires = role === "processor" && await fleet.checkRetirable(Number(id), force);
    // A processor that runs has a queue, even while an emptied Redis does not list the processor yet.
    if (role === "processor" && !retires && child.report().state === "Running") {
      throw new Unusable(`${instance} is not in the fleet's list yet: try again in a moment`);
    }
    return {
      intent: `delete ${instance}`,
      run: () =>
        whileBusy([child], "Delete", async () => {
          const withinSeconds = RETIRE_LIMIT_MS / 1_000 + REBOOT_WITHIN_SECONDS;
          command.progress(
            child.report().state,
            instance,
            `${instance} is handing over its work`,
            withinSeconds,
          );
          const afterForce = `once it can start, rename ${envFile}.deleted back`;
          const account = retires ? await fleet.retire(Number(id), force, afterForce) : "";
          await this.#remove(child, command);
          const text = `${instance} is deleted; its data stays in ${dataDir}${account && `. ${account}`}`;
          return { outcome: "done", state: "Stopped", target: instance, text, args: { instance, id } };
        }),
    };
  }

  /** An instance whose own console sent the command stays up until it has the answer, so its end is not awaited. */
  async #remove({ spec }: Child, { from }: Command): Promise<void> {
    const removal = this.supervisor.remove(spec);
    // A child that is still listed could not have its file renamed, and the removal rejects with the cause.
    const isLeaving = this.supervisor.find(spec.instance) === undefined;
    if (!isLeaving || from?.instance !== spec.instance || from.node !== this.node) return await removal;
    removal.catch((error) => log.error(`while stopping ${spec.instance}: ${messageOf(error)}`));
  }

  async #lastBoundHere(): Promise<Child> {
    const id = await this.supervisor.fleet.lastBound();
    const child = this.supervisor.children.find(({ spec }) => spec.role === "processor" && spec.id === id);
    if (child) return child;
    throw new Unusable(
      id ? `the last-bound processor, ${id}, is not on ${this.node}` : "there is no processor",
    );
  }
}

import { basename } from "node:path";
import { Unusable } from "../base/errors.ts";
import { bareHost, listenFailure } from "../http/address.ts";
import { exists } from "../runtime/files.ts";
import { RESTART, type Role } from "../runtime/role.ts";
import { readEnvFile, updateEnvFile } from "../runtime/settings/env_file.ts";
import { flagOf, loadSettings } from "../runtime/settings/load.ts";
import { type SettingName, SETTINGS } from "../runtime/settings/table.ts";
import { Turnstile } from "../runtime/turnstile.ts";
import type { Command, Handler, Plan } from "./dispatcher.ts";
import { ALL, COMMAND_TYPES, DOMAINS, type Key, sameName } from "./key.ts";
import {
  checkClearable,
  describeChanges,
  fallbacksOf,
  type Layer,
  requestedSettings,
} from "./reconfigure.ts";

export const REBOOT_WITHIN_SECONDS = 180;

interface Surroundings {
  /** An agent started this process, and takes its Reboot and Delete. */
  supervised: boolean;
  nodeHasAgent(): boolean;
  isAloneOnNode(): boolean;
  /** Reports this instance's state now. */
  announce(): void;
}

/** What every role does for itself, and the refusal of what is addressed to it and nothing else takes. */
export class ProcessCommands implements Handler {
  /** The files that a Reboot reads again. `args.settings` go into the last, which wins. */
  envFiles: string[] = envFilesOfThisProcess();
  /** What wins over those files. */
  overrides: Record<string, string> = { ...Deno.env.toObject(), ...flagsOfThisProcess() };
  readonly #switches = new Turnstile(1, Infinity);

  constructor(private readonly role: Role, private readonly around: Surroundings) {}

  takes({ domain, type, target }: Key): boolean {
    const { role, around } = this;
    const isAgent = role.name === "agent";
    if (sameName(target, role.instance)) {
      return !(around.supervised && domain === "Process" && (type === "Reboot" || type === "Delete"));
    }
    const toNode = sameName(target, role.node);
    const toAll = sameName(target, ALL) || target === "";
    if (!toNode && !toAll) return false;
    if (domain === "Process" && (type === "Suspend" || type === "Wake" || type === "Reboot")) {
      // An agent leaves these to the instances of its node, and refuses them when there are none.
      if (isAgent) return target === "" || (toNode && around.isAloneOnNode());
      return type === "Reboot" ? !around.supervised : role.suspendables.length > 0;
    }
    // One instance on each node refuses the other commands. A well-formed command for ALL is left to those that can
    // do it.
    const known = DOMAINS.some((each) =>
      each === domain && COMMAND_TYPES[each].some((verb) => verb === type)
    );
    if (known && (toAll || (domain === "HW" && type === "Wake"))) return false;
    return isAgent || !(around.supervised || around.nodeHasAgent());
  }

  plan(command: Command): Plan {
    const { domain, type, target } = command.key;
    const { instance, node, name, id } = this.role;
    if (domain === "Task") throw new Unusable(`the target of a Task command is a task's name, not ${target}`);
    if (domain === "HW" || type === "Add") {
      const toNode = sameName(target, node);
      throw new Unusable(toNode ? `no agent runs on ${node}` : `its target is a node, such as ${node}`);
    }
    if (type === "Delete") {
      const how = name === "processor" ? `run \`skyfollower retire ${id}\`` : "stop it where it was started";
      throw new Unusable(`no agent runs ${instance}: ${how}`);
    }
    if (name === "agent" && !sameName(target, instance)) {
      throw new Unusable(`no instance runs on ${node}; its agent is ${instance}`);
    }
    return type === "Reboot" ? this.#planReboot(command) : this.#planSwitch(type === "Suspend");
  }

  #planSwitch(suspend: boolean): Plan {
    const { role } = this;
    if (role.suspendables.length === 0) throw new Unusable(`${role.instance} has nothing to suspend or wake`);
    return {
      intent: `${suspend ? "suspend" : "wake"} ${role.instance}`,
      run: async () => {
        // A Wake must not overtake the Suspend before it.
        await this.#switches.pass(() => role.setSuspended(suspend));
        this.around.announce();
        const state = suspend ? "Suspended" : "Running";
        return {
          outcome: "done",
          state,
          target: role.instance,
          text: `${role.instance} is ${state.toLowerCase()}`,
        };
      },
    };
  }

  #planReboot(command: Command): Plan {
    const { instance } = this.role;
    const envFile = this.envFiles.at(-1);
    const changes = requestedSettings(command.args);
    const names = Object.keys(changes) as SettingName[];
    if (names.length > 0 && envFile === undefined) {
      throw new Unusable(
        `${instance} has no agent and no --env-file, so it has nowhere to keep new settings`,
      );
    }
    const pinned = names.find((name) => this.overrides[name]?.trim());
    if (pinned) {
      throw new Unusable(`${pinned} is set by a flag or the environment, which win over ${envFile}`);
    }
    // No agent would start this instance again, so it must not stop for settings that it could not start with.
    if (changes.HTTP_PORT === "") throw new Unusable(`give HTTP_PORT a value: no agent could take it back`);
    const read = (path?: string): Record<string, string> => path && exists(path) ? readEnvFile(path) : {};
    const lowerFiles = this.envFiles.slice(0, -1);
    const fallbacks = fallbacksOf(...lowerFiles.map((path): Layer => [basename(path), read(path)]));
    checkClearable(changes, [read(envFile)], fallbacks);
    const own = Object.entries({ ...read(envFile), ...changes }).filter(([, typed]) => typed.trim());
    const files = Object.assign({}, ...lowerFiles.map(read), Object.fromEntries(own));
    const next = loadSettings({ flags: this.overrides, environment: files });
    if (next.HTTP_PORT && next.HTTP_PORT !== this.role.settings.HTTP_PORT) {
      checkFree(next.HTTP_HOST, next.HTTP_PORT);
    }
    return {
      intent: `reboot ${instance}${describeChanges(changes, fallbacks)}`,
      run: () => {
        if (names.length > 0) updateEnvFile(envFile!, changes);
        const text = `${instance} has restarted${describeChanges(changes, fallbacks)}`;
        command.answerAfterRestart({ outcome: "done", state: "Restart-Success", target: instance, text });
        command.progress("Rebooting", instance, `${instance} is restarting`, REBOOT_WITHIN_SECONDS);
        this.role.stop(RESTART);
        return null;
      },
    };
  }
}

function checkFree(host: string, port: number): void {
  const hostname = bareHost(host);
  try {
    Deno.listen({ hostname, port }).close();
  } catch (error) {
    throw listenFailure(error, hostname, port);
  }
}

function flagValue(flag: string): string | undefined {
  const args = Deno.args.flatMap((word) =>
    word.startsWith(`${flag}=`) ? [flag, word.slice(flag.length + 1)] : word
  );
  return args.includes(flag) ? args[args.lastIndexOf(flag) + 1] : undefined;
}

/** The settings that were given as flags, as they were typed. */
export function flagsOfThisProcess(): Record<string, string> {
  const names = Object.keys(SETTINGS) as SettingName[];
  return Object.fromEntries(
    names.map((name) => [name, flagValue(flagOf(name))]).filter(([, typed]) => typed),
  );
}

function envFilesOfThisProcess(): string[] {
  const path = flagValue("--env-file");
  return path === undefined ? [] : [path];
}

import { Command, CommanderError, Option } from "commander";
import { Failure, isDiskFull, messageOf, UsageError } from "../base/errors.ts";
import { RESTART } from "./exit_codes.ts";
import { redact, setLogLevel } from "./log.ts";
import { print } from "./output.ts";
import { unpackEnvFile } from "./settings/env_file.ts";
import { dataDirOf, flagOf, loadSettings } from "./settings/load.ts";
import { withSavedIn } from "./settings/saved.ts";
import { type SettingName, SETTINGS, type Settings } from "./settings/table.ts";
import { VERSION } from "./version.ts";

export interface Call<Options> {
  args: string[];
  /** The command's own flags, in camel case. */
  options: Options;
  settings: Settings;
}

export interface CommandSpec<Options = Record<string, never>> {
  /** Adds the command's own arguments and flags. */
  configure?(command: Command): void;
  /** The settings that `--help` lists. Every setting is accepted as a flag. */
  settings?: readonly SettingName[];
  /** The command works on the data folder of `start`, and so with the settings that its console saved there. */
  usesSavedSettings?: boolean;
  /** Returns the exit code, 0 if none. */
  run(call: Call<Options>): Promise<number | void> | number | void;
}

/** Name → [one-line summary, loader of a module that exports `command`]. */
export type CommandTable = Record<string, [string, () => Promise<{ command: CommandSpec<never> }>]>;

/** Runs one command and returns its exit code. */
export async function runCommandLine(commands: CommandTable, argv: readonly string[]): Promise<number> {
  const [name, ...rest] = argv;
  try {
    if (name === "--version" || name === "-V") print(`${VERSION}\n`);
    else if (name === "--help" || name === "-h" || name === "help") print(overview(commands));
    else if (name === undefined) throw new UsageError("name a command; `skyfollower --help` lists them");
    else if (!Object.hasOwn(commands, name)) {
      throw new UsageError(`unknown command "${name}"; \`skyfollower --help\` lists them`);
    } else {
      const [summary, load] = commands[name];
      return await run(name, summary, (await load()).command, rest[0] === "--" ? rest.slice(1) : rest);
    }
    return 0;
  } catch (error) {
    return reportFailure(error);
  }
}

/** Prints one line for what the user can mend, and the stack only for a bug. Returns the exit code. */
export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const wrongCall = error instanceof UsageError || error instanceof CommanderError;
  const fromSystem = isDiskFull(error) || Object.values(Deno.errors).some((kind) => error instanceof kind);
  const isBug = !wrongCall && !fromSystem && !(error instanceof Failure);
  const text = isBug && error instanceof Error ? error.stack : messageOf(error).replace(/^error: /, "");
  console.error("%s", `error: ${redact(text ?? messageOf(error))}`);
  return wrongCall ? 2 : 1;
}

function overview(commands: CommandTable): string {
  const lines = Object.entries(commands).map(([name, [summary]]) => `  ${name.padEnd(10)} ${summary}\n`);
  return `SkyFollower ${VERSION}: a self-hosted flight recorder\n\nUsage: skyfollower COMMAND [options]\n\n` +
    `${lines.join("")}\nEach command has --help.\n`;
}

async function run(name: string, summary: string, spec: CommandSpec<never>, argv: string[]): Promise<number> {
  const command = new Command(`skyfollower ${name}`).description(summary).exitOverride()
    .configureOutput({ writeOut: print, outputError: () => {/* reportFailure prints it. */} });
  spec.configure?.(command);
  const settingOptions = addSettingOptions(command, spec.settings ?? []);
  command.parse(argv, { from: "user" });

  const options = command.opts();
  const flags = Object.fromEntries(
    [...settingOptions].map(([setting, option]) => [setting, options[option.attributeName()]]),
  );
  while (true) {
    if (options.envFile !== undefined) await unpackEnvFile(options.envFile);
    const given = loadSettings({ flags, environment: Deno.env.toObject(), envFile: options.envFile });
    setLogLevel(given.LOG_LEVEL);
    const settings = spec.usesSavedSettings ? withSavedIn(dataDirOf(given), given) : given;
    const exitCode = await spec.run({ args: command.args, options: options as never, settings }) ?? 0;
    if (exitCode !== RESTART) return exitCode;
  }
}

function addSettingOptions(command: Command, listed: readonly SettingName[]): Map<SettingName, Option> {
  const added = new Map<SettingName, Option>();
  const group = "Settings (a flag, else the variable of that name, else --env-file):";
  command.addOption(
    new Option("--env-file <file>", "Read settings from a file of NAME=value lines").helpGroup(group),
  );
  const ownFlags = command.options.map(({ long }) => long);
  for (const name of Object.keys(SETTINGS) as SettingName[]) {
    if (ownFlags.includes(flagOf(name))) continue;
    const { help, fallback } = SETTINGS[name];
    const option = new Option(`${flagOf(name)} <value>`, fallback ? `${help} (default: ${fallback})` : help)
      .helpGroup(group).hideHelp(name !== "LOG_LEVEL" && !listed.includes(name));
    command.addOption(option);
    added.set(name, option);
  }
  return added;
}

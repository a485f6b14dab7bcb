import { Failure, UsageError } from "../../lib/base/errors.ts";
import { retireForeignQueue } from "../../lib/fleet/foreign_queue.ts";
import { addProcessor } from "../../lib/fleet/join.ts";
import { DEFAULT_WAIT_MS, retireProcessor } from "../../lib/fleet/retire.ts";
import { entryOf, updateRoster } from "../../lib/fleet/roster.ts";
import { processorName } from "../../lib/protocol/names.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { setLogLevel } from "../../lib/runtime/log.ts";
import { print, Progress } from "../../lib/runtime/output.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import { type Settings, settingsNamed } from "../../lib/runtime/settings/table.ts";
import { hasRedis, openSharedState } from "../../lib/state/open.ts";
import type { SharedState } from "../../lib/state/shared_state.ts";
import { brokerAddress } from "../../lib/transport/amqp/address.ts";

interface Options {
  force?: boolean;
  undo?: boolean;
  wait: string;
}

async function undo(settings: Settings, state: SharedState, id: number): Promise<string> {
  const known = entryOf(await updateRoster(state), id)?.state;
  if (known !== "retired" && known !== "retiring") throw new Failure(`processor ${id} has not been retired`);
  await addProcessor(settings, state, id);
  return `Processor ${id} is the last-bound now. Its queue fills until you start it.`;
}

export const command: CommandSpec<Options> = {
  settings: settingsNamed("RABBITMQ_", "REDIS_"),
  configure: (command) =>
    command.argument("<id>", "The processor's MESSAGE_PROCESSOR_ID")
      .option("--force", "Retire one that is not the last-bound, is not running, or is a Python processor")
      .option("--wait <seconds>", "How long to wait for it to finish", String(DEFAULT_WAIT_MS / 1000))
      .option("--undo", "Add a retired processor anew"),

  async run({ args, options, settings }) {
    const typedId = args[0].replace(processorName(""), "");
    const id = Number(/^[1-9]\d{0,3}$/.exec(typedId)?.[0]);
    if (!id && (!options.force || options.undo)) {
      const problem = `the ID must be a processor's number, such as 3, not "${args[0]}"`;
      throw new UsageError(`${problem}; a Python processor's ID needs --force`);
    }
    if (!/^\d+$/.test(options.wait)) {
      throw new UsageError(`--wait takes whole seconds, not "${options.wait}"`);
    }
    if (!hasRedis(settings)) throw new UsageError("set REDIS_HOST (or REDIS_URL) to the fleet's Redis");
    brokerAddress(settings);
    // An outage is told once, as the command's error.
    if (settings.LOG_LEVEL === "info") setLogLevel("error");

    const state = await openSharedState(settings, dataDirOf(settings));
    const progress = new Progress();
    try {
      const onProgress = (text: string): void => progress.update(() => text);
      const isForeign = options.force && !entryOf(await updateRoster(state), id);
      const waitMs = Number(options.wait) * 1000;
      let outcome: string;
      if (options.undo) outcome = await undo(settings, state, id);
      else if (isForeign) outcome = await retireForeignQueue(settings, typedId, onProgress);
      else outcome = await retireProcessor(settings, state, id, { force: options.force, waitMs, onProgress });
      if (Deno.stderr.isTerminal()) progress.finish("");
      print(`${outcome}\n`);
    } finally {
      await state.close();
    }
  },
};

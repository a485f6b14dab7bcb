import { compose, exchangeNamed, publish, sendCommand } from "../../lib/bus/client.ts";
import { isoTime } from "../../lib/bus/packet.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { Failure, UsageError } from "../../lib/runtime/errors.ts";
import { log } from "../../lib/runtime/log.ts";
import { print } from "../../lib/runtime/output.ts";
import { settingsNamed } from "../../lib/runtime/settings/table.ts";

const MAX_SECONDS = 2_000_000;
const HINT_AFTER_MS = 5_000;

interface Options {
  expires?: string;
  timeout?: string;
  wait: boolean;
  json?: boolean;
}

export const command: CommandSpec<Options> = {
  configure: (command) =>
    command
      .argument("<exchange>", "Commands, Status, Measurements or Messages")
      .argument("<key>", "Domain.Type.Customer.Target, or Type.Customer.Destination for Messages")
      .argument("[body]", `JSON such as '{"args": {...}}', or a message's text`)
      .option("--expires <seconds>", "How long it is valid (default: 60 for a command, 3600 for Expiring)")
      .option("--timeout <seconds>", "Stop waiting for a command's outcome (default: when none can come)")
      .option("--no-wait", "Do not wait for a command's outcome")
      .option("--json", "Print the outcome and each reply as JSON")
      .addHelpText(
        "after",
        "\nA command exits 0 when it is done, and 1 when it failed, was refused or got no answer.",
      ),
  settings: settingsNamed("RABBITMQ_"),
  async run({ args: [exchange, key, text = ""], options, settings }) {
    const [lifeMs, timeoutMs] = [msOf("--expires", options.expires), msOf("--timeout", options.timeout)];
    const outgoing = compose(exchangeNamed(exchange), key, text, settings);
    if (lifeMs) outgoing.body.expires_at = isoTime(Date.now() + lifeMs);
    if (outgoing.exchange !== "Commands" || !options.wait) {
      await publish(settings, outgoing);
      return print(
        options.json ? `${JSON.stringify({ id: outgoing.body.id, key })}\n` : `sent ${outgoing.body.id}\n`,
      );
    }
    const hint = setTimeout(
      () => log.info("no answer yet: is the target's name right, and is it up?"),
      HINT_AFTER_MS,
    );
    const giveUp = timeoutMs ? AbortSignal.timeout(timeoutMs) : new AbortController().signal;
    const progress = await sendCommand(settings, outgoing, giveUp, ({ outcome, from, text }) => {
      clearTimeout(hint);
      if (outcome === null) log.info(text);
      else if (!options.json && outcome === "done") print(`done: ${text} (${from})\n`);
    });
    if (options.json) print(`${JSON.stringify(progress)}\n`);
    if (progress.outcome === "pending") {
      throw new Failure(`${key} had no outcome within ${options.timeout} s`);
    }
    if (progress.outcome !== "done") throw new Failure(`${progress.outcome}: ${progress.text}`);
  },
};

function msOf(flag: string, typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  if (Number(typed) > 0 && Number(typed) <= MAX_SECONDS) return Math.ceil(Number(typed) * 1_000);
  throw new UsageError(
    `${flag} must be a number of seconds, above 0 and up to ${MAX_SECONDS}, not "${typed}"`,
  );
}

import { runCommandLine } from "./lib/runtime/command.ts";
import { COMMANDS } from "./main.ts";

Deno.exit(await runCommandLine(COMMANDS, ["install", ...Deno.args]));

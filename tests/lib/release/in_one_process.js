/**
 * `deno run -A in_one_process.js BUNDLE COMMAND...`: runs commands of the bundle one after the other, each given as one
 * argument with spaces. Under an emulator most of a short command's time goes to its start, which they then share.
 * A form feed follows each command's output.
 */
import { registerHooks } from "node:module";
import { pathToFileURL } from "node:url";

const [path, ...commands] = Deno.args;
const bundle = pathToFileURL(path).href;
const { exit } = Deno;
Deno.exit = (code) => code === 0 || exit(code);

for (const [at, command] of commands.entries()) {
  Object.defineProperty(Deno, "args", { value: command.split(" "), configurable: true });
  await import(at === 0 ? bundle : `${bundle}/main.js?${at}`);
  // A module runs once for each URL, and the bundle's own hook knows main.js only without a query.
  if (at === 0) registerHooks({ load: (url, context, next) => next(url.replace(/\?\d+$/, ""), context) });
  console.log("\f");
}
exit(0);

/** Writes docs/settings.md from the settings table: `deno run -A tests/support/settings_page.ts && deno fmt`. */
import { ALERT_SETTINGS } from "../../lib/runtime/settings/alerts.ts";
import { ARCHIVE_SETTINGS } from "../../lib/runtime/settings/archive.ts";
import { BUS_SETTINGS } from "../../lib/runtime/settings/bus.ts";
import { CONSOLE_SETTINGS } from "../../lib/runtime/settings/console.ts";
import { CONTAINER_SETTINGS } from "../../lib/runtime/settings/container.ts";
import { CORE_SETTINGS } from "../../lib/runtime/settings/core.ts";
import { RELAY_SETTINGS } from "../../lib/runtime/settings/relay.ts";
import { SERVER_SETTINGS } from "../../lib/runtime/settings/servers.ts";

const INTRODUCTION = `# Settings

Each setting comes from a flag (\`--data-dir\`), else the environment (\`DATA_DIR\`), else the file named by \`--env-file\`, else what was [saved in the console](setup.md), else its default. The flag of a setting is its name in lower case, with hyphens, and each command's \`--help\` lists the flags that it takes. A blank value means unset. A wrong value stops the command with exit code 2 and a line that names it.

An env file has one \`NAME=value\` a line. Values may be quoted, \`#\` starts a comment, and nothing is expanded. Give secrets through the environment or a file of mode 600, since other users can see a process's flags.

## Ports and data folders

| Command | Default \`HTTP_PORT\` | Default \`DATA_DIR\`, under \`./data\` |
| --- | --- | --- |
| \`start\` | 8090 | \`standalone\` |
| \`receiver\` | 8091 | \`skyfollower-receiver-{name}\` |
| \`archiver\` | 8092 | \`skyfollower-archiver\` |
| \`agent\` | 8093 | \`skyfollower-agent\`, in the [node's folder](agent.md#the-nodes-folder) |
| \`relay\` | 8094 | \`skyfollower-relay\` |
| \`store\` | 8095 | \`skyfollower-store\` |
| \`bridge\` | 8096 | \`skyfollower-bridge\` |
| \`processor\` | 8100 plus its ID | \`skyfollower-message-processor-{id}\` |

A relay or store with an \`INSTANCE_ID\` adds that ID to its folder's name. One-shot commands, such as \`flights\` and \`import\`, use the data folder of \`start\`. A relative path is taken from the current folder, which under \`deno task\` is always the checkout.
`;

const SECTIONS = {
  "The pipeline": CORE_SETTINGS,
  "The archive": ARCHIVE_SETTINGS,
  "The console": CONSOLE_SETTINGS,
  "Alerts": ALERT_SETTINGS,
  "RabbitMQ, Redis and S3": SERVER_SETTINGS,
  "The bus and the agent": BUS_SETTINGS,
  "Relays, stores and the bridge": RELAY_SETTINGS,
  "Containers": CONTAINER_SETTINGS,
};

export function settingsPage(): string {
  const tables = Object.entries(SECTIONS).map(([title, settings]) => {
    const rows = Object.entries(settings).map(([name, { fallback, help, secret }]) => {
      const meaning = help.replace(/\S*[<_{*]\S*[\w>}]/g, "`$&`") + (secret ? " (secret)" : "");
      return `| \`${name}\` | ${fallback ? `\`${fallback}\`` : ""} | ${meaning} |\n`;
    });
    return `\n## ${title}\n\n| Setting | Default | Meaning |\n| --- | --- | --- |\n${rows.join("")}`;
  });
  return INTRODUCTION + tables.join("");
}

if (import.meta.main) {
  Deno.writeTextFileSync(new URL("../../docs/settings.md", import.meta.url), settingsPage());
}

import type { InstanceSpec } from "../agent/layout.ts";
import { isLoopback, listenerUrl } from "../http/address.ts";
import type { Draft } from "./draft.ts";
import type { Runner } from "./job.ts";
import { portOf } from "./ports.ts";
import { UNIT_NAME } from "./systemd.ts";

const COPY_UNIT = `sudo cp ${UNIT_NAME} /etc/systemd/system/ && sudo systemctl daemon-reload`;

export interface Outcome {
  runner: Runner;
  address: string | null;
  /** The Compose services of the core, if this run set it up. */
  servers: string[];
  specs: InstanceSpec[];
  /** The env files that were there before and have changed, from the node's folder. */
  edited: string[];
}

function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** What the user types to start what was written. Services are named, so that running ones stay untouched. */
export function nextSteps(draft: Draft, { runner, address, servers, specs, edited }: Outcome): string[] {
  const { root, sharedEnvFile } = draft.layout;
  const lines = [`cd ${shellWord(root)}`];
  if (servers.length > 0) {
    lines.push(
      `docker compose up -d --wait ${servers.join(" ")}`,
      "# Copy a file of core/accounts/ to each other node, and there:",
      "#   skyfollower install --role ROLE --env-file ROLE.env",
    );
  }
  if (specs.length === 0) return lines;
  if (runner === "compose") {
    lines.push(`docker compose up -d --build ${specs.map(({ instance }) => instance).join(" ")}`);
  } else {
    lines.push(
      COPY_UNIT,
      `sudo systemctl enable --now ${UNIT_NAME}`,
      "# An agent that runs already starts new instances by itself.",
    );
    if (Deno.uid() === 0) lines.push("# The unit runs as root. To avoid that, install as an ordinary user.");
  }
  const settingsFiles = edited.filter((name) => name !== ".env");
  if (settingsFiles.length > 0) {
    const restart = runner === "compose" ? "docker compose up -d" : `sudo systemctl restart ${UNIT_NAME}`;
    lines.push(`# Running instances keep the old ${settingsFiles.join(", ")} until: ${restart}`);
  }
  const { HTTP_HOST = "127.0.0.1", ADMIN_TOKEN } = draft.get(sharedEnvFile);
  for (const spec of specs) {
    const host = runner === "compose" ? address! : isLoopback(HTTP_HOST) ? "localhost" : HTTP_HOST;
    const port = portOf(draft, spec);
    if (port !== 0) lines.push(`# ${spec.instance}: ${listenerUrl(host, port)}`);
  }
  if (ADMIN_TOKEN) lines.push("# The consoles' password is ADMIN_TOKEN in shared.env.");
  return [...lines, `# To check the node: skyfollower doctor --root ${shellWord(root)}`];
}

/** What brings everything on the node to this version. */
export function restartSteps(draft: Draft, runner: Runner): string[] {
  const hasServices = draft.get(draft.path(".env")).COMPOSE_FILE !== undefined;
  const hasAgent = runner === "systemd" && draft.instances.length > 0;
  return [
    `cd ${shellWord(draft.layout.root)}`,
    ...hasServices ? ["docker compose up -d --build --remove-orphans"] : [],
    ...hasAgent
      ? [COPY_UNIT, `sudo systemctl enable ${UNIT_NAME} && sudo systemctl restart ${UNIT_NAME}`]
      : [],
  ];
}

import { basename, delimiter, relative, resolve } from "node:path";
import { Document, YAMLSeq } from "yaml";
import type { InstanceSpec } from "../agent/layout.ts";
import { HOST_ADDRESSES, parseHostAddresses } from "../doctor/host_names.ts";
import { settingsNamed } from "../runtime/settings/table.ts";
import type { Draft, Owner } from "./draft.ts";
import { namesAuthorityFile } from "./given.ts";
import { portOf } from "./ports.ts";
import type { Program } from "./program.ts";
import { usesSetting } from "./roles.ts";
import coreFile from "./templates/docker-compose.core.yaml" with { type: "text" };
import processorFile from "./templates/docker-compose.message-processor.yaml" with { type: "text" };
import roleFile from "./templates/docker-compose.role.yaml" with { type: "text" };
import dockerfile from "./templates/Dockerfile" with { type: "text" };

export const INSTANCES_FILE = "docker-compose.instances.yaml";
const CORE_FILE = "docker-compose.core.yaml";
const PROCESSOR_FILE = "docker-compose.message-processor.yaml";
const ROLE_FILE = "docker-compose.role.yaml";
const OVERRIDE_FILE = "docker-compose.override.yaml";
/** The image's own account, for when the installer runs as root. */
const IMAGE_USER = 1993;

/** Containers run as the user who installs them, and so can write the data folders. Never as root. */
export function containerOwner(draft: Draft): Owner {
  const { SKYFOLLOWER_UID: uid, SKYFOLLOWER_GID: gid } = draft.get(draft.path(".env"));
  if (uid && gid) return { uid: Number(uid), gid: Number(gid) };
  return Deno.uid() ? { uid: Deno.uid()!, gid: Deno.gid()! } : { uid: IMAGE_USER, gid: IMAGE_USER };
}

/** Whether the node has a core, or is about to get one. */
export function runsServers(draft: Draft): boolean {
  return draft.has(draft.path("core", "rabbitmq", "definitions.json"));
}

/** Compose reads a `$` as the start of a variable. */
function literal(text: string): string {
  return text.replaceAll("$", "$$$$");
}

function serviceOf(draft: Draft, spec: InstanceSpec): object {
  const { root, sharedEnvFile } = draft.layout;
  const near = (path: string): string => `./${relative(root, path)}`;
  const values = draft.valuesOf(spec);
  const port = portOf(draft, spec);
  const unused = settingsNamed("REDIS_URL", "REDIS_HOST", "REDIS_PASSWORD")
    .filter((name) => !usesSetting(spec.role, name));
  // A relative path starts at the node's folder, as it does under the agent.
  const authorities = Object.entries(values)
    .filter(([name]) => namesAuthorityFile(name) && usesSetting(spec.role, name))
    .map(([name, path]) => [name, literal(resolve(root, path))]);
  const hosts = [...parseHostAddresses(draft.get(draft.path(".env"))[HOST_ADDRESSES])];
  return {
    extends: spec.role === "processor"
      ? { file: PROCESSOR_FILE, service: "message-processor" }
      : { file: ROLE_FILE, service: "role" },
    // The template's profile keeps the template from running, and must not be inherited.
    profiles: Object.assign(new YAMLSeq(), { tag: "!reset", flow: true }),
    container_name: spec.instance,
    ...spec.role === "processor" ? {} : { command: [spec.command] },
    env_file: [near(sharedEnvFile), near(spec.envFile)],
    environment: {
      ...spec.identity,
      HTTP_PORT: String(port),
      ...values.CONSOLE_URL ? {} : { CONSOLE_URL: `http://\${SKYFOLLOWER_ADDRESS}:${port}` },
      ...Object.fromEntries(unused.map((name) => [name, ""])),
      ...Object.fromEntries(authorities),
    },
    ...hosts.length > 0 && { extra_hosts: hosts.map((pair) => pair.join(":")) },
    ports: [`${port}:${port}`],
    volumes: [
      `${near(spec.dataDir)}:/data`,
      ...[...new Set(authorities.map(([, path]) => path))].map((path) => ({
        type: "bind",
        source: path,
        target: path,
        read_only: true,
      })),
    ],
  };
}

function planInstances(draft: Draft, { checkout }: Program): void {
  const { instances } = draft;
  const services = Object.fromEntries(instances.map((spec) => [spec.instance, serviceOf(draft, spec)]));
  const document = new Document({ services }, { compat: "yaml-1.1" });
  document.commentBefore = " Written by `skyfollower install` from the env files. " +
    `Changes of your own go in ${OVERRIDE_FILE}.`;
  draft.write(draft.path(INSTANCES_FILE), document.toString({ lineWidth: 0 }));
  draft.write(draft.path(ROLE_FILE), roleFile);
  if (instances.some(({ role }) => role === "processor")) {
    draft.write(draft.path(PROCESSOR_FILE), processorFile);
  }
  if (!checkout) draft.write(draft.path("program", "Dockerfile"), dockerfile);
  // Left to Docker, a data folder would belong to root.
  for (const { dataDir } of instances) {
    draft.folder(dataDir);
    draft.handTo(containerOwner(draft), dataDir);
  }
  draft.set(draft.path(".env"), {
    SKYFOLLOWER_SOURCE: checkout ? "checkout" : "bundle",
    SKYFOLLOWER_BUILD_CONTEXT: checkout ?? "./program",
    SKYFOLLOWER_DOCKERFILE: checkout ? "lib/deploy/templates/Dockerfile" : "Dockerfile",
  });
}

/** The Compose project of the node's servers and, when there is a `program` to build, of its instances. */
export function planCompose(draft: Draft, program: Program | null): void {
  const envFile = draft.path(".env");
  if (program) planInstances(draft, program);
  else draft.remove(draft.path(INSTANCES_FILE));
  if (runsServers(draft)) draft.write(draft.path(CORE_FILE), coreFile);
  const files = [CORE_FILE, INSTANCES_FILE, OVERRIDE_FILE].filter((name) => draft.has(draft.path(name)));
  if (files.length === 0 && !draft.has(envFile)) return;
  const folder = basename(draft.layout.root).toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-/, "");
  const { uid, gid } = containerOwner(draft);
  draft.set(envFile, {
    COMPOSE_PROJECT_NAME: draft.get(envFile).COMPOSE_PROJECT_NAME ?? (folder || "skyfollower"),
    COMPOSE_FILE: files.join(delimiter),
    SKYFOLLOWER_UID: String(uid),
    SKYFOLLOWER_GID: String(gid),
  });
}

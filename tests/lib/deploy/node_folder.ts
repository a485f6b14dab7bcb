import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { readEnvFile } from "../../../lib/runtime/settings/env_file.ts";
import { type Env, runProgram } from "../../support/child.ts";
import { runCommand } from "../../support/process.ts";
import { programPath } from "../../support/programs.ts";
import { tempFolder } from "../../support/temp.ts";

/** A node's folder, which does not exist until something is installed. */
export class NodeFolder {
  readonly root: string;

  constructor(name = "node") {
    this.root = join(tempFolder(), name);
  }

  /** Runs the installer unattended. `flags` are split at spaces. */
  attempt(flags: string, env: Env = {}) {
    return runCommand(["install", "--root", this.root, "--non-interactive", ...flags.split(" ")], { env });
  }

  async install(flags: string, env: Env = {}) {
    const outcome = await this.attempt(flags, env);
    assert.equal(outcome.code, 0, outcome.stderr);
    return outcome;
  }

  path(name: string) {
    return join(this.root, name);
  }

  env(name: string) {
    return readEnvFile(this.path(name));
  }

  /** Each file's content, mode and identity, which a rewrite changes even when the content stays. */
  snapshot() {
    const paths = readdirSync(this.root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(paths.map((path) => {
      const { mode, ino, mtime } = Deno.statSync(path);
      return [relative(this.root, path), {
        text: Deno.readTextFileSync(path),
        mode: mode! & 0o777,
        ino,
        mtime,
      }];
    }));
  }

  /** The services that Compose would start, as it resolves them. */
  async services() {
    const args = ["config", "--format", "json"];
    return JSON.parse(await runProgram(programPath("docker-compose"), args, { cwd: this.root })).services;
  }
}

import { Buffer } from "node:buffer";
import { dirname, join, relative } from "node:path";
import { readEnvFileIfAny, type Texts } from "../agent/launch.ts";
import type { InstanceSpec, NodeLayout } from "../agent/layout.ts";
import { Failure, messageOf } from "../base/errors.ts";
import { exists, replaceFile } from "../runtime/files.ts";
import { envLine, OWNER_ONLY, updateEnvFile } from "../runtime/settings/env_file.ts";

export { OWNER_ONLY };

const HELD_SIGNALS = ["SIGINT", "SIGTERM"] as const;
const SECRET_NAME = /PASSWORD|TOKEN|SECRET|^(WEBHOOK|NTFY|DISCORD_WEBHOOK)_URLS$/;

export interface Owner {
  uid: number;
  gid: number;
}

/** The changes to a node's folder. Nothing touches the disk before `commit`, and reads see what is planned. */
export class Draft {
  readonly #values = new Map<string, Texts>();
  readonly #files = new Map<string, { bytes: Uint8Array; mode: number }>();
  readonly #removed = new Set<string>();
  readonly #folders = new Set<string>();
  readonly #owners = new Map<string, Owner>();
  readonly #added: InstanceSpec[] = [];

  constructor(readonly layout: NodeLayout) {}

  path(...parts: string[]): string {
    return join(this.layout.root, ...parts);
  }

  /** The node's instances, with those planned: processors by ID, and then the others by name. */
  get instances(): InstanceSpec[] {
    const all = [...this.layout.scan().instances, ...this.#added];
    return [...new Map(all.map((spec) => [spec.instance, spec])).values()]
      .sort((one, other) => one.instance.localeCompare(other.instance, "en", { numeric: true }));
  }

  add(spec: InstanceSpec): void {
    this.#added.push(spec);
    this.set(spec.envFile, spec.identity);
  }

  has(path: string): boolean {
    return this.#files.has(path) || this.#values.has(path) || (exists(path) && !this.#removed.has(path));
  }

  /** The values of an env file. */
  get(path: string): Texts {
    const values = { ...readEnvFileIfAny(path), ...this.#values.get(path) };
    return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ""));
  }

  /** The values that an instance gets: those of its own env file over those of the shared one. */
  valuesOf({ envFile }: InstanceSpec): Texts {
    return { ...this.get(this.layout.sharedEnvFile), ...this.get(envFile) };
  }

  /** Sets values in an env file and keeps its other lines. Blank removes a value. */
  set(path: string, values: Texts): void {
    for (const [name, value] of Object.entries(values)) envLine(name, value);
    this.#values.set(path, { ...this.#values.get(path), ...values });
  }

  write(path: string, content: string | Uint8Array, mode = 0o644): void {
    this.#files.set(path, { bytes: Buffer.from(content), mode });
  }

  remove(path: string): void {
    if (exists(path)) this.#removed.add(path);
  }

  /** A folder that must exist. */
  folder(path: string): void {
    this.#folders.add(path);
  }

  /** Gives a planned file or folder to the account of the containers, when that is not this one. */
  handTo(owner: Owner, path: string): void {
    if (owner.uid !== Deno.uid()) this.#owners.set(path, owner);
  }

  /** The env files that are there already and get other values. */
  get editedEnvFiles(): string[] {
    return this.#changedEnvFiles().map(([path]) => path).filter(exists);
  }

  /** Whether a file in that folder is there already and gets other content. */
  rewritesIn(folder: string): boolean {
    return this.#changedFiles().some((path) => dirname(path) === folder && exists(path));
  }

  /** What `commit` would do, without secrets. Empty when all is in place. */
  describe(): string[] {
    const line = (verb: string, path: string): string => `${verb} ${relative(this.layout.root, path)}`;
    const writing = (path: string): string => line(exists(path) ? "update" : "create", path);
    return [
      ...this.#changedEnvFiles().flatMap(([path, changes]) => [
        `${writing(path)} (mode 600)`,
        ...Object.entries(changes).map(([name, value]) =>
          `    ${name}${value === "" ? " is removed" : `=${SECRET_NAME.test(name) ? "(hidden)" : value}`}`
        ),
      ]),
      ...this.#changedFiles().map(writing),
      ...[...this.#folders].filter((path) => !exists(path)).map((path) => `${line("create", path)}/`),
      ...[...this.#removed].map((path) => line("remove", path)),
    ];
  }

  /**
   * Writes every file beside its place, runs `beforeShowing`, and then renames them all. A failure up to
   * then leaves the folder as it was, and Ctrl-C waits for the end.
   */
  async commit(beforeShowing: () => Promise<void>): Promise<void> {
    const hold = (): void => console.error("finishing first, so that nothing is left half written");
    for (const signal of HELD_SIGNALS) Deno.addSignalListener(signal, hold);
    try {
      const staged = this.#stage();
      await beforeShowing();
      for (const path of staged) Deno.renameSync(stagedPath(path), path);
      for (const path of this.#removed) Deno.removeSync(path);
    } finally {
      for (const signal of HELD_SIGNALS) Deno.removeSignalListener(signal, hold);
    }
  }

  /** Returns the paths in the order in which to show them: a running agent starts an instance on sight. */
  #stage(): string[] {
    const made: string[] = [];
    const makeFolder = (path: string): void => {
      if (exists(path)) return;
      makeFolder(dirname(path));
      Deno.mkdirSync(path);
      made.push(path);
    };
    const handOver = (path: string, at: string): void => {
      const owner = this.#owners.get(path);
      if (owner) Deno.chownSync(at, owner.uid, owner.gid);
    };
    const stage = (path: string, bytes: Uint8Array, mode: number): string => {
      makeFolder(dirname(path));
      replaceFile(stagedPath(path), bytes, mode);
      made.push(stagedPath(path));
      handOver(path, stagedPath(path));
      return path;
    };
    try {
      for (const path of this.#folders) {
        makeFolder(path);
        handOver(path, path);
      }
      const files = this.#changedFiles().map((path) => {
        const { bytes, mode } = this.#files.get(path)!;
        return stage(path, bytes, mode);
      });
      const envFiles = this.#changedEnvFiles().map(([path, changes]) => {
        stage(path, exists(path) ? Deno.readFileSync(path) : new Uint8Array(), OWNER_ONLY);
        updateEnvFile(stagedPath(path), changes);
        return path;
      });
      const isInstance = (path: string): number =>
        Number(this.#added.some(({ envFile }) => envFile === path));
      return [...files, ...envFiles].sort((one, other) => isInstance(one) - isInstance(other));
    } catch (cause) {
      for (const path of made.reverse()) Deno.removeSync(path, { recursive: true });
      throw new Failure(`nothing was written to ${this.layout.root}: ${messageOf(cause)}`, { cause });
    }
  }

  #changedFiles(): string[] {
    return [...this.#files].filter(([path, { bytes, mode }]) =>
      !exists(path) || Buffer.compare(Deno.readFileSync(path), bytes) !== 0 ||
      (mode === OWNER_ONLY && isExposed(path))
    ).map(([path]) => path);
  }

  #changedEnvFiles(): [string, Texts][] {
    return [...this.#values].flatMap(([path, values]): [string, Texts][] => {
      const before = readEnvFileIfAny(path);
      const changes = Object.entries(values).filter(([name, value]) => (before[name] ?? "") !== value);
      return changes.length > 0 || !exists(path) || isExposed(path)
        ? [[path, Object.fromEntries(changes)]]
        : [];
    });
  }
}

function stagedPath(path: string): string {
  return `${path}.staged`;
}

function isExposed(path: string): boolean {
  return Deno.build.os !== "windows" && (Deno.statSync(path).mode! & 0o077) !== 0;
}

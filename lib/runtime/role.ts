import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../base/errors.ts";
import { assess } from "../health/assess.ts";
import { ALONE, type FleetView } from "../health/fleet_view.ts";
import type { StatusHistory } from "../protocol/console.ts";
import { NOT_ASSESSED } from "../protocol/health.ts";
import type { Readings, RoleName, Status } from "../protocol/status.ts";
import type { Damage } from "./database.ts";
import type { Health } from "./health.ts";
import { log } from "./log.ts";
import { keepRunning } from "./retry.ts";
import type { Routes } from "./routes.ts";
import { nodeNameOf } from "./settings/load.ts";
import type { SettingName, Settings } from "./settings/table.ts";
import { VERSION } from "./version.ts";

export { RESTART } from "./exit_codes.ts";

export interface RoleIdentity {
  name: RoleName;
  id: string | number;
  /** Its name in the fleet, unless INSTANCE_NAME gives another. */
  instance: string;
  dataDir: string;
}

/** A part that Process.Suspend and Process.Wake act on. */
interface Suspendable {
  suspend(): Promise<void> | void;
  wake(): Promise<void> | void;
}

/** Work that Task.Start runs by name. It returns one line about what it did, and stops when `signal` aborts. */
export type Task = (signal: AbortSignal, args: Record<string, unknown>) => Promise<string>;

/** A running role. Its parts plug their routes, status, tasks and shutdown into it. */
export class Role {
  readonly name: RoleName;
  readonly id: string | number;
  readonly instance: string;
  readonly node: string;
  readonly dataDir: string;
  readonly startedAt: Date = new Date();
  readonly tasks: Map<string, Task> = new Map();
  readonly suspendables: Suspendable[] = [];
  /** Where others reach this role's console, once it listens. */
  consoleUrl: string | null = null;
  /** What the role has heard of the others, once it is on the bus. */
  fleetView: () => FleetView = () => ALONE;
  /** Nothing has been set up yet, so the console opens on its first-run steps. */
  isFirstRun = false;
  /** The traffic and the history are made up. */
  isDemo = false;
  /** Whether the role is busy with a backlog of flights, for which it may keep more garbage. */
  isRushed: () => boolean = () => false;
  /** Its last hour, once that is sampled. */
  history: () => StatusHistory | null = () => null;

  readonly #stopping = new AbortController();
  readonly #ended = Promise.withResolvers<number>();
  readonly #reporters: ((status: Status) => void)[] = [];
  readonly #cleanups: (() => Promise<void> | void)[] = [];
  readonly #parts: object[] = [];
  readonly #damage = { files_damaged: 0, rows_lost: 0 };
  readonly #damagedNames = new Set<string>();
  readonly #followers: { names: readonly SettingName[]; follow(): Promise<void> | void }[] = [];
  #settings: Settings;
  #suspended = false;

  constructor(identity: RoleIdentity, settings: Settings, readonly api: Routes) {
    this.#settings = settings;
    this.name = identity.name;
    this.id = identity.id;
    this.instance = settings.INSTANCE_NAME ?? identity.instance;
    this.node = nodeNameOf(settings);
    this.dataDir = identity.dataDir;
  }

  /** The console can change some of them while the role runs. A part that keeps one uses `onChange`. */
  get settings(): Settings {
    return this.#settings;
  }

  /** `follow` is called after any of these settings has changed. */
  onChange(names: readonly SettingName[], follow: () => Promise<void> | void): void {
    this.#followers.push({ names, follow });
  }

  /** Resolves once every part has followed, in the order in which the parts were set up. One call at a time. */
  async changeSettings(settings: Settings): Promise<void> {
    const before = this.#settings;
    this.#settings = settings;
    for (const { names, follow } of [...this.#followers]) {
      const isConcerned = names.some((name) => !isDeepStrictEqual(before[name], settings[name]));
      if (isConcerned && !this.signal.aborted) await follow();
    }
  }

  /** Aborts when the role is asked to stop, before any cleanup runs. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Resolves with the exit code when the role is asked to stop. */
  get stopRequested(): Promise<number> {
    return this.#ended.promise;
  }

  stop(exitCode = 0): void {
    this.#stopping.abort();
    this.#ended.resolve(exitCode);
  }

  /** For the `onDamage` of every database in the role's folder. It logs and counts the damage. */
  readonly noteDamage = ({ path, cause, keptAs, rowsLost }: Damage): void => {
    this.#damage.rows_lost += rowsLost;
    this.#damagedNames.add(basename(path));
    if (keptAs === null) return log.warnRarely(`a damaged row of ${path} was dropped: ${cause}`, path);
    this.#damage.files_damaged++;
    const loss = rowsLost > 0 ? `, which lacks at least ${rowsLost} of its rows` : "";
    log.error(
      `${path} is damaged (${cause}). It was kept as ${keptAs}, and work goes on in a new file${loss}`,
    );
  };

  /** Lets `partsOf` find the part. */
  register(part: object): void {
    this.#parts.push(part);
  }

  /**
   * The registered parts of one class. The project hands parts on as arguments. This look-up serves released
   * calls, such as `SetAside.of(role)`, which have only the role to go by.
   */
  partsOf<Part>(kind: abstract new (...args: never[]) => Part): Part[] {
    return this.#parts.filter((part) => part instanceof kind) as Part[];
  }

  /** Cleanups run in reverse order, so a part stops before what it was built on. */
  onStop(cleanup: () => Promise<void> | void): void {
    this.#cleanups.push(cleanup);
  }

  /** Runs every cleanup, whatever fails. False when one did. */
  async cleanUp(): Promise<boolean> {
    this.#stopping.abort();
    let clean = true;
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        log.error(`while stopping: ${messageOf(error)}`);
        clean = false;
      }
    }
    return clean;
  }

  /** Runs `step` now and then every `intervalMs` until the role stops. A failure is logged and retried. */
  every(intervalMs: number, what: string, step: () => Promise<void> | void): void {
    const loop = keepRunning(step, {
      signal: this.signal,
      idleMs: intervalMs,
      onError: (error) => log.warnRarely(`${what} failed: ${messageOf(error)}`, what),
    });
    this.onStop(() => loop);
  }

  async setSuspended(suspended: boolean): Promise<void> {
    if (suspended === this.#suspended) return;
    this.#suspended = suspended;
    for (const part of this.suspendables) await (suspended ? part.suspend() : part.wake());
  }

  /** `fill` writes a part's share of /api/status. It must be quick, and never wait for a server. */
  report(fill: (status: Status) => void): void {
    this.#reporters.push(fill);
  }

  /** Lists it in the status, and makes /readyz depend on it. */
  dependsOn(health: Health): void {
    this.report(({ dependencies }) => {
      // Two connections to one server are one dependency, which works only while both do.
      const same = dependencies.find(({ name }) => name === health.name);
      if (!same) dependencies.push(health.status());
      else if (same.available && !health.available) Object.assign(same, health.status());
    });
  }

  /** As `dependsOn`, for something that the status lists only while it is in trouble. */
  watches(look: () => Health): void {
    this.report(({ dependencies }) => {
      const health = look();
      if (!health.available) dependencies.push(health.status());
    });
  }

  /** The readings, with the health that follows from them and from what the role has heard of the others. */
  status(): Status {
    return assess(this.readings(), this.fleetView(), this.history);
  }

  readings(): Readings {
    const status: Status = {
      role: this.name,
      id: this.id,
      instance: this.instance,
      node: this.node,
      version: VERSION,
      started_at: this.startedAt.toISOString(),
      now: new Date().toISOString(),
      state: this.signal.aborted ? "stopping" : this.#suspended ? "suspended" : "running",
      queue: { depth: null },
      backlog: { backlogged: false, depth: 0, bytes: 0, oldest_at: null },
      broker: { available: null },
      fleet: { processors: null },
      counters: { ...this.#damage },
      rates: {},
      gauges: {},
      rejected: {},
      feeds: [],
      spools: [],
      dependencies: [],
      stalls: [],
      disk: null,
      process: { cpu_percent: 0, memory_bytes: 0 },
      detail: this.#damagedNames.size > 0 ? { damaged_files: [...this.#damagedNames] } : {},
      health: NOT_ASSESSED,
    };
    for (const fill of this.#reporters) fill(status);
    const { health: _, ...readings } = status;
    return readings;
  }
}

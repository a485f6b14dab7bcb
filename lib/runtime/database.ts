import { dirname } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { Failure, isDiskFull, messageOf, StorageFailure } from "../base/errors.ts";
import { copyReadableRows, finishReplacing, putAside, replacementOf, wasDatabase } from "./salvage.ts";
import { strayRows } from "./stray_rows.ts";

export type SqlValue = SQLInputValue;

/** SQLITE_IOERR_SHMSIZE, whose message is only "disk I/O error". */
const NO_ROOM_FOR_WAL_INDEX = 4874;
/** SQLITE_CORRUPT and SQLITE_NOTADB, which are the low byte of an extended code. */
const DAMAGE_CODES = [11, 26];
/** The messages of those two codes, since an error from a script comes without its code. */
const DAMAGE_MESSAGES = ["database disk image is malformed", "file is not a database"];
/** SQLITE_IOERR_CORRUPTFS: the disk cannot read a page. */
const UNREADABLE_PAGE = 8458;
/** SQLITE_CONSTRAINT and SQLITE_MISMATCH. */
const MISFIT_CODES = [19, 20];

/** The pages keep their usual size: with pages of 32 KiB, an import of traces takes 50 MB more. */
const SCRATCH_SETTINGS = `PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY;
  PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF`;

/** SQL, or code for what SQL cannot do. All of a file's due migrations run in one transaction. */
export type Migration = string | ((db: Database) => void);

export interface DatabaseFormat {
  /** Four ASCII characters, kept as SQLite's `application_id`, which tell this kind of file from others. */
  id: string;
  /**
   * `migrations[n]` takes version n to n + 1. A released entry never changes, so it is literal text, or code
   * that calls nothing which a later release could change.
   */
  migrations: readonly Migration[];
  /** The file can be made again from others, so a damaged one is replaced by an empty one. */
  isDerived?: boolean;
  /** Pragmas for each connection to a lasting file. `isNew` says that the file has no tables yet. */
  settings?(isNew: boolean): string;
  /** SQL that works out again what triggers keep, after the rows of a damaged file were copied without them. */
  recount?: string;
  /**
   * For a file of one table, whose rows do no harm when they come twice: SQL that adds a row which was found on a page
   * that damage had cut off. It is given the row's number, and then the values of the other columns.
   */
  addStrayRow?: string;
}

/** What was done about damage to a file. */
export interface Damage {
  path: string;
  cause: string;
  /** The new name of the damaged file. Null when single rows were dropped, and the file is still in use. */
  keptAs: string | null;
  /** At least this many rows were lost. */
  rowsLost: number;
}

/** SQLite found a file damaged, and nobody has mended it. */
export class DamagedFile extends StorageFailure {
  constructor(readonly path: string, cause: unknown) {
    super(
      `${path} is damaged (${
        messageOf(cause)
      }). It was left as it is: restore it from a backup, or move it away`,
      { cause },
    );
  }
}

export interface DatabaseOptions {
  /** False for data that can be made again: a power cut may then undo the last commits, but damages nothing. */
  durable?: boolean;
  /** For a file that only this connection uses, and that ends with the process. No page is written twice, or waited for. */
  isScratch?: boolean;
  /** How long to wait for another process's write. */
  busyTimeoutMs?: number;
  /**
   * With this, a damaged file is put aside, its readable rows are copied to a new one, and the call in hand goes
   * on there. Without it, damage is an error. Only the role that holds the data folder may give it.
   */
  onDamage?(damage: Damage): void;
}

/** A versioned SQLite file in WAL mode, with cached statements. The only importer of `node:sqlite`. */
export class Database {
  readonly #statements = new Map<string, StatementSync>();
  readonly #synchronous: "NORMAL" | "FULL";
  readonly #replacementListeners: (() => void)[] = [];
  #db!: DatabaseSync;
  #inTransaction = false;
  /** True inside `#guarded`, so that only the outermost call mends damage. */
  #isGuarded = false;

  /** Creates or migrates the file. One that is newer or of another kind is refused, untouched. */
  constructor(
    readonly path: string,
    private readonly format: DatabaseFormat,
    private readonly options: DatabaseOptions = {},
  ) {
    this.#synchronous = options.durable === false ? "NORMAL" : "FULL";
    try {
      this.#guarded(() => this.#open(), () => {/* The new file is open already. */});
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#use(sql, (statement) => statement.all(...values) as Row[]);
  }

  run(sql: string, ...values: SqlValue[]): { changes: number; lastId: number } {
    const { changes, lastInsertRowid } = this.#use(sql, (statement) => statement.run(...values));
    return { changes: Number(changes), lastId: Number(lastInsertRowid) };
  }

  exec(script: string): void {
    this.#guarded(() => this.#explained(() => this.#db.exec(script)));
  }

  /** Commits what `work` did, or nothing when it throws. A nested call joins the outer transaction. */
  transaction<T>(work: () => T): T {
    return this.#inTransaction ? work() : this.#guarded(() => this.#commit(work));
  }

  /** Lets `read` see the file as it was at one moment, while another process goes on writing. */
  snapshot<T>(read: () => T): T {
    return this.#guarded(() => this.#commit(read, "DEFERRED"));
  }

  /** A transaction that does not wait for the disk, as if the file had been opened with `durable: false`. */
  hastyTransaction<T>(work: () => T): T {
    this.exec("PRAGMA synchronous = NORMAL");
    try {
      return this.transaction(work);
    } finally {
      this.exec(`PRAGMA synchronous = ${this.#synchronous}`);
    }
  }

  /** `listener` is called after a damaged file was replaced, so that it can count the rows again. */
  onReplaced(listener: () => void): void {
    this.#replacementListeners.push(listener);
  }

  close(): void {
    if (this.#db?.isOpen) this.#db.close();
    this.#statements.clear();
  }

  #open(): void {
    this.#explained(() => {
      if (this.path !== ":memory:") Deno.mkdirSync(dirname(this.path), { recursive: true });
      if (this.options.onDamage) finishReplacing(this.path);
      this.#db = new DatabaseSync(this.path);
    });
    this.exec(`PRAGMA busy_timeout = ${this.options.busyTimeoutMs ?? 5_000}`);
    const version = this.#checkedVersion();
    // A deleted row need not be zeroed, which would write its pages once more.
    const lastingSettings = `${this.format.settings?.(version === 0) ?? ""}
      PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = OFF;
      PRAGMA synchronous = ${this.#synchronous}`;
    this.exec(this.options.isScratch ? SCRATCH_SETTINGS : lastingSettings);
    if (version < this.format.migrations.length) this.#migrate();
  }

  #commit<T>(work: () => T, lock: "IMMEDIATE" | "DEFERRED" = "IMMEDIATE"): T {
    this.exec(`BEGIN ${lock}`);
    this.#inTransaction = true;
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      // SQLite has already rolled back after some errors, a full disk among them.
      if (this.#db.isTransaction) this.exec("ROLLBACK");
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  #use<T>(sql: string, use: (statement: StatementSync) => T): T {
    return this.#guarded(() =>
      this.#explained(() => {
        let statement = this.#statements.get(sql);
        if (!statement) this.#statements.set(sql, statement = this.#db.prepare(sql));
        return use(statement);
      })
    );
  }

  /** Runs `work`. If that meets damage which may be mended, it replaces the file and runs `again`. */
  #guarded<T>(work: () => T, again: () => T = work): T {
    if (this.#isGuarded || !this.options.onDamage) return work();
    this.#isGuarded = true;
    try {
      return work();
    } catch (error) {
      const isOurs = error instanceof DamagedFile && error.path === this.path;
      // A file that never was a database may be someone's data.
      if (!isOurs || !(this.format.isDerived || wasDatabase(this.path))) throw error;
      this.#explained(() => this.#replace(messageOf(error.cause)));
      return again();
    } finally {
      this.#isGuarded = false;
    }
  }

  /** Until the new file is whole, the damaged one stays in its place, so a crash or a full disk loses nothing more. */
  #replace(cause: string): void {
    const rowsLost = this.format.isDerived ? 0 : this.#salvageInto(replacementOf(this.path));
    // Before the file is closed, which would write its log into it.
    const keptAs = putAside(this.path);
    this.close();
    this.#open();
    this.options.onDamage!({ path: this.path, cause, keptAs, rowsLost });
    for (const listener of this.#replacementListeners) listener();
  }

  /** Returns the number of rows lost. The copy gets the damaged file's version, and is migrated when it is opened. */
  #salvageInto(path: string): number {
    const { format } = this;
    let version = format.migrations.length;
    try {
      // With these two settings, SQLite reads a file that is shorter than its header says.
      this.#db.enableDefensive(false);
      this.exec("PRAGMA writable_schema = ON");
      version = this.#checkedVersion() || version;
    } catch (error) {
      if (!(error instanceof DamagedFile)) throw error;
    }
    const copy = new Database(path, { ...format, migrations: format.migrations.slice(0, version) });
    try {
      return copy.transaction(() => {
        const rowsLost = copyReadableRows(this, copy, isDamagedRow);
        const strays = rowsLost > 0 && format.addStrayRow ? this.#addStrayRows(copy, format.addStrayRow) : 0;
        if (format.recount) copy.exec(format.recount);
        // A stretch that could not be walked was counted as one row.
        return strays > 0 ? rowsLost - 1 : rowsLost;
      });
    } finally {
      copy.close();
    }
  }

  /** Returns the number of rows added. */
  #addStrayRows(copy: Database, sql: string): number {
    const unlessDamaged = (work: () => void): void => {
      try {
        work();
      } catch (error) {
        if (!isDamagedRow(error)) throw error;
      }
    };
    // The newest pages are in the log.
    unlessDamaged(() => this.exec("PRAGMA wal_checkpoint(FULL)"));
    let added = 0;
    for (const { rowid, values } of strayRows(this.path)) {
      if (values.length !== sql.split("?").length - 1) continue;
      unlessDamaged(() => added += copy.run(sql, rowid, ...values.slice(1)).changes);
    }
    return added;
  }

  #checkedVersion(): number {
    const { format } = this;
    const { id, version, tables } = this.get<{ id: number; version: number; tables: number }>(
      `SELECT application_id AS id, user_version AS version, (SELECT count(*) FROM sqlite_schema) AS tables
       FROM pragma_application_id, pragma_user_version`,
    )!;
    if (id !== applicationId(format) && (id !== 0 || tables > 0)) {
      throw new Failure(
        `${this.path} was written by another program. It was left as it is: move it away, or choose another DATA_DIR`,
      );
    }
    if (version > format.migrations.length) {
      throw new Failure(
        `${this.path} has format version ${version}, newer than this release's ${format.migrations.length}. ` +
          "It was left as it is: upgrade SkyFollower",
      );
    }
    return version;
  }

  #migrate(): void {
    const { format } = this;
    this.transaction(() => {
      // Read again under the lock: another process may have just migrated.
      for (const migration of format.migrations.slice(this.#checkedVersion())) {
        if (typeof migration === "string") this.exec(migration);
        else migration(this);
      }
      this.exec(`PRAGMA application_id = ${applicationId(format)}`);
      this.exec(`PRAGMA user_version = ${format.migrations.length}`);
    });
  }

  #explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #explain(cause: unknown): Failure {
    if (cause instanceof Failure) return cause;
    const message = messageOf(cause);
    const { errcode = 0 } = cause as { errcode?: number };
    if (isDiskFull(cause) || errcode === NO_ROOM_FOR_WAL_INDEX) {
      return new StorageFailure(`cannot write ${this.path}: the disk is full`, { cause });
    }
    const isDamage = DAMAGE_CODES.includes(errcode & 0xff) || DAMAGE_MESSAGES.includes(message);
    if (isDamage || errcode === UNREADABLE_PAGE) return new DamagedFile(this.path, cause);
    return new StorageFailure(`${this.path}: ${message}`, { cause });
  }
}

/** Bytes that were overwritten within a page can also read as a row that its table would never take. */
function isDamagedRow(error: unknown): boolean {
  if (!(error instanceof StorageFailure)) return false;
  const { errcode = 0 } = error.cause as { errcode?: number };
  return error instanceof DamagedFile || error.cause instanceof RangeError ||
    MISFIT_CODES.includes(errcode & 0xff);
}

function applicationId(format: DatabaseFormat): number {
  return [...format.id].reduce((id, letter) => id * 256 + letter.charCodeAt(0), 0);
}

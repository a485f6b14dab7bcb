import { join } from "node:path";
import { Failure, messageOf } from "../base/errors.ts";
import { Database, type DatabaseFormat, type DatabaseOptions } from "../runtime/database.ts";
import { log } from "../runtime/log.ts";

const FORMAT: DatabaseFormat = {
  id: "SFbu",
  migrations: [`
    CREATE TABLE audit (
      seq INTEGER PRIMARY KEY, command_id TEXT NOT NULL, key TEXT NOT NULL, answered_by TEXT NOT NULL,
      sender TEXT, at_ms INTEGER NOT NULL, expires_ms INTEGER NOT NULL, args TEXT NOT NULL,
      pending INTEGER NOT NULL, answer TEXT, UNIQUE (command_id, key, answered_by)
    ) STRICT;
    CREATE TABLE inbox (
      seq INTEGER PRIMARY KEY, id TEXT NOT NULL, destination TEXT NOT NULL, expires_ms INTEGER,
      read INTEGER NOT NULL DEFAULT 0, message TEXT NOT NULL, UNIQUE (id, destination)
    ) STRICT;
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;`],
};

/** bus.db is written for commands and messages, never for heartbeats. A file that cannot be opened stops no role. */
export function openBusStore(dataDir: string, options?: DatabaseOptions): Database {
  try {
    return new Database(join(dataDir, "bus.db"), FORMAT, options);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log.error(
      `${messageOf(error)}. Until that is done, the audit list and messages last only as long as this run`,
    );
    return new Database(":memory:", FORMAT);
  }
}

/** Small values that outlast a restart, such as a task's schedule. */
export class Notes {
  constructor(private readonly db: Database) {}

  get<Value>(name: string): Value | undefined {
    const row = this.db.get<{ value: string }>("SELECT value FROM notes WHERE name = ?", name);
    return row && JSON.parse(row.value);
  }

  /** Undefined removes it. An unchanged value writes nothing. */
  set(name: string, value: unknown): void {
    if (JSON.stringify(this.get(name)) === JSON.stringify(value)) return;
    if (value === undefined) this.db.run("DELETE FROM notes WHERE name = ?", name);
    else this.db.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, JSON.stringify(value));
  }
}

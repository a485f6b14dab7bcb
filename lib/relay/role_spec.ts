import { join } from "node:path";
import { Database, type DatabaseFormat } from "../runtime/database.ts";
import { lockDataFolder } from "../runtime/lock.ts";
import { log } from "../runtime/log.ts";
import type { RoleIdentity } from "../runtime/role.ts";
import { dataDirOf } from "../runtime/settings/load.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { checkTokens } from "./guard.ts";
import { randomId } from "./indices.ts";

const FORMAT: DatabaseFormat = {
  id: "SFid",
  migrations: ["CREATE TABLE instance (only INTEGER PRIMARY KEY CHECK (only = 1), id TEXT NOT NULL) STRICT"],
};

/** Who a relay or store is. Its ID is INSTANCE_ID, else the one kept in its data folder, else a new one. */
export function poolRoleSpec(name: "relay" | "store", settings: Settings): RoleIdentity {
  checkTokens(settings);
  const { INSTANCE_ID, INSTANCE_NAME } = settings;
  const instance = INSTANCE_NAME ?? `skyfollower-${name}${INSTANCE_ID ? `-${INSTANCE_ID}` : ""}`;
  const dataDir = dataDirOf(settings, instance);
  const unlock = lockDataFolder(dataDir, instance);
  try {
    return { name, id: keptId(dataDir, name, INSTANCE_ID), instance, dataDir };
  } finally {
    unlock();
  }
}

function keptId(dataDir: string, kind: string, configured: string | undefined): string {
  const db = new Database(join(dataDir, "instance.db"), FORMAT);
  try {
    const kept = db.get<{ id: string }>("SELECT id FROM instance")?.id;
    const id = configured ?? kept ?? `${kind}-${randomId().slice(0, 8)}`;
    if (kept && kept !== id) log.warn(`this ${kind} was ${kept}, and joins as ${id} from now on`);
    if (kept !== id) db.run("REPLACE INTO instance VALUES (1, ?)", id);
    return id;
  } finally {
    db.close();
  }
}

/** Tells whether there are any rules, without loading the code that reads and runs them. */
import { exists } from "../runtime/files.ts";
import type { SharedState } from "../state/shared_state.ts";
import { Backup } from "./backup.ts";
import type { Kind } from "./document.ts";

/** Where shared state holds the document. */
export function documentKey(kind: Kind): string {
  return `config:${kind}`;
}

/** False when neither shared state nor this data folder's backup has a document of rules. */
export async function areRulesSaved(state: SharedState, dataDir: string): Promise<boolean> {
  return exists(new Backup(dataDir, "rules").path) || await state.get(documentKey("rules")) !== null;
}

import { unpackedWhole } from "../runtime/reading/unpack.ts";
import type { SharedState } from "../state/shared_state.ts";
import { DOCUMENTS, type Kind, MAX_DOCUMENT_BYTES } from "./document.ts";
import type { ImportResult } from "./replies.ts";
import type { Rule } from "./rule.ts";
import { RulesFile } from "./rules_file.ts";
import { RuleStore } from "./store.ts";
import { type DestinationSource, type NameSources, warningsFor } from "./warnings.ts";

export { RulesFile };

/** Which file is meant, in an archive that holds several. */
const USUAL_PATHS: Record<Kind, RegExp> = {
  rules: /rule[^/]*\.json$/i,
  areas: /(area[^/]*\.json|\.geojson)$/i,
};

interface LoadOptions {
  /** Also removes what the file does not hold. */
  replace?: boolean;
  /** Where the backups are kept. */
  dataDir?: string;
  /** Without it, the destinations that rules name are not checked. */
  destinations?: DestinationSource;
}

/** Loads a file of rules or areas, all or nothing. Throws `Unusable` with the line and the cause. */
export async function loadRulesFile(
  kind: Kind,
  bytes: Uint8Array,
  name: string,
  state: SharedState,
  { replace = false, dataDir, destinations }: LoadOptions = {},
): Promise<ImportResult> {
  const file = await unpackRulesFile(kind, bytes, name);
  return await importFile(new RuleStore(state, dataDir), file, replace, { state, destinations });
}

/** `bytes` may be compressed, or an archive. */
export async function unpackRulesFile(kind: Kind, bytes: Uint8Array, name: string): Promise<RulesFile> {
  const chunks = ReadableStream.from([bytes]);
  const file = await unpackedWhole({ name, chunks }, MAX_DOCUMENT_BYTES, USUAL_PATHS[kind]);
  return new RulesFile(kind, file.bytes, file.name);
}

export function describeImport(
  kind: Kind,
  { added, updated, unchanged, removed, total }: ImportResult,
): string {
  return `${kind}: ${added} added, ${updated} updated, ${unchanged} unchanged, ${removed} removed; ${total} in all`;
}

/** With `sources`, the result also warns of what the file's rules name and does not exist. */
export async function importFile(
  store: RuleStore,
  file: RulesFile,
  replace: boolean,
  sources?: NameSources,
): Promise<ImportResult> {
  const { identify } = DOCUMENTS[file.kind];
  let result!: ImportResult;
  let rules: Rule[] = [];
  await store.edit(file.kind, (current) => {
    const { incoming, warnings, validRules } = file.check(store);
    rules = validRules;
    const before = new Map(current.map((item) => [identify(item), JSON.stringify(item)]));
    const added = [...incoming].filter(([identifier]) => !before.has(identifier)).map(([, item]) => item);
    const unchanged = [...incoming].filter(([identifier, item]) =>
      before.get(identifier) === JSON.stringify(item)
    );
    const items = replace
      ? [...incoming.values()]
      : [...current.map((item) => incoming.get(identify(item)) ?? item), ...added];
    result = {
      added: added.length,
      updated: incoming.size - added.length - unchanged.length,
      unchanged: unchanged.length,
      removed: current.length + added.length - items.length,
      total: items.length,
      warnings,
    };
    return items;
  }, replace);
  if (sources) result.warnings.push(...await warningsFor(rules, store.rules.items, sources));
  return result;
}

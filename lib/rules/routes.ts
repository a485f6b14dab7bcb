import type { Context } from "hono";
import { z } from "zod";
import { Unusable } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import { type Api, HttpError } from "../http/api.ts";
import { peekBody } from "../http/bounded_body.ts";
import { isFields } from "../protocol/json.ts";
import type { Role } from "../runtime/role.ts";
import { Turnstile } from "../runtime/turnstile.ts";
import type { SharedState } from "../state/shared_state.ts";
import { type Area, checkArea, featureOf, flattenFeature } from "./area.ts";
import { type Checked, describeProblem, identifierOf, quote } from "./checked.ts";
import { Conflict, DOCUMENTS, type Kind, MAX_DOCUMENT_BYTES } from "./document.ts";
import { importFile, unpackRulesFile } from "./import.ts";
import type { SavedRule } from "./replies.ts";
import { checkRule, type Rule } from "./rule.ts";
import { checkStoredRules } from "./rule_set.ts";
import {
  AREA,
  AREA_SCHEMA,
  AREAS_FILE,
  IMPORT_RESULT,
  LISTED_AREA,
  LISTED_RULE,
  RULE_SCHEMA,
  RULES_FILE,
  SAVED_RULE,
} from "./schemas.ts";
import { RuleStore } from "./store.ts";
import { checkStoredArea } from "./stored_area.ts";
import { destinationsOfFleet, type NameSources, warningsFor } from "./warnings.ts";

/** How the API's form of an item relates to the stored one. */
interface Collection<Item> {
  kind: Kind;
  schemas: { sent: z.ZodType; saved: z.ZodType<Item>; listed: z.ZodType; file: z.ZodType };
  check(body: unknown): Checked<Item>;
  stored(item: Item): unknown;
  listed(items: readonly unknown[]): unknown[];
  /** The reply to a save, where it says more than the item. */
  saved?(item: Item): Promise<Item>;
}

/** /api/rules and /api/areas. */
export function mountRules(
  role: Role,
  state: SharedState,
  store: RuleStore = RuleStore.of(role, state),
): void {
  const sources = { state, destinations: destinationsOfFleet(role.api) };
  mountCollection<Rule>(role.api, store, sources, {
    kind: "rules",
    schemas: { sent: RULE_SCHEMA, saved: SAVED_RULE, listed: LISTED_RULE, file: RULES_FILE },
    // A draft may name an area that is yet to be drawn.
    check: (body) => checkRule(body, isFields(body) && body.enabled === false ? {} : { areas: store.shapes }),
    stored: (rule) => rule,
    listed: (items) =>
      checkStoredRules(items, store.shapes).map((checked, at) => listing(checked, items[at])),
    async saved(rule): Promise<SavedRule> {
      const warnings = await warningsFor([rule], store.rules.items, sources);
      return warnings.length === 0 ? rule : { ...rule, warnings };
    },
  });
  mountCollection<Area>(role.api, store, sources, {
    kind: "areas",
    schemas: { sent: AREA_SCHEMA, saved: AREA, listed: LISTED_AREA, file: AREAS_FILE },
    check: (body) => checkArea(flattenFeature(body)),
    stored: featureOf,
    listed: (features) => features.map(flattenFeature).map((flat) => listing(checkStoredArea(flat), flat)),
  });
}

/** The value, or the refusal that names its first wrong field. */
export function accepted<Item>(checked: Checked<Item>): Item {
  if (checked.ok) return checked.value;
  const problem = checked.problems.find(({ shape }) => shape) ?? checked.problems[0];
  throw new HttpError(problem.shape ? 422 : 400, describeProblem(problem));
}

function listing(checked: Checked<unknown>, found: unknown): unknown {
  if (checked.ok) return checked.value;
  return { ...(isFields(found) ? found : {}), problem: describeProblem(checked.problems[0]) };
}

function etagOf(stored: unknown): string {
  return `"${sha256Hex(JSON.stringify(stored)).slice(0, 32)}"`;
}

async function refusing<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    throw new HttpError(error instanceof Conflict ? 409 : 400, error.message);
  }
}

async function current(store: RuleStore, kind: Kind): Promise<readonly unknown[]> {
  await store.refreshOrKeep(kind);
  return store[kind].items;
}

function indexOf(kind: Kind, items: readonly unknown[], identifier: string): number {
  const { noun, identify } = DOCUMENTS[kind];
  const index = items.findIndex((item) => identify(item) === identifier);
  if (index < 0) throw new HttpError(404, `there is no ${noun} ${quote(identifier)}`);
  return index;
}

/** As `indexOf`, and refuses an item that is no longer the one that If-Match names. */
function unchangedIndexOf(
  kind: Kind,
  items: readonly unknown[],
  identifier: string,
  context: Context,
): number {
  const index = indexOf(kind, items, identifier);
  // A proxy that compresses a reply marks its tag as weak.
  const tags = (context.req.header("if-match") ?? "*").split(",").map((tag) =>
    tag.trim().replace(/^W\//, "")
  );
  if (tags.includes("*") || tags.includes(etagOf(items[index]))) return index;
  throw new HttpError(
    412,
    `someone else has changed the ${DOCUMENTS[kind].noun} ${identifier} since it was read; load it again`,
  );
}

function mountCollection<Item extends { identifier: string }>(
  api: Api,
  store: RuleStore,
  sources: NameSources,
  collection: Collection<Item>,
): void {
  mountReads(api, store, collection);
  mountEdits(api, store, collection);
  mountFiles(api, store, sources, collection.kind, collection.schemas.file);
}

function mountReads<Item>(api: Api, store: RuleStore, { kind, schemas, listed }: Collection<Item>): void {
  const { noun } = DOCUMENTS[kind];
  const all = `/api/${kind}`;
  const one = `${all}/:identifier`;

  api.route(
    { method: "GET", path: all, summary: `Every ${noun}`, reply: z.array(schemas.listed) },
    async () => listed(await current(store, kind)),
  );

  api.route(
    { method: "GET", path: one, summary: `One ${noun}, with its ETag`, reply: schemas.listed },
    async ({ params, context }) => {
      const items = await current(store, kind);
      const index = indexOf(kind, items, params.identifier);
      context.header("etag", etagOf(items[index]));
      return listed([items[index]])[0];
    },
  );
}

function mountEdits<Item extends { identifier: string }>(
  api: Api,
  store: RuleStore,
  { kind, schemas, check, stored, saved }: Collection<Item>,
): void {
  const { noun, identify } = DOCUMENTS[kind];
  const all = `/api/${kind}`;
  const one = `${all}/:identifier`;
  const saving = {
    body: z.unknown(),
    describedBody: schemas.sent,
    reply: schemas.saved,
    maxBodyBytes: MAX_DOCUMENT_BYTES,
  };
  const edit = (change: (items: readonly unknown[]) => readonly unknown[]): Promise<void> =>
    refusing(() => store.edit(kind, change));

  api.route(
    { method: "POST", path: all, summary: `Adds one ${noun}`, status: 201, ...saving },
    async ({ body, context }) => {
      let item!: Item;
      await edit((items) => {
        item = accepted(check(body));
        if (items.some((other) => identify(other) === item.identifier)) {
          throw new HttpError(409, `identifier: the ${noun} ${item.identifier} exists already`);
        }
        return [...items, stored(item)];
      });
      context.header("etag", etagOf(stored(item)));
      return saved?.(item) ?? item;
    },
  );

  api.route(
    { method: "PUT", path: one, summary: `Replaces one ${noun}; honours If-Match`, ...saving },
    async ({ body, params: { identifier }, context }) => {
      let item!: Item;
      await edit((items) => {
        const index = unchangedIndexOf(kind, items, identifier, context);
        item = accepted(
          check(isFields(body) && identifierOf(body) === null ? { ...body, identifier } : body),
        );
        if (item.identifier !== identifier) {
          throw new HttpError(400, `identifier: cannot change from ${identifier}; add a new ${noun} instead`);
        }
        return items.with(index, stored(item));
      });
      context.header("etag", etagOf(stored(item)));
      return saved?.(item) ?? item;
    },
  );

  api.route(
    { method: "DELETE", path: one, summary: `Deletes one ${noun}; honours If-Match`, status: 204 },
    ({ params, context }) =>
      edit((items) => items.toSpliced(unchangedIndexOf(kind, items, params.identifier, context), 1)),
  );
}

function mountFiles(api: Api, store: RuleStore, sources: NameSources, kind: Kind, file: z.ZodType): void {
  const { noun, wrap, fileName } = DOCUMENTS[kind];
  const mediaType = kind === "areas" ? "application/geo+json" : "application/json";
  // Imports take turns, since a few kilobytes of each can unpack to the whole limit.
  const imports = new Turnstile(1, Infinity);

  api.route({
    method: "POST",
    path: `/api/${kind}/import`,
    summary: `Loads a file of ${kind}, all or nothing. It may be compressed, or in an archive`,
    query: z.object({
      mode: z.enum(["merge", "replace"]).default("merge").describe(
        "replace also removes what the file lacks",
      ),
    }),
    describedBody: file,
    reply: IMPORT_RESULT,
    maxBodyBytes: MAX_DOCUMENT_BYTES,
  }, async ({ query, context }) => {
    const bytes = await peekBody(context, MAX_DOCUMENT_BYTES);
    const imported = imports.pass(async () =>
      importFile(store, await unpackRulesFile(kind, bytes, "the file"), query.mode === "replace", sources)
    );
    return refusing(() => imported);
  });

  api.route(
    {
      method: "GET",
      path: `/api/export/${kind}`,
      summary: `Every ${noun}, as a file`,
      otherReplies: { [mediaType]: file },
    },
    async ({ context }) =>
      context.body(`${JSON.stringify(wrap(await current(store, kind)), null, 2)}\n`, 200, {
        "content-type": mediaType,
        "content-disposition": `attachment; filename="${fileName}"`,
      }),
  );
}

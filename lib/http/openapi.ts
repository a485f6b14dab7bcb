import { z } from "zod";
import { named } from "../protocol/schemas/named.ts";
import { VERSION } from "../runtime/version.ts";
import type { RouteSpec } from "./api.ts";
import { OPEN_ROUTES } from "./viewer_routes.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;
type Use = "query" | "body" | "reply";

const PARAMETER = /:(\w+)(\{[^}]*\})?/g;
const COMPONENTS = "#/components/schemas/";
const JSON_TYPE = "application/json";

const ERROR = named("Error", () => z.object({ detail: z.string() }));

function tidy(schema: JsonSchema, use: Use): void {
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  // A later release may add fields to any reply, and a generated client must not refuse them.
  if (use === "reply" && schema.additionalProperties === false) delete schema.additionalProperties;
  // A generator takes a field with a `default` for one that is always there, and would demand it in a body.
  if (use === "body" && schema.default !== undefined) {
    schema.description = `${schema.description ?? ""} (${schema.default} if not given)`.trim();
  }
  if (use !== "query") delete schema.default;
}

/** The named schemas of one document. */
class Components {
  readonly schemas: Record<string, JsonSchema> = {};

  /**
   * Converts `schema`, and stores each named schema in it. A recursive part that has no name is named after `owner`.
   */
  add(schema: z.ZodType, use: Use, owner = ""): JsonSchema {
    // Zod turns a named schema into a reference everywhere but at the root, so the schema is wrapped in a list.
    const converted = z.toJSONSchema(z.array(schema), {
      io: use === "reply" ? "output" : "input",
      unrepresentable: "any",
      override: ({ jsonSchema }) => tidy(jsonSchema, use),
    });
    const text = JSON.stringify(converted).replaceAll('"#/$defs/', `"${COMPONENTS}`)
      .replaceAll("__schema", `${owner}_part`);
    const { items, $defs } = JSON.parse(text);
    Object.assign(this.schemas, $defs);
    return items;
  }

  replies(byMediaType: Record<string, z.ZodType | undefined>, owner: string): object {
    return Object.fromEntries(
      Object.entries(byMediaType).flatMap(([type, schema]) =>
        schema ? [[type, { schema: this.add(schema, "reply", `${owner}_reply`) }]] : []
      ),
    );
  }
}

function parametersOf(route: RouteSpec, components: Components): object[] {
  const query = route.query && components.add(route.query, "query");
  return [
    ...[...route.path.matchAll(PARAMETER)].map(([, name]) => (
      { name, in: "path", required: true, schema: { type: "string" } }
    )),
    ...Object.entries(query?.properties ?? {}).map(([name, schema]) => (
      { name, in: "query", required: query?.required?.includes(name) ?? false, schema }
    )),
  ];
}

function requestBodyOf(route: RouteSpec, operationId: string, components: Components): object | undefined {
  if (route.streamedBody) {
    return {
      required: true,
      content: { [route.streamedBody]: { schema: { type: "string", format: "binary" } } },
    };
  }
  const body = route.describedBody ?? route.body;
  if (!body) return undefined;
  // Generated clients have known each body under its operation's ID since the first release.
  const schema = components.schemas[operationId] = components.add(body, "body", operationId);
  return {
    required: !body.isOptional(),
    content: { [JSON_TYPE]: { schema: { $ref: schema.$ref ?? COMPONENTS + operationId } } },
  };
}

/** The route's path as OpenAPI writes it, with `{name}` for a parameter. */
function templateOf({ path }: RouteSpec): string {
  return path.replace(PARAMETER, "{$1}");
}

function isOpenToViewers(route: RouteSpec): boolean {
  return route.method === "GET" && OPEN_ROUTES.some(({ path }) => path === templateOf(route));
}

function operationOf(route: RouteSpec, components: Components): object {
  const operationId = route.method.toLowerCase() + route.path.replace(/\W+/g, "_");
  const replies = { [JSON_TYPE]: route.reply, ...route.otherReplies };
  return {
    operationId,
    summary: route.summary,
    "x-open-to-viewers": isOpenToViewers(route) ? true : undefined,
    parameters: parametersOf(route, components),
    requestBody: requestBodyOf(route, operationId, components),
    responses: {
      [route.status ?? 200]: {
        description: "Success",
        content: route.status === 204 ? undefined : components.replies(replies, operationId),
      },
      default: {
        description: "What went wrong",
        content: { [JSON_TYPE]: { schema: { $ref: `${COMPONENTS}Error` } } },
      },
    },
  };
}

/** OpenAPI 3.1, from the routes' schemas. Each of `refinements` replaces the schema that has its name. */
export function openApiDocument(
  title: string,
  routes: readonly RouteSpec[],
  refinements: readonly z.ZodType[] = [],
): object {
  const components = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const operations = paths[templateOf(route)] ??= {};
    operations[route.method.toLowerCase()] = operationOf(route, components);
  }
  for (const schema of [ERROR, ...refinements]) components.add(schema, "reply");
  return {
    openapi: "3.1.0",
    info: { title, version: VERSION },
    // Relative to this document, so that it holds under a proxy's prefix too.
    servers: [{ url: ".." }],
    security: [{ token: [] }, {}],
    paths,
    components: {
      schemas: components.schemas,
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}

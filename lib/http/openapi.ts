import { z } from "zod";
import { VERSION } from "../runtime/version.ts";
import type { RouteSpec } from "./api.ts";

const PARAMETER = /:(\w+)(\{[^}]*\})?/g;

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return rest;
}

/** A recursive schema refers to its own root, which is elsewhere once it is part of a document. */
function rootedAt(pointer: string, schema: object): unknown {
  return JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"${pointer}`));
}

function operationOf(route: RouteSpec, schemas: Record<string, unknown>): object {
  const operationId = route.method.toLowerCase() + route.path.replace(/\W+/g, "_");
  const query = route.query && jsonSchemaOf(route.query);
  const $ref = `#/components/schemas/${operationId}`;
  const body = route.describedBody ?? route.body;
  if (body) schemas[operationId] = rootedAt($ref, jsonSchemaOf(body));
  return {
    operationId,
    summary: route.summary,
    parameters: [
      ...[...route.path.matchAll(PARAMETER)].map(([, name]) => (
        { name, in: "path", required: true, schema: { type: "string" } }
      )),
      ...Object.entries(query?.properties ?? {}).map(([name, schema]) => (
        { name, in: "query", required: query?.required?.includes(name) ?? false, schema }
      )),
    ],
    requestBody: body && { content: { "application/json": { schema: { $ref } } } },
    responses: {
      [route.status ?? 200]: { description: "Success" },
      default: {
        description: "What went wrong",
        content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
      },
    },
  };
}

/** OpenAPI 3.1, from the schemas that check the requests. */
export function openApiDocument(title: string, routes: readonly RouteSpec[]): object {
  const schemas: Record<string, unknown> = { Error: jsonSchemaOf(z.object({ detail: z.string() })) };
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const operations = paths[route.path.replace(PARAMETER, "{$1}")] ??= {};
    operations[route.method.toLowerCase()] = operationOf(route, schemas);
  }
  return {
    openapi: "3.1.0",
    info: { title, version: VERSION },
    // Relative to this document, so that it holds under a proxy's prefix too.
    servers: [{ url: ".." }],
    security: [{ token: [] }, {}],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

import type { VNode } from "preact";
import { apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import type { Filters } from "./search.ts";

/** Downloads every page of a list, which a viewer may not do. */
export function CsvLink({ route, query }: { route: string; query: Filters }): VNode | null {
  if (useShared().site.is_viewer) return null;
  return (
    <a class="button" download href={`api/${apiPath(route, { ...query, format: "csv" })}`}>Download CSV</a>
  );
}

import type { VNode } from "preact";
import { useShared } from "../app/context.ts";
import { Notice } from "../ui/basics.tsx";
import { closedFiltersOf, FIELDS } from "./search.ts";

/** Tells a viewer who follows an owner's link which of the link's filters were left out of the search. */
export function LeftOutFilters({ query }: { query: URLSearchParams }): VNode | null {
  const labels = closedFiltersOf(query, useShared().site).map((name) => `“${FIELDS[name].label}”`);
  if (labels.length === 0) return null;
  return (
    <Notice tone="info" title={`This search goes without ${labels.join(", ")}`}>
      Only the station's owner can search by the station, an area, a rule or a star. A place is a latitude and
      a longitude, or a click on the map.
    </Notice>
  );
}

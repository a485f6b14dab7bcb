/** The history: a search form, its map and its list. The URL holds the search. */
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FlightPage } from "../../lib/protocol/history.ts";
import type { ListedArea } from "../../lib/rules/area.ts";
import { apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { useApi } from "../app/hooks.ts";
import { hasKeptScroll, useKeptScroll } from "../app/kept_scroll.ts";
import { zoneOf } from "../app/local_time.ts";
import { go, href, type Route } from "../app/router.ts";
import { Incomplete, PageHead } from "../ui/basics.tsx";
import { useAnswer } from "./answer.ts";
import { LeftOutFilters } from "./left_out.tsx";
import { Results } from "./results.tsx";
import { type Filters, filtersOf, forLink, hasPlace, isUnfiltered, problemOf, tidied } from "./search.ts";
import { SearchForm } from "./search_form.tsx";
import { SearchMap } from "./search_map.tsx";

const PAGE_SIZE = 50;

export function SearchPage({ route: { query } }: { route: Route }): VNode {
  const { site } = useShared();
  const filters = filtersOf(query, site);
  const [sort, cursor, show] = ["sort", "cursor", "show"].map((name) => query.get(name) ?? "");
  const path = apiPath("flights", { ...filters, sort, cursor, limit: String(PAGE_SIZE) });
  const answer = useAnswer<FlightPage>(path);
  const areas = useApi<ListedArea[]>(site.is_viewer ? null : "areas");
  /** What has been typed since the search was made. */
  const [changes, setChanges] = useState<Filters>({});
  const [pointed, setPointed] = useState<string | null>(null);
  const root = useRef<HTMLDivElement>(null);
  // The key has the URL's zone, because choosing another clock is not a new search and must not clear the form.
  const searchKey = JSON.stringify({ ...filters, timezone: query.get("timezone") });
  const typed = { ...filters, ...changes };
  const pointing = { key: pointed, onPoint: setPointed };

  useLayoutEffect(() => setChanges({}), [searchKey]);
  useKeptScroll(answer.data && `${path} ${show}`);
  useEffect(() => {
    root.current!.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [answer.refusal]);

  // On a narrow screen the map lies below the form, so the page scrolls to the answer of a new search.
  const shownSearch = useRef("");
  useEffect(() => {
    if (!answer.data || shownSearch.current === searchKey) return;
    shownSearch.current = searchKey;
    const map = root.current!.querySelector(".search-map")!;
    const isBeside = getComputedStyle(map).position === "sticky";
    if (!isBeside && !isUnfiltered(filters) && !hasKeptScroll()) map.scrollIntoView();
  }, [answer.data]);

  const hrefWith = (change: Filters): string =>
    href("history", null, { ...forLink(filters), sort, show, ...change });
  const search = (change: Filters = {}): void => {
    const wanted = tidied({ ...typed, ...change });
    const order = sort === "distance" && !hasPlace(wanted) ? "" : sort;
    const target = href("history", null, { ...forLink(wanted), sort: order, show });
    if (target === hrefWith({ cursor })) answer.refresh();
    else go(target);
  };
  const clear = (): void => {
    setChanges({});
    go(href("history"));
  };
  return (
    <div ref={root} class="page history">
      <PageHead
        title="History"
        about="Search every recorded flight, or click the map to see what flew over a place."
      />
      <SearchForm
        typed={typed}
        areas={areas}
        refusal={answer.refusal && { ...answer.refusal, problem: problemOf(answer.refusal, filters) }}
        onType={(change) => setChanges((old) => ({ ...old, ...change }))}
        onSearch={search}
        onClear={clear}
      />
      <SearchMap
        filters={filters}
        order={{ sort, cursor }}
        page={answer.data}
        area={areas.data?.find(({ identifier }) => identifier === filters.area)}
        show={show}
        pointing={pointing}
        onShow={(show) => go(hrefWith({ cursor, show }), "replace")}
        onPick={(near) => search({ near, area: "" })}
      />
      <div class="stack results">
        <LeftOutFilters query={query} />
        <Incomplete warning={answer.data?.warning} />
        <Results
          answer={answer}
          filters={filters}
          sort={sort}
          zone={zoneOf(site, filters.timezone)}
          pointing={pointing}
          hrefWith={hrefWith}
          onSort={(sort) => go(hrefWith({ sort }))}
        />
      </div>
    </div>
  );
}

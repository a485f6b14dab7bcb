import { useEffect, useState } from "preact/hooks";

/** A place in the console. The route is kept in the URL's fragment, so a proxy needs no rule for it. */
export interface Route {
  page: string;
  /** The flight, rule or area that the page shows. */
  item: string | null;
  query: URLSearchParams;
}

export function href(page: string, item?: string | null, query: Record<string, string> = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== "")).toString();
  return `#/${page}${item ? `/${encodeURIComponent(item)}` : ""}${search && `?${search}`}`;
}

export function go(target: string, how: "push" | "replace" = "push"): void {
  if (how === "replace") location.replace(target);
  else location.hash = target;
}

function currentRoute(firstPage: string): Route {
  const [, page, item, search] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash)!;
  // URLSearchParams decodes a mistyped escape without throwing, unlike decodeURIComponent.
  const decoded = new URLSearchParams(`item=${item}`).get("item");
  return { page: page || firstPage, item: decoded || null, query: new URLSearchParams(search) };
}

/**
 * The same object until the URL changes. A URL that names no page stands for `firstPage`, except that the console goes
 * to `openingPage` when it is opened at such a URL.
 */
export function useRoute(firstPage: string, openingPage: string | null): Route {
  const [route, setRoute] = useState(() => {
    if (openingPage && currentRoute("").page === "") history.replaceState(null, "", href(openingPage));
    return currentRoute(firstPage);
  });
  useEffect(() => {
    const update = (): void => setRoute(currentRoute(firstPage));
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

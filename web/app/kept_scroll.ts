import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Browsers limit how often the history may be written. */
const SETTLE_MS = 200;

export function hasKeptScroll(): boolean {
  return history.state?.scrollTop !== undefined;
}

/**
 * Back and a reload return to where the page was scrolled. The browser cannot do that by itself, because the page
 * scrolls within `main` and its content comes later. `contentKey` names the content, and is null while that loads.
 */
export function useKeptScroll(contentKey: string | null): void {
  useLayoutEffect(() => {
    if (contentKey === null) return;
    const main = document.querySelector("main")!;
    const { hash } = location;
    const ended = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const keep = (): void => {
      if (location.hash === hash) history.replaceState({ scrollTop: main.scrollTop }, "");
    };
    if (hasKeptScroll()) main.scrollTop = history.state.scrollTop;
    main.addEventListener("scroll", () => {
      clearTimeout(timer);
      timer = setTimeout(keep, SETTLE_MS);
    }, { signal: ended.signal });
    addEventListener("click", keep, { capture: true, signal: ended.signal });
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [contentKey]);
}

/**
 * Returns a ref, and scrolls its element into view whenever `choice` changes. A list needs this when a link far above
 * the list changes what it shows.
 */
export function useShownOnChange(choice: string): RefObject<HTMLDivElement | null> {
  const holder = useRef<HTMLDivElement>(null);
  const shown = useRef(choice);
  useLayoutEffect(() => {
    if (shown.current !== choice && !hasKeptScroll()) holder.current!.scrollIntoView();
    shown.current = choice;
  }, [choice]);
  return holder;
}

import type { VNode } from "preact";
import { type GroupedPage, groupOf, GROUPS } from "./groups.ts";
import { href } from "./router.ts";

interface NavigationProps {
  page: string;
  isViewer: boolean;
  /** The number of unread messages on the fleet's bus. */
  unread: number;
}

/** The links in the bar: every group of pages, and the pages of the group that is open. */
export function Navigation({ page, isViewer, unread }: NavigationProps): VNode {
  const groups = GROUPS.filter(({ isOpenToViewers }) => isOpenToViewers || !isViewer);
  const open = groups.find((group) => group === groupOf(page));
  const listed = open?.pages.filter(({ label }) => label !== null) ?? [];
  const unreadIn = (pages: GroupedPage[]): VNode | false =>
    unread > 0 && pages.some((one) => one.page === "fleet") && (
      <span class="unread" title="Unread messages">{unread}</span>
    );
  return (
    <nav aria-label="Pages">
      <div class="page-groups">
        {groups.map((group) => (
          <a key={group.name} href={href(group.pages[0].page)} aria-current={group === open || undefined}>
            {group.name}
            {group !== open && unreadIn(group.pages)}
          </a>
        ))}
      </div>
      {open && listed.length > 1 && (
        <div class="group-pages" role="group" aria-label={`Pages of ${open.name}`}>
          {listed.map((one) => (
            <a key={one.page} href={href(one.page)} aria-current={one.page === page ? "page" : undefined}>
              {one.label ?? one.title}
              {unreadIn([one])}
            </a>
          ))}
        </div>
      )}
    </nav>
  );
}

/** A long list, a page at a time. */
import type { VNode } from "preact";
import type { FlightPage } from "../../lib/protocol/history.ts";
import { amount, count } from "../app/format.ts";
import type { Children } from "./basics.tsx";
import { Empty } from "./states.tsx";

type Paging = Pick<FlightPage, "total" | "offset" | "next" | "previous">;

interface PagerProps {
  page: Paging;
  /** True for a list that has the newest first, whose buttons then say "Newer" and "Older". */
  isByTime?: boolean;
  hrefAt(cursor: string): string;
}

/** "51–100 of 110 flights". */
export function totalText({ total, offset }: Paging, listed: number, unit: string): string {
  return (listed < total ? `${count(offset + 1)}–${count(offset + listed)} of ` : "") + amount(total, unit);
}

export function Pager({ page: { previous, next }, isByTime = true, hrefAt }: PagerProps): VNode {
  const [back, on] = isByTime ? ["Newer", "Older"] : ["Previous", "Next"];
  return (
    <>
      {previous !== null && <a class="button" href={hrefAt(previous)}>{back}</a>}
      {next !== null && <a class="button" href={hrefAt(next)}>{on}</a>}
    </>
  );
}

export function PastTheEnd({ page, unit, hrefAt }: PagerProps & { unit: string }): VNode {
  return (
    <Empty title="This page is past the end">
      <a href={hrefAt("")}>Go to the first of the {amount(page.total, unit)}</a>
    </Empty>
  );
}

/** The body of a card with a paged list. The children show the `listed` rows, and the total and the pager follow. */
export function PagedList(props: PagerProps & Children & { listed: number; unit: string }): VNode {
  const { page, listed, unit, children } = props;
  if (listed === 0 && page.total > 0) return <PastTheEnd {...props} />;
  return (
    <>
      {children}
      {listed > 0 && (
        <footer class="row paging">
          <strong role="status">{totalText(page, listed, unit)}</strong>
          <Pager {...props} />
        </footer>
      )}
    </>
  );
}

/** Shows the archive's answer for a period, or why there is none. */
import type { ComponentChildren, VNode } from "preact";
import type { Answered } from "../../lib/protocol/statistics.ts";
import { sentence } from "../app/format.ts";
import type { Answer } from "../history/answer.ts";
import { FIELDS } from "../history/search.ts";
import { type Children, Incomplete } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import type { PeriodProps } from "./period_picker.tsx";

/** Shows an answer below its warning. Without an answer, shows what the user must correct, or why loading failed. */
export function Answering<Data extends Answered>(
  { from, children }: { from: Answer<Data>; children(data: Data): ComponentChildren },
): VNode {
  const { refusal } = from;
  if (refusal) {
    const label = refusal.field && (FIELDS[refusal.field]?.label ?? refusal.field);
    return (
      <Empty title={label ? `Please correct “${label}”` : "This cannot be shown"}>
        <p>{sentence(refusal.problem)}</p>
      </Empty>
    );
  }
  return (
    <Loaded from={from}>
      {(data) => (
        <>
          <Incomplete warning={data.warning} />
          {children(data)}
        </>
      )}
    </Loaded>
  );
}

/**
 * Stands in for a page whose period is empty. `what` is a plural noun, and the children say what the page waits for.
 */
export function EmptyPeriod(
  { period, hrefFor, what, children }: PeriodProps & Children & { what: string },
): VNode {
  const isAllTime = period.preset === "all";
  return (
    <div class="card">
      <Empty title={`No ${what} ${isAllTime ? "yet" : "in this period"}`}>
        {children}
        {!isAllTime && (
          <a href={hrefFor({ period: "all", timezone: period.query.timezone })}>Look at all time</a>
        )}
      </Empty>
    </div>
  );
}

/** What a page shows while its data are loading, missing or out of date. */
import type { ComponentChildren, VNode } from "preact";
import { sentence, zonedClock } from "../app/format.ts";
import type { Polled } from "../app/hooks.ts";
import { type Children, Notice } from "./basics.tsx";

export function Loading(): VNode {
  return <div class="empty loading" role="status">Loading…</div>;
}

export function Empty({ title, children }: Children & { title: string }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function StaleNotice({ from }: { from: Polled<unknown> }): VNode | null {
  if (!from.error || from.data === null) return null;
  return (
    <div class="outdated">
      <Notice tone="warn" title={`Not updated since ${zonedClock(from.atMs)}`}>{sentence(from.error)}</Notice>
    </div>
  );
}

/** Shows the data once they are loaded. Until then, shows "Loading…" or the reason why loading failed. */
export function Loaded<Data>(
  { from, children }: { from: Polled<Data>; children(data: Data): ComponentChildren },
): VNode {
  if (from.data !== null) {
    return (
      <>
        <StaleNotice from={from} />
        {children(from.data)}
      </>
    );
  }
  if (!from.error) return <Loading />;
  return (
    <Empty title="This could not be loaded">
      <p role="alert">{sentence(from.error)}</p>
      <button type="button" onClick={from.refresh}>Try again</button>
    </Empty>
  );
}

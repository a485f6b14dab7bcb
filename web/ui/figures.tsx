import type { ComponentChildren, VNode } from "preact";
import type { Children } from "./basics.tsx";

interface FigureProps extends Children {
  title: string;
  note?: ComponentChildren;
  /** Leads to what the figure counts. */
  href?: string | false | null;
  below?: VNode;
}

/** One headline figure. Several go into a `div` of the class "tiles". */
export function Figure({ title, note, href, below, children }: FigureProps): VNode {
  return (
    <section class="card tile" aria-label={title}>
      <h2>{title}</h2>
      <div class="figure">{href ? <a href={href}>{children}</a> : children}</div>
      <div class="note">{note}</div>
      {below}
    </section>
  );
}

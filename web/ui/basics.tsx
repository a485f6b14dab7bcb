import type { ComponentChildren, VNode } from "preact";
import type { Missing } from "../../lib/protocol/console.ts";
import { sentence, shortInstance } from "../app/format.ts";
import { Icon } from "./icon.tsx";

export type Tone = "good" | "warn" | "bad" | "idle" | "info";

export interface Children {
  children?: ComponentChildren;
}

export function PageHead(
  { title, about, children }: Children & { title: ComponentChildren; about?: ComponentChildren },
): VNode {
  return (
    <div class="page-head">
      <h1>{title}</h1>
      <p class="muted">{about}</p>
      <div class="row">{children}</div>
    </div>
  );
}

/** `aside` goes at the right of the title. */
export function Card(
  { title, aside, children }: Children & { title: string; aside?: ComponentChildren },
): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="row muted">{aside}</div>
      </header>
      {children}
    </section>
  );
}

export function Badge({ tone, children }: Children & { tone: Tone }): VNode {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={tone} />
      {children}
    </span>
  );
}

export function Tags({ names }: { names: readonly string[] }): VNode {
  return <span class="tags">{names.map((name) => <span key={name} class="tag">{name}</span>)}</span>;
}

export function Notice({ tone, title, children }: Children & { tone: Tone; title: string }): VNode {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={tone} />
      <div>
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
    </div>
  );
}

/** Shows the `warning` of a reply from the archive, if the reply has one. */
export function Incomplete({ warning }: { warning: string | undefined }): VNode | null {
  return warning ? <Notice tone="warn" title="These results may be incomplete">{warning}</Notice> : null;
}

/** Says which peers a merged list lacks, and why. */
export function MissingPeers({ what, missing }: { what: string; missing: Missing[] }): VNode | null {
  if (missing.length === 0) return null;
  const names = missing.map(({ instance }) => shortInstance(instance));
  return (
    <Notice tone="warn" title={`${what} of ${names.join(", ")} are missing`}>
      {missing.map(({ reason }, index) => (
        <div key={index}>{missing.length > 1 ? `${names[index]}: ${reason}` : sentence(reason)}</div>
      ))}
    </Notice>
  );
}

/** A list of labelled values. A value that is null, undefined, false or empty is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(of).filter(([, value]) => value || value === 0).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A share from 0 to 1, as a bar and a figure. */
export function Meter({ share }: { share: number }): VNode {
  const percent = Math.round(Math.min(1, share) * 100);
  return (
    <span class="meter">
      <span aria-hidden="true">
        <span style={{ width: `${percent}%` }} />
      </span>
      {percent}%
    </span>
  );
}

/** A link to another console. The address comes from the bus, so only an http or https URL becomes a link. */
export function ConsoleLink({ url, children }: Children & { url: string | null }): VNode {
  if (!url || !/^https?:\/\//.test(url)) return <span>{children}</span>;
  return (
    <a href={`${url}/`} target="_blank" rel="noreferrer" title={url}>
      {children} <Icon name="link" />
    </a>
  );
}

export function Availability({ available }: { available: boolean }): VNode {
  return available ? <Badge tone="good">Available</Badge> : <Badge tone="bad">Unavailable</Badge>;
}

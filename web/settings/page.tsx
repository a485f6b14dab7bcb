/** The settings, with a card for each part. */
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { SettingsPage as Shown } from "../../lib/protocol/settings.ts";
import { amount, shortInstance } from "../app/format.ts";
import { go, href, type Route } from "../app/router.ts";
import { MapFileCard } from "../map/map_file_card.tsx";
import { Badge, Card, Notice, PageHead } from "../ui/basics.tsx";
import { Field, Select } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { DESTINATIONS } from "./destinations.tsx";
import type { Draft, Part } from "./draft.ts";
import { FEEDS } from "./feeds.tsx";
import { OtherPosition } from "./other_position.tsx";
import { PartForm } from "./part_form.tsx";
import { POSITION } from "./position.tsx";
import { REFERENCE } from "./reference.tsx";
import { REGION } from "./region.tsx";
import { RETENTION } from "./retention.tsx";
import { SHARING } from "./sharing.tsx";
import { type Source, useSettings } from "./source.ts";
import { TILES } from "./tiles.tsx";
import { Unreached } from "./unreached.tsx";

const SHARED_PARTS = [REGION, REFERENCE, DESTINATIONS, RETENTION, TILES];
const HOME: Part = {
  ...POSITION,
  id: "home",
  title: "Position of home",
  about:
    "The place from which rules, alerts and this console measure distances, in a fleet of several receivers.",
};

function buttons(draft: Draft): VNode {
  const unreached = draft.page.missing.length;
  const saved = unreached > 0
    ? <Badge tone="warn">Saved, but {amount(unreached, "instances")} not reached</Badge>
    : <Badge tone="good">Saved and in use</Badge>;
  return (
    <>
      <span role="status">{draft.isSaved && saved}</span>
      {draft.isEdited && <button type="button" onClick={draft.discard}>Discard</button>}
      <button
        type="submit"
        class={draft.isEdited ? "primary" : undefined}
        disabled={!draft.isEdited || draft.isSaving}
      >
        Save
      </button>
    </>
  );
}

/** `whose` names the instance, for settings of which each instance of a fleet has its own. */
function PartCard({ part, source, whose }: { part: Part; source: Source; whose?: string }): VNode {
  return (
    <div id={`part-${part.id}`}>
      <Card title={part.title} aside={whose && `For ${shortInstance(whose)}`}>
        <Loaded from={source}>
          {(page) => (
            <PartForm key={page.instance} part={part} page={page} source={source} buttons={buttons} />
          )}
        </Loaded>
      </Card>
    </div>
  );
}

/** The feeds and the position: of this instance, or of one receiver of its fleet. */
function Station({ own, page, asked }: { own: Source; page: Shown; asked: string | null }): VNode {
  const readsFeeds = "RECEIVER_SOURCES" in page.settings;
  const receivers = [...readsFeeds ? [page.instance] : [], ...page.receivers];
  const chosen = receivers.find((instance) => instance === asked) ?? receivers.at(0);
  const isOther = chosen !== undefined && chosen !== page.instance;
  const other = useSettings(isOther ? chosen : null);
  const source = isOther ? other : own;
  const whose = page.role === "standalone" ? undefined : chosen;
  // With one receiver, the server keeps that receiver's position and the position of home the same.
  const hasSeveral = receivers.length > 1;
  return (
    <>
      {hasSeveral && (
        <Field label="Receiver" hint="Each receiver has its own feeds and position.">
          <Select
            value={chosen!}
            options={receivers.map((instance) => [instance, shortInstance(instance)])}
            onChange={(instance) => go(href("settings", null, { instance }), "replace")}
          />
        </Field>
      )}
      {chosen
        ? <PartCard part={FEEDS} source={source} whose={whose} />
        : (
          <Notice tone="info" title="No receiver is known on the bus">
            A receiver's feeds are set here once it runs.
          </Notice>
        )}
      <PartCard part={POSITION} source={hasSeveral ? source : own} whose={hasSeveral ? whose : undefined} />
      {!hasSeveral && isOther && <OtherPosition home={page} receiver={other} />}
      {hasSeveral && !readsFeeds && <PartCard part={HOME} source={own} />}
    </>
  );
}

export function SettingsPage({ route }: { route: Route }): VNode {
  const own = useSettings();
  const isLoaded = own.data !== null;
  useEffect(() => document.getElementById(`part-${route.item}`)?.scrollIntoView(), [route, isLoaded]);
  const isInFleet = isLoaded && own.data!.role !== "standalone";
  // The page says once that its settings are out of date, so the cards are not given the error.
  const source = { ...own, error: null };
  return (
    <div class="page settings">
      <PageHead
        title="Settings"
        about={`What you save applies at once, with no restart${
          isInFleet ? ", to the whole fleet unless a card names an instance" : ""
        }.`}
      >
        <a class="button" href={href("setup")}>Step by step</a>
      </PageHead>
      <nav class="row" aria-label="Sections">
        {[FEEDS, POSITION, ...SHARED_PARTS, SHARING].map(({ id, title }) => (
          <a key={id} href={href("settings", id, Object.fromEntries(route.query))}>{title}</a>
        ))}
      </nav>
      <Loaded from={own}>
        {(page) => (
          <>
            <Unreached page={page} />
            <Station own={source} page={page} asked={route.query.get("instance")} />
            {SHARED_PARTS.map((part) => <PartCard key={part.id} part={part} source={source} />)}
            <MapFileCard aside={isInFleet ? `For ${shortInstance(page.instance)}` : undefined} />
            <PartCard part={SHARING} source={source} whose={isInFleet ? page.instance : undefined} />
          </>
        )}
      </Loaded>
    </div>
  );
}

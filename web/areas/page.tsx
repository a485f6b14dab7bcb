/** The areas on a map, beside their list or the editor of one area. */
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Sky } from "../../lib/protocol/console.ts";
import { type ListedArea, polygonsOf } from "../../lib/rules/area.ts";
import { api } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { type Polled, useApi, useLoad } from "../app/hooks.ts";
import { go, href, type Route } from "../app/router.ts";
import { shapeOf, useAreaShapes } from "../map/area_shapes.ts";
import type { L } from "../map/leaflet.ts";
import { fitTo, MapView } from "../map/map_view.tsx";
import { placesOf, planeOf } from "../map/plane.ts";
import { useStored } from "../rules/stored.ts";
import { Transfer } from "../rules/transfer.tsx";
import { Badge, Notice } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { AreaEditor } from "./editor.tsx";
import { unsavedAreas } from "./unsaved.ts";
import { isDrawable } from "./usable.ts";

function purposeOf(area: ListedArea): VNode {
  if (unsavedAreas.of(area.identifier)) return <Badge tone="info">Unsaved changes</Badge>;
  if (area.problem) return <Badge tone="bad">Invalid</Badge>;
  if (polygonsOf(area.geometry).length === 0) return <span class="muted">For display</span>;
  return <a href={href("rules", null, { new: "1", area: area.identifier })}>Make a rule</a>;
}

function AreaList({ list }: { list: Polled<ListedArea[]> }): VNode {
  return (
    <>
      <div class="padded row">
        <h1>Areas</h1>
        <span class="last" />
        <Transfer kind="areas" onImported={list.refresh} />
        <a class="button primary" href={href("areas", null, { new: "1" })}>Draw an area</a>
      </div>
      {unsavedAreas.of("") && (
        <div class="padded">
          <Notice tone="info" title="A new area is not saved yet">
            <a href={href("areas", null, { new: "1" })}>Go on drawing it</a>
          </Notice>
        </div>
      )}
      <Loaded from={list}>
        {(areas) => (
          <Table
            rows={areas}
            keyOf={(area) => area.identifier}
            empty={
              <Empty title="No areas yet">
                Draw one round a town or an airfield, and a rule can watch it.
              </Empty>
            }
            columns={[
              {
                head: "Area",
                class: "text",
                cell: ({ name, identifier }) => (
                  <Noted note={name && identifier}>
                    <a href={href("areas", identifier)}>{name || identifier}</a>
                  </Noted>
                ),
              },
              { head: "", class: "number", cell: purposeOf },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}

function StoredArea({ map, identifier }: { map: L.Map; identifier: string }): VNode {
  return (
    <Loaded from={useStored<ListedArea>("areas", identifier)}>
      {(stored) => <AreaEditor map={map} stored={stored} />}
    </Loaded>
  );
}

export function AreasPage({ route: { item, query } }: { route: Route }): VNode {
  const { station } = useShared().site;
  const [map, setMap] = useState<L.Map | null>(null);
  const editing = item !== null || query.has("new");
  // The list is read again when an editor closes.
  const list = useLoad(`editing ${editing}`, () => api<ListedArea[]>("areas"));
  const others = useMemo(() => list.data?.filter((area) => area.identifier !== item) ?? null, [
    list.data,
    item,
  ]);
  useAreaShapes(map, others, editing ? undefined : (area) => go(href("areas", area.identifier)));

  // The map opens on the areas. Without areas it opens on the station, and without a station on the aircraft.
  const sky = useApi<Sky>(!station && list.data?.length === 0 ? "console/aircraft?limit=200" : null).data;
  const fitted = useRef(editing);
  useEffect(() => {
    if (!map || fitted.current) return;
    const boxes = list.data?.filter(isDrawable).map((area) => shapeOf(area).getBounds()) ?? [];
    const places = [
      ...boxes.flatMap((box) => [box.getSouthWest(), box.getNorthEast()]),
      ...placesOf(sky?.aircraft.map(planeOf) ?? []),
    ];
    fitted.current = places.length > 0;
    fitTo(map, places, 12);
  }, [map, list.data, sky]);
  return (
    <div class="split">
      <MapView label="Areas" onReady={setMap} keepsSearchOpen />
      <aside class="scrolls">
        {!editing && <AreaList list={list} />}
        {editing && map && (item
          ? <StoredArea key={item} map={map} identifier={item} />
          : <AreaEditor map={map} stored={null} />)}
      </aside>
    </div>
  );
}

/** The overview's short lists of the aircraft in view and of the latest flights. */
import type { VNode } from "preact";
import type { Sky } from "../../lib/protocol/console.ts";
import type { FlightPage } from "../../lib/protocol/history.ts";
import { useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { count, UNKNOWN } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { href } from "../app/router.ts";
import { FlightTable } from "../history/flight_table.tsx";
import { notedHeight } from "../history/heights.tsx";
import { heightsOf, isFaded, nowSecondsOf, planeOf } from "../map/plane.ts";
import { MarkSign } from "../map/mark_sign.tsx";
import { PositionSign } from "../map/position_sign.tsx";
import { Card, Incomplete, MissingPeers } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

const ROWS = 6;

export function InView(): VNode {
  const sky = useApi<Sky>(`console/aircraft?limit=${ROWS}`, 3_000);
  const planes = sky.data?.aircraft.map(planeOf) ?? [];
  const nowSeconds = nowSecondsOf(planes, useShared().now);
  const link = <a href="#/map">{sky.data?.total ? `All ${count(sky.data.total)} on the map` : "Map"}</a>;
  return (
    <Card title="Aircraft in view" aside={link}>
      <Loaded from={sky}>
        {({ missing }) => (
          <>
            <MissingPeers what="The aircraft" missing={missing} />
            <Table
              rows={planes}
              keyOf={(plane) => plane.hex}
              empty={<Empty title="No aircraft just now">One appears within seconds of being heard.</Empty>}
              columns={[
                {
                  head: "Flight",
                  class: "text",
                  cell: (plane) => (
                    <>
                      <a
                        href={href("map", plane.hex)}
                        class={isFaded(plane, nowSeconds) ? "muted" : undefined}
                      >
                        {plane.name}
                      </a>{" "}
                      <MarkSign mark={plane.mark} /> <PositionSign plane={plane} nowSeconds={nowSeconds} />
                    </>
                  ),
                },
                { head: "Address", class: "extra code", cell: (plane) => plane.hex },
                { head: "Squawk", class: "extra code", cell: (plane) => plane.squawk ?? UNKNOWN },
                { head: "Height", class: "number", cell: (plane) => notedHeight(heightsOf(plane)) },
                { head: "Speed", class: "number", cell: (plane) => units().text("speed", plane.speedKt) },
              ]}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function LatestFlights(): VNode {
  const latest = useApi<FlightPage>(`flights?sort=end&limit=${ROWS}`, 5_000);
  const empty = (
    <Empty title="No flights yet">A flight is archived some minutes after it was last heard.</Empty>
  );
  return (
    <Card title="Latest flights" aside={<a href="#/history">Search the history</a>}>
      <Incomplete warning={latest.data?.warning} />
      <Loaded from={latest}>{({ flights }) => <FlightTable flights={flights} empty={empty} brief />}</Loaded>
    </Card>
  );
}

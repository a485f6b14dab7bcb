/** The aircraft that are nearest to the station now. */
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Sky } from "../../lib/protocol/console.ts";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { DEFAULT_RADIUS_M } from "../../lib/protocol/history.ts";
import { METRES_PER_FOOT, METRES_PER_NM } from "../../lib/protocol/sphere.ts";
import { ThemeContext, useShared } from "../app/context.ts";
import { compassPoint, count, rangeText } from "../app/format.ts";
import type { Polled } from "../app/hooks.ts";
import { href } from "../app/router.ts";
import { notedHeight } from "../history/heights.tsx";
import { NeedsPosition } from "../logbook/hints.tsx";
import { altitudeColor } from "../map/altitude_colors.ts";
import { MarkSign } from "../map/mark_sign.tsx";
import { heightsOf, isFaded, nowSecondsOf, type Plane, shownAltitude, sightOf } from "../map/plane.ts";
import { Badge, Card } from "../ui/basics.tsx";
import { pointAt, Polar, RIM } from "../ui/polar.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

const ROWS = 5;
const LEAST_REACH_M = 5 * METRES_PER_NM;

interface Near {
  plane: Plane;
  distanceM: number;
  bearingDeg: number;
  isOverhead: boolean;
}

/** The aircraft in the air whose positions are fresh, the nearest over the ground first. */
function nearestOf(planes: Plane[], station: Coordinates, elevationFt: number, nowSeconds: number): Near[] {
  return planes.flatMap((plane) => {
    const { altitude } = plane;
    const sight = sightOf(plane, station);
    if (!sight || altitude === "ground" || isFaded(plane, nowSeconds)) return [];
    const heightM = ((plane.altitudeMslFt ?? altitude ?? elevationFt) - elevationFt) * METRES_PER_FOOT;
    return {
      plane,
      ...sight,
      // An aircraft whose height exceeds its distance stands more than 45° above the horizon.
      isOverhead: sight.distanceM <= Math.max(DEFAULT_RADIUS_M, heightM),
    };
  }).sort((one, other) => one.distanceM - other.distanceM);
}

function Around({ near }: { near: Near[] }): VNode {
  const theme = useContext(ThemeContext);
  const reachM = Math.max(LEAST_REACH_M, near.slice(0, ROWS).at(-1)!.distanceM);
  return (
    <Polar label="The nearest aircraft around the station" reachM={reachM} isOverGrid>
      {(scaled) =>
        near.filter(({ distanceM }) => scaled(distanceM) <= RIM).map(({ plane, bearingDeg, distanceM }) => {
          const { x, y } = pointAt([bearingDeg, scaled(distanceM)]);
          const shape = plane.trackDegrees === null ? "M0-4L4 0 0 4-4 0z" : "M0-7L5 6 0 3-5 6z";
          return (
            <path
              key={plane.hex}
              d={shape}
              transform={`translate(${x} ${y}) rotate(${plane.trackDegrees ?? 0})`}
              fill={altitudeColor(shownAltitude(plane), theme)}
            >
              <title>{plane.name}</title>
            </path>
          );
        })}
    </Polar>
  );
}

function NearCell({ plane, isOverhead }: Near): VNode {
  const { hex, name, mark, type, registration } = plane;
  return (
    <Noted note={[type, registration !== name && registration].filter(Boolean).join(" · ")}>
      <a href={href("map", hex)}>{name}</a> {isOverhead && <Badge tone="info">Overhead</Badge>}{" "}
      <MarkSign mark={mark} />
    </Noted>
  );
}

function Nearest({ planes }: { planes: Plane[] }): VNode {
  const { site: { station, elevation_ft: elevationFt }, now } = useShared();
  if (!station) {
    return (
      <Empty title="SkyFollower does not know where you are">
        <NeedsPosition what="Finding the nearest aircraft" />
      </Empty>
    );
  }
  const near = nearestOf(planes, station, elevationFt ?? 0, nowSecondsOf(planes, now));
  if (near.length === 0) {
    return (
      <Empty title="No aircraft just now">
        One appears here when it is in the air and its position is known.
      </Empty>
    );
  }
  // A high aircraft can be overhead although several low ones are nearer over the ground.
  const overhead = near.filter(({ isOverhead }) => isOverhead);
  return (
    <>
      <div class="nearest">
        <Table
          rows={[...new Set([...overhead, ...near])].slice(0, ROWS)}
          keyOf={({ plane }) => plane.hex}
          columns={[
            { head: "Flight", class: "text", cell: NearCell },
            {
              head: "Distance",
              class: "number",
              cell: (one) => <Noted note={compassPoint(one.bearingDeg)}>{rangeText(one.distanceM)}</Noted>,
            },
            { head: "Height", class: "number", cell: ({ plane }) => notedHeight(heightsOf(plane)) },
          ]}
        />
        <Around near={near} />
      </div>
      <footer>
        {overhead.length > 0
          ? `Overhead now: ${overhead.map(({ plane }) => plane.name).join(", ")}.`
          : "Nothing is overhead now."}
      </footer>
    </>
  );
}

export function Overhead({ sky, planes }: { sky: Polled<Sky>; planes: Plane[] }): VNode {
  const link = (
    <a href={href("map")}>{planes.length > 0 ? `All ${count(planes.length)} on the map` : "Map"}</a>
  );
  return (
    <Card title="Overhead and nearest" aside={link}>
      <Loaded from={sky}>{() => <Nearest planes={planes} />}</Loaded>
    </Card>
  );
}

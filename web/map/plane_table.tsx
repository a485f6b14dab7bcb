/** The table of aircraft beside the map. */
import type { VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { ThemeContext } from "../app/context.ts";
import { Icon } from "../ui/icon.tsx";
import { altitudeColor } from "./altitude_colors.ts";
import { isFaded, type Plane, shownAltitude } from "./plane.ts";
import { cellText, type Column, type Columns } from "./plane_columns.ts";
import { PositionSign } from "./position_sign.tsx";
import { ShapeIcon } from "./shape_icon.tsx";
import { shapeOf } from "./shape_of.ts";
import { replacing, type SkyUrl } from "./sky_url.ts";

/**
 * This must equal the row height in map.css. Only the rows in view are rendered, so thousands of aircraft cost
 * nothing.
 */
const ROW_PX = 28;
const WINDOW_ROWS = 70;
const LEAD_ROWS = 10;

const NAME: Column = {
  id: "flight",
  label: "Flight",
  head: "Flight",
  widthPx: 0,
  valueOf: (plane) => plane.name,
};

/** Emergencies come first, and aircraft with an unknown value last, in either direction. */
function sorted(planes: Plane[], { valueOf }: Column, direction: number): Plane[] {
  return planes.map((plane) => ({ plane, value: valueOf(plane) }))
    .sort(({ plane: one, value: first }, { plane: other, value: second }) =>
      Number(other.mark === "emergency") - Number(one.mark === "emergency") ||
      Number(first === null) - Number(second === null) ||
      (first === second ? (one.hex < other.hex ? -1 : 1) : first! < second! ? -direction : direction)
    ).map(({ plane }) => plane);
}

/** The signs after a name. The most important sign comes first, since a narrow column cuts off the last. */
function Signs({ plane, nowSeconds }: { plane: Plane; nowSeconds: number }): VNode {
  const sign = (glyph: string, words: string): VNode => (
    <span class="muted" role="img" aria-label={words} title={words}>{glyph}</span>
  );
  return (
    <>
      {plane.mark === "emergency" && (
        <span class="verdict bad" title="Emergency">
          <Icon name="bad" />
        </span>
      )}
      <PositionSign plane={plane} nowSeconds={nowSeconds} brief />
      {plane.mark === "rule" && sign("●", "Matched a rule")}
      {plane.isMilitary && sign("◆", "Military")}
      {plane.watchlists.length > 0 && sign("★", "On a watch list")}
    </>
  );
}

interface PlaneTableProps {
  planes: Plane[];
  columns: Columns;
  nowSeconds: number;
  url: SkyUrl;
}

export function PlaneTable({ planes, columns, nowSeconds, url }: PlaneTableProps): VNode {
  const theme = useContext(ThemeContext);
  const [id, direction] = url.sort.startsWith("-") ? [url.sort.slice(1), -1] : [url.sort, 1];
  const [firstInView, setFirstInView] = useState(0);
  const sorting = columns.chosen.find((column) => column.id === id) ?? NAME;
  const rows = useMemo(() => sorted(planes, sorting, direction), [planes, sorting.id, direction]);
  const first = Math.max(0, Math.min(firstInView - LEAD_ROWS, rows.length - WINDOW_ROWS));
  const shown = rows.slice(first, first + WINDOW_ROWS);
  const gap = (length: number): VNode => <tr aria-hidden="true" style={{ height: `${length * ROW_PX}px` }} />;
  const classOf = (column: Column): string => `${column.isNumber ? "number" : "code"} of-${column.id}`;
  return (
    <div
      class="planes"
      onScroll={(event) => setFirstInView(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
    >
      <table
        aria-label="Aircraft"
        aria-rowcount={rows.length + 1}
        style={{ minWidth: `${columns.widthPx}px` }}
      >
        <thead>
          <tr>
            {[NAME, ...columns.chosen].map((column) => (
              <th
                key={column.id}
                scope="col"
                class={classOf(column)}
                style={column === NAME ? undefined : { width: `${column.widthPx}px` }}
                aria-sort={column === sorting ? (direction > 0 ? "ascending" : "descending") : undefined}
              >
                <button
                  type="button"
                  title={column.about ?? column.label}
                  onClick={() =>
                    url.change({ sort: column === sorting && direction > 0 ? `-${column.id}` : column.id })}
                >
                  {column.head}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {gap(first)}
          {shown.map((plane, index) => (
            <tr
              key={plane.hex}
              aria-rowindex={first + index + 2}
              aria-current={plane.hex === url.selected}
              class={isFaded(plane, nowSeconds) || plane.latitude === null ? "muted" : undefined}
            >
              <td>
                <ShapeIcon name={shapeOf(plane)} color={altitudeColor(shownAltitude(plane), theme)} />
                <a {...replacing(url.hrefOf(plane.hex))}>{plane.name}</a>{" "}
                <Signs plane={plane} nowSeconds={nowSeconds} />
              </td>
              {columns.chosen.map((column) => (
                <td key={column.id} class={classOf(column)}>{cellText(column, plane, nowSeconds)}</td>
              ))}
            </tr>
          ))}
          {gap(rows.length - first - shown.length)}
        </tbody>
      </table>
    </div>
  );
}

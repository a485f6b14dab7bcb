import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, UNKNOWN } from "../app/format.ts";
import { Icon } from "../ui/icon.tsx";
import { isFaded, type Plane } from "./plane.ts";
import { PositionSign } from "./position_sign.tsx";

/** Equal to the row height in the styles: only the rows in view exist, so that thousands cost nothing. */
const ROW_PX = 28;
const WINDOW_ROWS = 70;
const LEAD_ROWS = 10;
const LEVEL_FT_PER_MINUTE = 300;

const MARK_WORDS = { rule: "Matched a rule", military: "Military" };

type SortKey = (plane: Plane) => string | number | null;

const COLUMNS: [head: string, key: SortKey][] = [
  ["Flight", (plane) => plane.name],
  ["Type", (plane) => plane.type],
  ["Squawk", (plane) => plane.squawk],
  ["Alt ft", (plane) => plane.altitude === "ground" ? -1e4 : plane.altitude ?? plane.altitudeMslFt],
  ["Spd kt", (plane) => plane.speedKt],
];

/** Emergencies stay on top, and what is unknown at the bottom, whichever way it is sorted. */
function sorted(planes: Plane[], key: SortKey, direction: number): Plane[] {
  return planes.toSorted((one, other) => {
    const [first, second] = [key(one), key(other)];
    return Number(other.mark === "emergency") - Number(one.mark === "emergency") ||
      Number(first === null) - Number(second === null) ||
      (first === second ? (one.hex < other.hex ? -1 : 1) : first! < second! ? -direction : direction);
  });
}

function trend({ verticalFtPerMinute: vertical }: Plane): string {
  return Math.abs(vertical ?? 0) < LEVEL_FT_PER_MINUTE ? "" : vertical! > 0 ? "↑ " : "↓ ";
}

interface PlaneTableProps {
  planes: Plane[];
  selected: string | null;
  nowSeconds: number;
  hrefOf(hex: string): string;
}

export function PlaneTable({ planes, selected, nowSeconds, hrefOf }: PlaneTableProps): VNode {
  const [{ column, direction }, setOrder] = useState({ column: 0, direction: 1 });
  const [firstInView, setFirstInView] = useState(0);
  const rows = useMemo(() => sorted(planes, COLUMNS[column][1], direction), [planes, column, direction]);
  const first = Math.max(0, Math.min(firstInView - LEAD_ROWS, rows.length - WINDOW_ROWS));
  const shown = rows.slice(first, first + WINDOW_ROWS);
  const gap = (length: number): VNode => <tr aria-hidden="true" style={{ height: `${length * ROW_PX}px` }} />;
  return (
    <div
      class="planes"
      onScroll={(event) => setFirstInView(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
    >
      <table aria-label="Aircraft" aria-rowcount={rows.length + 1}>
        <thead>
          <tr>
            {COLUMNS.map(([head], index) => (
              <th
                key={head}
                scope="col"
                class={index > 2 ? "number" : undefined}
                aria-sort={index === column ? (direction > 0 ? "ascending" : "descending") : undefined}
              >
                <button
                  type="button"
                  onClick={() => setOrder({ column: index, direction: index === column ? -direction : 1 })}
                >
                  {head}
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
              aria-current={plane.hex === selected}
              class={isFaded(plane, nowSeconds) || plane.latitude === null ? "muted" : undefined}
            >
              <td>
                <a href={hrefOf(plane.hex)}>{plane.name}</a> {plane.mark === "emergency"
                  ? (
                    <span class="verdict bad" title="Emergency">
                      <Icon name="bad" />
                    </span>
                  )
                  : plane.mark && (
                    <span
                      class="muted"
                      role="img"
                      aria-label={MARK_WORDS[plane.mark]}
                      title={MARK_WORDS[plane.mark]}
                    >
                      {plane.mark === "rule" ? "●" : "◆"}
                    </span>
                  )} <PositionSign plane={plane} nowSeconds={nowSeconds} brief />
              </td>
              <td>{plane.type ?? UNKNOWN}</td>
              <td class="code">{plane.squawk ?? UNKNOWN}</td>
              <td class="number">
                {plane.altitude === "ground"
                  ? "Ground"
                  : trend(plane) + count(plane.altitude ?? plane.altitudeMslFt)}
              </td>
              <td class="number">{count(plane.speedKt)}</td>
            </tr>
          ))}
          {gap(rows.length - first - shown.length)}
        </tbody>
      </table>
    </div>
  );
}

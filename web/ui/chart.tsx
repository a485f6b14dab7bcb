/** A line chart, drawn by uPlot, with a readout of the values under the pointer. */
import type { VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import css from "uplot/dist/uPlot.min.css" with { type: "text" };
import { ThemeContext } from "../app/context.ts";
import { units } from "../app/display.ts";
import { clock, count, short } from "../app/format.ts";
import { useLatest } from "../app/hooks.ts";
import { chosenZone } from "../app/local_time.ts";
import { themeColor } from "../app/theme.ts";
import { adoptStyles } from "./library_styles.ts";

adoptStyles(css);

/** Lines differ in dash as well as in colour. */
const STROKES = [{ color: "accent", dash: [] }, { color: "second", dash: [5, 3] }, {
  color: "muted",
  dash: [2, 3],
}];

const SNAP_PX = 2;

export interface Line {
  label: string;
  /** Null is a gap in the line. */
  values: (number | null)[];
  /** Without a shape, the values are joined by straight lines. */
  shape?: "steps" | "dots";
  /** The line's value at any time. Only a chart that is given `cursorSeconds` needs this. */
  at?(timeSeconds: number): number | undefined;
}

/** What the horizontal axis stands for. */
export interface Across {
  /** The zone in which the ticks fall on round times. Null for an axis that is not of time. */
  zone: string | null;
  /** The least room for each tick. */
  spacePx: number;
  tickText(value: number, step: number): string;
  /** A position on the axis, as the readout shows it. */
  text(value: number): string;
}

/** An axis of the time of day. */
export function clockAcross(zone: string): Across {
  return {
    zone,
    spacePx: 90,
    tickText: (seconds, step) => clock(seconds * 1000, zone).slice(0, step < 60 ? 8 : 5),
    text: (seconds) => clock(seconds * 1000, zone),
  };
}

/** An upright line, with a character or two above it. */
export interface ChartMark {
  at: number;
  sign: string;
}

interface ChartProps {
  label: string;
  /** The horizontal positions of the values: seconds since 1970, unless `across` says otherwise. */
  times: number[];
  across?: Across;
  /** The marks must be in order, from left to right. */
  marks?: ChartMark[];
  /** Fits the value axis to the data, without reaching to zero, as suits decibels. */
  isFitted?: boolean;
  lines: Line[];
  format?(value: number): string;
  /** The first and last time of the axis, if not those of the data. */
  span?: [number, number];
  /** The marks of the value axis, which then runs from the first to the last. */
  ticks?: number[];
  /** Draws a sparkline: a low strip without axes. */
  spark?: boolean;
  /** Charts with the same name share one cursor. */
  sync?: string;
  /**
   * The time that the readout shows, when several charts show the same time. Without this, the readout shows the
   * point that is nearest to the pointer.
   */
  cursorSeconds?: number | null;
  /** Called only by the chart that the pointer is on. */
  onCursor?(timeSeconds: number | null): void;
}

function axes(across: Across, splits?: number[]): uPlot.Axis[] {
  const common = { stroke: themeColor("muted"), font: `11px ${themeColor("font")}`, ticks: { show: false } };
  const grid = { stroke: themeColor("line"), width: 1 };
  return [
    {
      ...common,
      grid: { show: false },
      size: 24,
      space: across.spacePx,
      values: (_plot, ticks, _axis, _space, step) => ticks.map((at) => across.tickText(at, step)),
    },
    { ...common, grid, size: 44, space: 24, splits, values: (_plot, ticks) => ticks.map(short) },
  ];
}

function drawMarks(plot: uPlot, marks: ChartMark[]): void {
  const { ctx: pen, bbox: { left, top, width, height } } = plot;
  const scale = uPlot.pxRatio;
  pen.save();
  pen.strokeStyle = pen.fillStyle = themeColor("second");
  pen.font = `600 ${10 * scale}px ${themeColor("font")}`;
  pen.textAlign = "center";
  pen.textBaseline = "bottom";
  pen.lineWidth = scale;
  pen.setLineDash([3 * scale, 3 * scale]);
  let freeFromX = -Infinity;
  for (const { at, sign } of marks) {
    const x = Math.round(plot.valToPos(at, "x", true));
    if (x < left || x > left + width + 1) continue;
    pen.beginPath();
    pen.moveTo(x, top);
    pen.lineTo(x, top + height);
    pen.stroke();
    // The signs 1 and 2 side by side would read as 12.
    const halfWidth = pen.measureText(sign).width / 2 + 2 * scale;
    if (x - halfWidth < freeFromX) continue;
    pen.fillText(sign, x, top);
    freeFromX = x + halfWidth;
  }
  pen.restore();
}

function valueRange({ ticks, isFitted }: ChartProps, min: number, max: number): uPlot.Range.MinMax {
  if (ticks) return [ticks[0], ticks.at(-1)!];
  return isFitted
    ? [Math.floor(min) - 1, Math.ceil(max) + 1]
    : [Math.min(0, min) * 1.1, Math.max(1, max) * 1.1];
}

/** The indexes of the values that have a gap on both sides, which a line alone would not show. */
function loneValues(plot: uPlot, series: number): number[] | null {
  const values = plot.data[series];
  const isKnown = (at: number): boolean => typeof values[at] === "number";
  const lone: number[] = [];
  for (let at = 0; at < values.length; at++) {
    if (isKnown(at) && !isKnown(at - 1) && !isKnown(at + 1)) lone.push(at);
  }
  return lone.length > 0 ? lone : null;
}

/** The time under the pointer. The time snaps to a point within `SNAP_PX`, so that a lone point can be read. */
function pointedSeconds(plot: uPlot): number | null {
  const { idx: index, left = -1 } = plot.cursor;
  if (index === null || index === undefined || left < 0) return null;
  const nearest = plot.data[0][index];
  return Math.abs(plot.valToPos(nearest, "x") - left) <= SNAP_PX ? nearest : plot.posToVal(left, "x");
}

function seriesOf({ shape }: Line, index: number, isFilled: boolean): uPlot.Series {
  const stroke = themeColor(STROKES[index].color);
  const dots = { size: 3, width: 0, fill: stroke };
  if (shape === "dots") return { stroke, paths: () => null, points: { ...dots, show: true } };
  return {
    stroke,
    fill: isFilled ? `${stroke}1c` : undefined,
    dash: STROKES[index].dash,
    width: 1.5,
    points: { ...dots, show: false, filter: loneValues },
    ...shape === "steps" && { paths: uPlot.paths.stepped!({ align: 1 }) },
  };
}

export function Chart(props: ChartProps): VNode {
  const { label, times, lines, ticks, isFitted, sync, cursorSeconds, onCursor } = props;
  const { format = count, across = clockAcross(chosenZone()), marks = [], spark = false } = props;
  const latest = useLatest(props);
  const theme = useContext(ThemeContext);
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const [cursor, setCursor] = useState<number | null>(null);
  const data: uPlot.AlignedData = [times, ...lines.map((line) => line.values)];

  useEffect(() => {
    const element = holder.current!;
    const size = (): { width: number; height: number } => ({
      width: element.clientWidth,
      height: element.clientHeight,
    });
    const options: uPlot.Options = {
      ...size(),
      legend: { show: false },
      padding: spark ? [4, 0, 2, 0] : [12, 30, 0, 0],
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), across.zone ?? "Etc/UTC"),
      cursor: {
        y: false,
        drag: { x: false },
        points: sync ? { show: false } : { size: 6 },
        sync: sync ? { key: sync } : undefined,
      },
      scales: {
        x: {
          time: across.zone !== null,
          range: (_plot, min, max) => latest.current.span ?? [Math.min(min, max - 1), max],
        },
        y: { range: (_plot, min, max) => valueRange(latest.current, min, max) },
      },
      axes: spark ? [{ show: false }, { show: false }] : axes(across, ticks),
      series: [{}, ...lines.map((line, index) => seriesOf(line, index, index === 0 && !isFitted))],
      hooks: {
        draw: [(plot) => drawMarks(plot, latest.current.marks ?? [])],
        setCursor: [(plot) => {
          const pointed = pointedSeconds(plot);
          if (!onCursor) setCursor(plot.cursor.idx ?? null);
          else if (pointed === null || element.matches(":hover")) onCursor(pointed);
        }],
      },
    };
    const created = plot.current = new uPlot(options, data, element);
    const resizing = new ResizeObserver(() => created.setSize(size()));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      created.destroy();
    };
  }, [theme, lines.length, across.zone]);
  useEffect(() => plot.current?.setData(data), [times, marks.map(({ at }) => at).join(), units().system]);
  const at = cursorSeconds ?? (cursor === null ? undefined : times[cursor]);

  const reading = (line: Line): string | null => {
    const value = at === undefined ? null : line.at ? line.at(at) : line.values[cursor!];
    return value === null || value === undefined ? null : format(value);
  };
  return (
    <figure class={spark ? "chart spark" : "chart"}>
      <div ref={holder} role="img" aria-label={label} />
      <figcaption>
        {lines.map((line, index) => (
          <span key={line.label} class={spark ? undefined : `key key-${index}`}>
            {!spark && line.label} <b>{reading(line)}</b>
          </span>
        ))}
        {at !== undefined && <span>{across.text(at)}</span>}
      </figcaption>
    </figure>
  );
}

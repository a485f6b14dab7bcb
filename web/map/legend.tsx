/** The colour scale in a map's corner. */
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { ThemeContext } from "../app/context.ts";
import { units } from "../app/display.ts";
import { count, short } from "../app/format.ts";
import { placeOnScale, SCALES, TOP_OF_SCALE_FT } from "./altitude_colors.ts";

const LEGEND_MARKS_FT = [0, 2_000, 10_000, 20_000, TOP_OF_SCALE_FT];
const LEGEND_MARKS_M = [0, 500, 3_000, 6_000, 12_000];

interface LegendProps {
  title?: string;
  /** The legend in words, for a screen reader. */
  label: string;
  colors: string[];
  /** Each mark has its place on the scale, from 0 to 1. */
  marks: [place: number, text: string][];
}

export function Legend({ title, label, colors, marks }: LegendProps): VNode {
  return (
    <div class="legend" role="img" aria-label={label}>
      {title && <p>{title}</p>}
      <div style={{ background: `linear-gradient(to right, ${colors.join(",")})` }}>
        {marks.map(([place, text]) => <span key={text} style={{ left: `${place * 100}%` }}>{text}</span>)}
      </div>
    </div>
  );
}

export function AltitudeLegend(): VNode {
  const { size, symbol } = units().of("height");
  const marks = symbol === "m" ? LEGEND_MARKS_M : LEGEND_MARKS_FT;
  return (
    <Legend
      label={`Colours run from orange at sea level to violet at ${count(marks.at(-1)!)} ${symbol}`}
      colors={SCALES[useContext(ThemeContext)]}
      marks={marks.map((mark) => [placeOnScale(mark * size), mark === 0 ? `0 ${symbol}` : short(mark)])}
    />
  );
}

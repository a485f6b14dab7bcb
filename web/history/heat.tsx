/** The heat map of a search: loading it for the view, drawing it, and its legend. */
import type { VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { extremesOf } from "../../lib/protocol/extremes.ts";
import type { Heatmap } from "../../lib/protocol/history.ts";
import { wrapDeg } from "../../lib/protocol/sphere.ts";
import { apiPath } from "../app/api.ts";
import { ThemeContext } from "../app/context.ts";
import { count, short } from "../app/format.ts";
import { type Polled, useApi, useSettled } from "../app/hooks.ts";
import type { Theme } from "../app/theme.ts";
import { worldX, worldY } from "../map/geometry.ts";
import type { L } from "../map/leaflet.ts";
import { Legend } from "../map/legend.tsx";
import { pixelOf, type View } from "../map/lines.ts";
import type { Filters } from "./search.ts";

const BANDS = 12;
const SETTLE_MS = 250;

function ramp(lightness: [number, number], hue: [number, number]): string[] {
  return Array.from({ length: BANDS + 1 }, (_, band) => {
    const at = ([from, to]: [number, number]): number => from + (to - from) * band / BANDS;
    return `oklch(${at(lightness)} ${at([0.11, 0.18])} ${at(hue)} / ${at([0.6, 0.95])})`;
  });
}

/** The busiest cells differ most from the land: dark on the light map, and bright on the dark one. */
const COLORS: Record<Theme, string[]> = {
  light: ramp([0.86, 0.38], [90, -30]),
  dark: ramp([0.42, 0.93], [-60, 100]),
};

function boundsText(map: L.Map): string {
  const view = map.getBounds();
  const isWhole = view.getEast() - view.getWest() >= 360;
  const [west, east] = isWhole ? [-180, 180] : [view.getWest(), view.getEast()].map(wrapDeg);
  return [Math.max(-90, view.getSouth()), west, Math.min(90, view.getNorth()), east]
    .map((degrees) => degrees.toFixed(4)).join(",");
}

/**
 * Loads the heat map for the map's view. After a move, the old cells stay until the new ones arrive. Null filters
 * load nothing.
 */
export function useHeatmap(map: L.Map | null, filters: Filters | null): Polled<Heatmap> {
  const [bounds, setBounds] = useState<string | null>(null);
  // This is a layout effect so that the listener is removed together with the map, since a removed map has no bounds.
  useLayoutEffect(() => {
    if (!map) return;
    const follow = (): void => setBounds(boundsText(map));
    follow();
    map.on("moveend", follow);
    return () => void map.off("moveend", follow);
  }, [map]);
  const settled = useSettled(bounds, SETTLE_MS);
  const heat = useApi<Heatmap>(
    filters && settled && settled === bounds ? apiPath("heatmap", { ...filters, bounds: settled }) : null,
  );
  const search = JSON.stringify(filters);
  const kept = useRef({ search, data: heat.data });
  if (heat.data || kept.current.search !== search) kept.current = { search, data: heat.data };
  return { ...heat, data: kept.current.data };
}

function busiestOf({ cells }: Heatmap): number {
  return extremesOf(cells, (cell) => cell.flights)?.highest ?? 1;
}

/**
 * A cell's place on the colour scale, from 0 to 1. A runway has thousands of times the flights of a village, so the
 * scale is logarithmic.
 */
function placeOnScale(flights: number, busiest: number): number {
  return busiest > 1 ? Math.log(flights) / Math.log(busiest) : 0.5;
}

export function drawHeat(pen: CanvasRenderingContext2D, view: View, heat: Heatmap, theme: Theme): void {
  const [busiest, halfDeg] = [busiestOf(heat), heat.cell_deg / 2];
  for (const { latitude, longitude, flights } of heat.cells) {
    const [left, top] = pixelOf({ x: worldX(longitude - halfDeg), y: worldY(latitude + halfDeg) }, view);
    const right = left + heat.cell_deg / 360 * view.worldPx;
    const bottom = worldY(latitude - halfDeg) * view.worldPx - view.top;
    const [x, y] = [Math.round(left), Math.round(top)];
    pen.fillStyle = COLORS[theme][Math.round(placeOnScale(flights, busiest) * BANDS)];
    pen.fillRect(x, y, Math.max(1, Math.round(right) - x), Math.max(1, Math.round(bottom) - y));
  }
}

export function HeatLegend({ heat }: { heat: Heatmap }): VNode {
  const colors = COLORS[useContext(ThemeContext)];
  const busiest = busiestOf(heat);
  const marks = new Set([0, 1 / 3, 2 / 3, 1].map((share) => Math.round(busiest ** share)));
  const title = heat.counted < heat.total ? "Sampled flights through a cell" : "Flights through a cell";
  return (
    <Legend
      title={title}
      label={`${title}: from 1 to ${count(busiest)}`}
      colors={colors}
      marks={[...marks].map((flights) => [placeOnScale(flights, busiest), short(flights)])}
    />
  );
}

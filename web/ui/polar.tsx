/** A plot by bearing and distance around a station, with north at the top. */
import type { ComponentChildren, VNode } from "preact";
import { RADIANS } from "../../lib/protocol/sphere.ts";
import { units } from "../app/display.ts";
import { roundTicks } from "./scale.ts";

/** The radius of the outer ring, in the SVG's own units. The station is at the origin. */
export const RIM = 100;
const COMPASS = ["N", "E", "S", "W"];
const SPOKE_DEG = 30;
const KEY_TURNS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export type Corner = [bearingDeg: number, distance: number];

export function pointAt([bearingDeg, distance]: Corner): { x: number; y: number } {
  return { x: distance * Math.sin(bearingDeg * RADIANS), y: -distance * Math.cos(bearingDeg * RADIANS) };
}

/** The corners as the `points` attribute of an SVG polygon. */
export function pointsOf(corners: Corner[]): string {
  return corners.map(pointAt).map(({ x, y }) => `${x.toFixed(2)},${y.toFixed(2)}`).join(" ");
}

/** The outline of sectors of equal angle, clockwise from north, each of which reaches its own distance. */
export function outlineOf(distances: readonly number[]): Corner[] {
  const sectorDeg = 360 / distances.length;
  return distances.flatMap((
    distance,
    at,
  ): Corner[] => [[at * sectorDeg, distance], [(at + 1) * sectorDeg, distance]]);
}

/** Sector number `sector` among `of` sectors of equal angle, from the centre to the rim. */
export function Wedge({ sector, of, ...rest }: { sector: number; of: number; class: string }): VNode {
  const corners = [0, 0.5, 1].map((part): Corner => [(sector + part) * 360 / of, RIM]);
  return <polygon {...rest} points={pointsOf([[0, 0], ...corners])} />;
}

interface PolarProps {
  label: string;
  /** The rim lies at least this far out. */
  reachM: number;
  /** Lets the user choose one of `count` sectors, with the pointer or the arrow keys. */
  sectors?: { count: number; chosen: number | null; onChoose(sector: number | null): void };
  /** Draws the children over the grid, whose lines and labels would otherwise hide small signs. */
  isOverGrid?: boolean;
  children(scaled: (metres: number) => number): ComponentChildren;
}

export function Polar({ label, reachM, sectors, isOverGrid, children }: PolarProps): VNode {
  const { size: unitM, symbol } = units().of("distance");
  const rings = roundTicks(reachM / unitM, 5);
  const scaled = (metres: number): number => RIM * metres / unitM / rings.at(-1)!;
  const point = ({ currentTarget, clientX, clientY }: PointerEvent): void => {
    const { x, y, width, height } = (currentTarget as Element).getBoundingClientRect();
    const bearingDeg = Math.atan2(clientX - x - width / 2, y + height / 2 - clientY) / RADIANS;
    sectors?.onChoose(Math.floor((bearingDeg + 360) % 360 / 360 * sectors.count));
  };
  const turn = (event: KeyboardEvent): void => {
    const step = KEY_TURNS[event.key];
    if (!sectors || !step || event.altKey || event.metaKey) return;
    event.preventDefault();
    sectors.onChoose(sectors.chosen === null ? 0 : (sectors.chosen + step + sectors.count) % sectors.count);
  };
  return (
    <svg
      class="polar"
      viewBox="-120 -116 240 232"
      role="img"
      aria-label={label}
      tabindex={sectors && 0}
      onPointerMove={point}
      onPointerDown={point}
      onPointerLeave={(event) => event.pointerType !== "touch" && sectors?.onChoose(null)}
      onKeyDown={turn}
    >
      {!isOverGrid && children(scaled)}
      <g class="polar-grid">
        {rings.map((ring) => <circle key={ring} r={scaled(ring * unitM)} />)}
        {Array.from({ length: 360 / SPOKE_DEG }, (_, at) => at * SPOKE_DEG).map((bearingDeg) => (
          <g key={`spoke-${bearingDeg}`}>
            <polyline points={pointsOf([[0, 0], [bearingDeg, RIM]])} />
            <text {...pointAt([bearingDeg, RIM + 10])}>{COMPASS[bearingDeg / 90] ?? `${bearingDeg}°`}</text>
          </g>
        ))}
        {rings.map((ring) => (
          <text key={`ring-${ring}`} class="ring" y={4 - scaled(ring * unitM)}>{ring} {symbol}</text>
        ))}
      </g>
      {isOverGrid && children(scaled)}
      {sectors && sectors.chosen !== null && (
        <Wedge class="chosen" sector={sectors.chosen} of={sectors.count} />
      )}
    </svg>
  );
}

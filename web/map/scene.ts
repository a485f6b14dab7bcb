/** Draws the aircraft on a canvas, with their trails and labels. */
import { RADIANS } from "../../lib/protocol/sphere.ts";
import { type Theme, themeColor } from "../app/theme.ts";
import { altitudeColor } from "./altitude_colors.ts";
import { worldPxAt, worldX, worldY } from "./geometry.ts";
import { drawLines, drawTrack, pixelOf, type View } from "./lines.ts";
import { altitudeText, isFaded, isRelayed, type Plane, shownAltitude } from "./plane.ts";
import { SOURCE_NAMES } from "./radio_words.ts";
import { shapeOf } from "./shape_of.ts";
import { DOT, SHAPES } from "./shapes.ts";
import type { TrackPoint, Trails } from "./trails.ts";

const MAX_LABELS = 200;
/** With at most this many aircraft in view, each label has a second line. */
const MAX_LONG_LABELS = 30;
/** With more aircraft than this in view, the marks are small and have no rim. */
export const MAX_UNCROWDED_PLANES = 600;
const CROWDED_SIZE = 0.55;
const GROUND_SIZE = 0.75;
/** In a view of a whole country, marks of the full size would hide each other. */
const FAR = { worldPx: worldPxAt(6), size: 0.75 };
const RING_PX = 19;
const LINE_PX = 12;
/** The most trail points that are drawn, shared among the aircraft in view. */
const MAX_TRAIL_POINTS = 15_000;
const LABEL_CELL_PX = 12;
const EDGE_PX = 40;
const FADED_ALPHA = 0.35;
const FADED_LABEL_ALPHA = 0.6;

export interface Scene {
  theme: Theme;
  planes: Plane[];
  selected?: string | null;
  /** The time that is shown. An aircraft or a position that was last heard long before this time is drawn faintly. */
  nowSeconds: number;
  trails?: Pick<Trails, "of"> | null;
  labels?: boolean;
  /** One flight's whole path. */
  track?: TrackPoint[];
}

export interface Placed {
  isInView: boolean;
  plane: Plane;
  x: number;
  y: number;
}

/** The aircraft that lie on the canvas, in the order of drawing: the lowest first, and the selected aircraft last. */
function placeOnCanvas({ planes, selected }: Scene, view: View): Placed[] {
  const { width, height, marginPx = 0 } = view;
  const placed: Placed[] = [];
  for (const plane of planes) {
    if (plane.latitude === null || plane.longitude === null) continue;
    const [x, y] = pixelOf({ x: worldX(plane.longitude), y: worldY(plane.latitude) }, view);
    const insidePx = Math.min(x, y, width - x, height - y) + EDGE_PX;
    if (insidePx > 0) placed.push({ plane, x, y, isInView: insidePx > marginPx });
  }
  const level = ({ plane }: Placed): number => {
    const altitude = shownAltitude(plane);
    return plane.hex === selected ? Infinity : typeof altitude === "number" ? altitude : -1;
  };
  return placed.sort((one, other) => level(one) - level(other));
}

const outlines = new Map<string, Path2D>();

function outlineOf(path: string): Path2D {
  return outlines.get(path) ?? outlines.set(path, new Path2D(path)).get(path)!;
}

function drawPlanes(pen: CanvasRenderingContext2D, placed: Placed[], scene: Scene, usualSize: number): void {
  const base = pen.getTransform().a;
  const land = themeColor("map-land");
  for (const { plane, x, y } of placed) {
    const { path, turning } = SHAPES[shapeOf(plane)];
    const isSelected = plane.hex === scene.selected;
    const isPlain = usualSize === CROWDED_SIZE && !isSelected;
    const size = base * Math.min(isSelected ? 1 : usualSize, plane.altitude === "ground" ? GROUND_SIZE : 1);
    const angle = turning === "never" ? 0 : (plane.trackDegrees ?? 0) * RADIANS;
    const [cosine, sine] = [Math.cos(angle) * size, Math.sin(angle) * size];
    const outline = outlineOf(plane.trackDegrees === null && turning === "always" ? DOT : path);
    pen.setTransform(cosine, sine, -sine, cosine, x * base, y * base);
    pen.globalAlpha = isFaded(plane, scene.nowSeconds) ? FADED_ALPHA : 1;
    const color = altitudeColor(shownAltitude(plane), scene.theme);
    // A relayed position has a hollow mark.
    const isHollow = isRelayed(plane);
    pen.fillStyle = isHollow ? land : color;
    if (isHollow || !isPlain) {
      pen.strokeStyle = isHollow ? color : land;
      pen.lineWidth = isHollow ? 2.6 : 2;
      pen.stroke(outline);
    }
    pen.fill(outline);
  }
  pen.setTransform(base, 0, 0, base, 0, 0);
  pen.globalAlpha = 1;
}

function drawRings(pen: CanvasRenderingContext2D, placed: Placed[], { selected }: Scene): void {
  for (const { plane, x, y } of placed) {
    if (plane.hex !== selected && plane.mark !== "emergency") continue;
    pen.strokeStyle = themeColor(plane.mark === "emergency" ? "bad" : "text");
    pen.lineWidth = plane.hex === selected ? 1.5 : 2.5;
    pen.beginPath();
    pen.arc(x, y, RING_PX, 0, 2 * Math.PI);
    pen.stroke();
  }
}

/** The lines of a label: the name, and in a long label the type and the altitude. */
export function labelOf(plane: Plane, isLong: boolean): string[] {
  const { name, mark, source, type } = plane;
  const altitude = shownAltitude(plane);
  return [
    [name, mark === "emergency" && "EMERGENCY", isRelayed(plane) && SOURCE_NAMES[source!]],
    isLong ? [type, altitude !== null && altitudeText(altitude)] : [],
  ].map((words) => words.filter(Boolean).join(" ")).filter(Boolean);
}

/**
 * A label that would cover another label or an aircraft is left out. The selected aircraft and any emergency always
 * get a label.
 */
function drawLabels(pen: CanvasRenderingContext2D, placed: Placed[], scene: Scene): void {
  const cellOf = (x: number, y: number): number =>
    Math.floor(y / LABEL_CELL_PX) * 4_096 + Math.floor(x / LABEL_CELL_PX);
  const isUrgent = ({ plane }: Placed): boolean => plane.hex === scene.selected || plane.mark === "emergency";
  const others = scene.labels && placed.length <= MAX_LABELS ? placed.filter((one) => !isUrgent(one)) : [];
  const taken = new Set(others.map(({ x, y }) => cellOf(x, y)));
  const colors = [themeColor("text"), themeColor("muted")];
  pen.font = `500 11px ${themeColor("font")}`;
  pen.textBaseline = "middle";
  pen.strokeStyle = themeColor("map-land");
  pen.lineWidth = 3;
  for (const one of [...placed.filter(isUrgent), ...others]) {
    const lines = labelOf(one.plane, isUrgent(one) || placed.length <= MAX_LONG_LABELS);
    const x = one.x + RING_PX + (isUrgent(one) ? 4 : -3);
    const yOf = (line: number): number => one.y + (line - (lines.length - 1) / 2) * LINE_PX;
    const cells: number[] = [];
    lines.forEach((text, line) => {
      const widthPx = pen.measureText(text).width + 6;
      for (let along = 0; along <= widthPx; along += LABEL_CELL_PX) {
        cells.push(cellOf(x + along, yOf(line) - 5), cellOf(x + along, yOf(line) + 5));
      }
    });
    if (!isUrgent(one) && cells.some((cell) => taken.has(cell))) continue;
    for (const cell of cells) taken.add(cell);
    pen.globalAlpha = isFaded(one.plane, scene.nowSeconds) ? FADED_LABEL_ALPHA : 1;
    lines.forEach((text, line) => {
      pen.fillStyle = colors[line];
      pen.strokeText(text, x, yOf(line));
      pen.fillText(text, x, yOf(line));
    });
  }
  pen.globalAlpha = 1;
}

/** Draws what is in view, and returns where each aircraft went. */
export function drawScene(pen: CanvasRenderingContext2D, view: View, scene: Scene): Placed[] {
  const placed = placeOnCanvas(scene, view);
  const inView = placed.filter(({ isInView }) => isInView);
  const isCrowded = inView.length > MAX_UNCROWDED_PLANES;
  const { trails, theme } = scene;
  if (trails) {
    const length = Math.ceil(MAX_TRAIL_POINTS / placed.length);
    const lines = placed.map(({ plane }) => [
      ...trails.of(plane.hex).slice(-length),
      { x: worldX(plane.longitude!), y: worldY(plane.latitude!), altitude: shownAltitude(plane) },
    ]);
    pen.globalAlpha = 0.55;
    pen.lineWidth = isCrowded ? 1 : 1.5;
    drawLines(pen, lines, view, theme);
    pen.globalAlpha = 1;
  }
  drawTrack(pen, view, scene.track ?? [], theme);
  drawPlanes(pen, placed, scene, isCrowded ? CROWDED_SIZE : view.worldPx <= FAR.worldPx ? FAR.size : 1);
  drawRings(pen, placed, scene);
  drawLabels(pen, inView, scene);
  return placed;
}

import { type Theme, themeColor } from "../app/theme.ts";
import { altitudeColor } from "./altitude_colors.ts";
import { worldX, worldY } from "./geometry.ts";
import { isFaded, isRelayed, type Plane } from "./plane.ts";
import { SOURCE_NAMES } from "./radio_words.ts";
import type { TrackPoint, Trails } from "./trails.ts";

/** A plain aircraft, nose up, about 20 px long. */
const AIRFRAME =
  "M0-10L1.5-7V-2.5L9 2.5V4.5L1.5 2.2V6.2L4 8.5V10L0 9L-4 10V8.5L-1.5 6.2V2.2L-9 4.5V2.5L-1.5-2.5V-7Z";
const MAX_LABELS = 200;
const CROWD = 600;
/** Trail points in all, shared among the aircraft in view. */
const TRAIL_BUDGET = 15_000;
const LABEL_CELL_PX = 12;
const EDGE_PX = 40;
const FADED_ALPHA = 0.35;
const FADED_LABEL_ALPHA = 0.6;
/** How each kind of leg of a whole track is drawn. */
const LEG_STROKES: [leg: TrackPoint["leg"], widthPx: number, dashPx: number[]][] = [
  [undefined, 2.5, []],
  ["relayed", 2.5, [5, 6]],
  ["unheard", 1, [1, 4]],
];

export interface Scene {
  theme: Theme;
  planes: Plane[];
  selected?: string | null;
  /** The time that is shown. An aircraft or a position that was last heard long before it is drawn faint. */
  nowSeconds: number;
  trails?: Pick<Trails, "of"> | null;
  labels?: boolean;
  /** One flight's whole path. */
  track?: TrackPoint[];
}

/** The canvas's place: the world's width in pixels, its corner in the same pixels, and its size. */
export interface View {
  scale: number;
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Placed {
  plane: Plane;
  x: number;
  y: number;
}

/** Lines are gathered by colour, so that thousands of them cost a few dozen strokes. Only legs of one kind are drawn. */
export function drawLines(
  pen: CanvasRenderingContext2D,
  lines: TrackPoint[][],
  view: View,
  theme: Theme,
  leg?: TrackPoint["leg"],
): void {
  const paths = new Map<string, Path2D>();
  const middle = (view.left + view.width / 2) / view.scale;
  for (const points of lines) {
    if (points.length < 2) continue;
    const shift = Math.round(middle - points[points.length >> 1].x);
    let [x, y] = [(points[0].x + shift) * view.scale - view.left, points[0].y * view.scale - view.top];
    let path: Path2D | undefined;
    for (const point of points) {
      const toX = (point.x + shift) * view.scale - view.left;
      const toY = point.y * view.scale - view.top;
      if (Math.abs(toX - x) + Math.abs(toY - y) < 1.5) continue;
      if (point.leg !== leg) {
        [x, y, path] = [toX, toY, undefined];
        continue;
      }
      const color = altitudeColor(point.altitude, theme);
      const next = paths.get(color) ?? paths.set(color, new Path2D()).get(color)!;
      if (next !== path) next.moveTo(x, y);
      if (Math.abs(toX - x) < view.scale / 2) next.lineTo(toX, toY);
      else next.moveTo(toX, toY);
      [x, y, path] = [toX, toY, next];
    }
  }
  for (const [color, path] of paths) {
    pen.strokeStyle = color;
    pen.stroke(path);
  }
}

/** One flight's whole path, with each kind of leg in its own stroke. */
export function drawTrack(
  pen: CanvasRenderingContext2D,
  view: View,
  track: TrackPoint[],
  theme: Theme,
  weight = 1,
): void {
  pen.lineCap = "round";
  for (const [leg, widthPx, dashPx] of LEG_STROKES) {
    pen.lineWidth = widthPx * weight;
    pen.setLineDash(dashPx);
    drawLines(pen, [track], view, theme, leg);
  }
  pen.setLineDash([]);
}

/** Where a point in world coordinates lies on the canvas, in the copy of the world that is nearest. */
export function pixelOf({ x, y }: { x: number; y: number }, view: View): [x: number, y: number] {
  const middle = (view.left + view.width / 2) / view.scale;
  return [(x + Math.round(middle - x)) * view.scale - view.left, y * view.scale - view.top];
}

function place(planes: Plane[], view: View): Placed[] {
  const { width, height } = view;
  const placed: Placed[] = [];
  for (const plane of planes) {
    if (plane.latitude === null || plane.longitude === null) continue;
    const [x, y] = pixelOf({ x: worldX(plane.longitude), y: worldY(plane.latitude) }, view);
    if (x > -EDGE_PX && y > -EDGE_PX && x < width + EDGE_PX && y < height + EDGE_PX) {
      placed.push({ plane, x, y });
    }
  }
  const level = ({ plane }: Placed): number => typeof plane.altitude === "number" ? plane.altitude : -1;
  return placed.sort((one, other) => level(one) - level(other));
}

function drawPlanes(pen: CanvasRenderingContext2D, placed: Placed[], scene: Scene): void {
  const airframe = new Path2D(AIRFRAME);
  const dot = new Path2D("M-4 0a4 4 0 108 0 4 4 0 10-8 0");
  const base = pen.getTransform().a;
  const crowded = placed.length > CROWD;
  const land = themeColor("map-land");
  for (const { plane, x, y } of placed) {
    const size = base * (crowded || plane.altitude === "ground" ? 0.65 : 1);
    const angle = (plane.trackDegrees ?? 0) * Math.PI / 180;
    const [cosine, sine] = [Math.cos(angle) * size, Math.sin(angle) * size];
    const shape = plane.trackDegrees === null ? dot : airframe;
    pen.setTransform(cosine, sine, -sine, cosine, x * base, y * base);
    pen.globalAlpha = isFaded(plane, scene.nowSeconds) ? FADED_ALPHA : 1;
    const color = altitudeColor(plane.altitude, scene.theme);
    // A relayed position has a hollow mark.
    const isHollow = isRelayed(plane);
    pen.fillStyle = isHollow ? land : color;
    if (isHollow || !crowded) {
      pen.strokeStyle = isHollow ? color : land;
      pen.lineWidth = isHollow ? 3 : 2;
      pen.stroke(shape);
    }
    pen.fill(shape);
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
    pen.arc(x, y, 15, 0, 2 * Math.PI);
    pen.stroke();
  }
}

/** A label that would cover another, or an aircraft, is left out. The selected and the urgent always get theirs. */
function drawLabels(pen: CanvasRenderingContext2D, placed: Placed[], scene: Scene): void {
  const cellOf = (x: number, y: number): number =>
    Math.floor(y / LABEL_CELL_PX) * 4_096 + Math.floor(x / LABEL_CELL_PX);
  const isUrgent = ({ plane }: Placed): boolean => plane.hex === scene.selected || plane.mark === "emergency";
  const others = scene.labels && placed.length <= MAX_LABELS ? placed.filter((one) => !isUrgent(one)) : [];
  const taken = new Set(others.map(({ x, y }) => cellOf(x, y)));
  pen.font = `500 11px ${themeColor("font")}`;
  pen.textBaseline = "middle";
  pen.strokeStyle = themeColor("map-land");
  pen.fillStyle = themeColor("text");
  pen.lineWidth = 3;
  for (const one of [...placed.filter(isUrgent), ...others]) {
    const { name, mark, source } = one.plane;
    const text = [name, mark === "emergency" && "EMERGENCY", isRelayed(one.plane) && SOURCE_NAMES[source!]]
      .filter(Boolean).join(" ");
    const x = one.x + (isUrgent(one) ? 20 : 13);
    const cells: number[] = [];
    for (let along = 0; along <= pen.measureText(text).width + 6; along += LABEL_CELL_PX) {
      cells.push(cellOf(x + along, one.y - 5), cellOf(x + along, one.y + 5));
    }
    if (!isUrgent(one) && cells.some((cell) => taken.has(cell))) continue;
    for (const cell of cells) taken.add(cell);
    pen.globalAlpha = isFaded(one.plane, scene.nowSeconds) ? FADED_LABEL_ALPHA : 1;
    pen.strokeText(text, x, one.y);
    pen.fillText(text, x, one.y);
  }
  pen.globalAlpha = 1;
}

/** Draws what is in view, and returns where each aircraft went. */
export function drawScene(pen: CanvasRenderingContext2D, view: View, scene: Scene): Placed[] {
  const placed = place(scene.planes, view);
  const { trails, theme } = scene;
  if (trails) {
    const length = Math.ceil(TRAIL_BUDGET / placed.length);
    const lines = placed.map((
      { plane: { hex, latitude, longitude, altitude } },
    ) => [...trails.of(hex).slice(-length), { x: worldX(longitude!), y: worldY(latitude!), altitude }]);
    pen.globalAlpha = 0.55;
    pen.lineWidth = placed.length > CROWD ? 1 : 1.5;
    drawLines(pen, lines, view, theme);
    pen.globalAlpha = 1;
  }
  drawTrack(pen, view, scene.track ?? [], theme);
  drawPlanes(pen, placed, scene);
  drawRings(pen, placed, scene);
  drawLabels(pen, placed, scene);
  return placed;
}

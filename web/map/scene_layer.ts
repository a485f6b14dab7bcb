import { worldPxAt } from "./geometry.ts";
import { L } from "./leaflet.ts";
import type { View } from "./lines.ts";
import type { Plane } from "./plane.ts";
import { drawScene, MAX_UNCROWDED_PLANES, type Placed, type Scene } from "./scene.ts";

const REACH_PX = 18;
const DRAG_REDRAW_MS = 300;
/**
 * Drawing a crowded sky takes several frames. Such a sky is drawn this far beyond each edge, so that a drag only has
 * to move the picture.
 */
const CROWD_MARGIN_PX = 200;

export type Painter = (pen: CanvasRenderingContext2D, view: View) => unknown;

/** A canvas over the map for all aircraft. With an element for each aircraft, thousands would not move smoothly. */
export class SceneLayer {
  readonly #canvas = L.DomUtil.create("canvas", "scene leaflet-zoom-animated");
  #painter: Painter | null = null;
  #placed: Placed[] = [];
  #frame = 0;
  #drawnAtMs = 0;
  #zooming = false;
  #isDragged = false;
  #isCrowded = false;
  #marginPx = 0;

  constructor(private readonly map: L.Map, pane = "markerPane") {
    map.getPane(pane)!.append(this.#canvas);
    // The canvas moves with the map, so a drag need only fill in the edges now and then.
    map.on("move", () => performance.now() - this.#drawnAtMs > DRAG_REDRAW_MS && this.#redraw());
    map.on("dragstart", () => this.#isDragged = true);
    map.on("moveend", () => this.#isDragged = false);
    map.on("moveend resize", () => this.#redraw());
    map.on("zoomanim", (event) => this.#followZoom(event));
    map.on("zoomend", () => {
      this.#zooming = false;
      this.#redraw();
    });
    map.on("unload", () => this.#painter = null);
  }

  show(scene: Scene): void {
    this.#painter = (pen, view) => {
      this.#placed = drawScene(pen, view, scene);
      const inView = this.#placed.filter(({ isInView }) => isInView).length;
      this.#isCrowded = inView > MAX_UNCROWDED_PLANES;
      this.#canvas.ariaLabel = `${inView} aircraft drawn`;
    };
    this.#redraw();
  }

  /** Shows another picture than aircraft. `label` describes the picture for a screen reader. */
  paint(label: string, painter: Painter): void {
    this.#painter = (pen, view) => {
      painter(pen, view);
      this.#canvas.ariaLabel = label;
    };
    this.#redraw();
  }

  /** The aircraft nearest to a point of the map's container, if one is within a finger's reach. */
  planeAt(point: L.Point): Plane | null {
    const { x, y } = this.#onCanvas(point);
    let [nearest, reach]: [Plane | null, number] = [null, REACH_PX];
    for (const placed of this.#placed) {
      const distance = Math.hypot(placed.x - x, placed.y - y);
      if (distance < reach) [nearest, reach] = [placed.plane, distance];
    }
    return nearest;
  }

  #onCanvas(containerPoint: L.Point): L.Point {
    return this.map.containerPointToLayerPoint(containerPoint).subtract(L.DomUtil.getPosition(this.#canvas));
  }

  /** Whether a drag is under way, and has not yet gone past the picture's margin. */
  #isDraggedWithinMargin(): boolean {
    if (!this.#isDragged || this.#marginPx === 0) return false;
    const { x, y } = this.#onCanvas(L.point(0, 0));
    return Math.min(x, y) >= 0 && Math.max(x, y) <= 2 * this.#marginPx;
  }

  #redraw(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#painter && !this.#zooming && !this.#isDraggedWithinMargin()) this.#draw(this.#painter);
    });
  }

  #draw(painter: Painter): void {
    const { map } = this;
    const canvas = this.#canvas;
    const marginPx = this.#marginPx = this.#isCrowded ? CROWD_MARGIN_PX : 0;
    const { x: width, y: height } = map.getSize().add([2 * marginPx, 2 * marginPx]);
    const corner = map.containerPointToLayerPoint([-marginPx, -marginPx]);
    const { x: left, y: top } = corner.add(map.getPixelOrigin());
    L.DomUtil.setPosition(canvas, corner);
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = canvas.getContext("2d")!;
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = "round";
    painter(pen, { worldPx: worldPxAt(map.getZoom()), left, top, width, height, marginPx });
    this.#drawnAtMs = performance.now();
    canvas.role = "img";
  }

  /** During a zoom the old picture is stretched along with the tiles. The picture is drawn again when the zoom ends. */
  #followZoom({ center, zoom }: L.ZoomAnimEvent): void {
    const { map } = this;
    this.#zooming = true;
    const corner = map.project(map.layerPointToLatLng(L.DomUtil.getPosition(this.#canvas)), zoom)
      .subtract(map.project(center, zoom)).add(map.getSize().divideBy(2));
    L.DomUtil.setTransform(this.#canvas, map.containerPointToLayerPoint(corner), map.getZoomScale(zoom));
  }
}

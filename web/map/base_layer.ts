import { errorText } from "../app/api.ts";
import { themeColor } from "../app/theme.ts";
import { PlacePainter } from "../places/place_painter.ts";
import { type Atlas, loadAtlas, type Shape } from "./atlas.ts";
import { latitudeAt, longitudeAt, type Tile, TILE_PX, worldPxAt, worldX, worldY } from "./geometry.ts";
import { L } from "./leaflet.ts";

const FINE_FROM_ZOOM = 6;
const GRID_STEPS_DEGREES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30];
const MIN_GRID_PX = 110;
/** A line that ends this close outside a tile may still be wide enough to reach into the tile. */
const MARGIN_PX = 10;

/** The map repeats the world to the east and west. These are the copies in which the shape touches the tile. */
function shiftsOf(shape: Shape, { worldPx, left, top }: Tile): number[] {
  if (shape.bottom * worldPx < top - MARGIN_PX || shape.top * worldPx > top + TILE_PX + MARGIN_PX) return [];
  return [-1, 0, 1].filter((shift) =>
    (shape.right + shift) * worldPx >= left - MARGIN_PX &&
    (shape.left + shift) * worldPx <= left + TILE_PX + MARGIN_PX
  );
}

function pathOf(shapes: Shape[], tile: Tile): Path2D {
  const path = new Path2D();
  const sideOf = (at: number): number => at < -MARGIN_PX ? 1 : at > TILE_PX + MARGIN_PX ? 2 : 0;
  for (const shape of shapes) {
    const { points } = shape;
    for (const shift of shiftsOf(shape, tile)) {
      const xAt = (index: number): number => (points[index] + shift) * tile.worldPx - tile.left;
      const yAt = (index: number): number => points[index + 1] * tile.worldPx - tile.top;
      const regionAt = (index: number): number => sideOf(xAt(index)) * 3 + sideOf(yAt(index));
      path.moveTo(xAt(0), yAt(0));
      let [before, here] = [regionAt(0), regionAt(2)];
      for (let index = 2; index < points.length; index += 2) {
        const after = index + 2 < points.length ? regionAt(index + 2) : -1;
        // A continent has many thousands of points. Of the points in a row that lie outside the tile on the same
        // side, only the first and the last are drawn.
        if (here === 0 || here !== before || here !== after) path.lineTo(xAt(index), yAt(index));
        [before, here] = [here, after];
      }
    }
  }
  return path;
}

function drawGrid({ pen, worldPx, left, top }: Tile): void {
  const step = GRID_STEPS_DEGREES.find((degrees) => degrees / 360 * worldPx >= MIN_GRID_PX) ?? 30;
  const [west, east] = [left, left + TILE_PX].map((x) => longitudeAt(x / worldPx));
  const [north, south] = [top, top + TILE_PX].map((y) => latitudeAt(y / worldPx));
  pen.fillStyle = themeColor("map-grid");
  for (let line = Math.floor(west / step); line * step <= east; line++) {
    pen.fillRect(Math.round(worldX(line * step) * worldPx - left), 0, 1, TILE_PX);
  }
  for (let line = Math.floor(south / step); line * step <= north; line++) {
    pen.fillRect(0, Math.round(worldY(line * step) * worldPx - top), TILE_PX, 1);
  }
}

function drawTile(atlas: Atlas, tile: Tile): void {
  const { pen } = tile;
  const land = pathOf(atlas.land, tile);
  pen.lineJoin = "round";
  pen.fillStyle = themeColor("map-land");
  pen.fill(land, "evenodd");
  pen.strokeStyle = themeColor("map-coast");
  pen.stroke(land);
  pen.stroke(pathOf(atlas.borders, tile));
  drawGrid(tile);
}

/** The map that needs no internet: land, borders, a grid, towns and airfields, in the theme's colours. */
export class BaseLayer extends L.GridLayer {
  readonly #places: PlacePainter | null;

  /** `hasPlaces` is false under a street map, which would hide the towns and airfields anyway. */
  constructor(hasPlaces: boolean, private readonly onProblem: (problem: string) => void) {
    super({ tileSize: TILE_PX, updateWhenZooming: false });
    this.#places = hasPlaces ? new PlacePainter(onProblem) : null;
  }

  protected override createTile(at: L.Coords, done: L.DoneCallback): HTMLElement {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = Math.round(TILE_PX * devicePixelRatio);
    const pen = canvas.getContext("2d")!;
    pen.scale(canvas.width / TILE_PX, canvas.width / TILE_PX);
    const tile = { pen, zoom: at.z, worldPx: worldPxAt(at.z), left: at.x * TILE_PX, top: at.y * TILE_PX };
    loadAtlas(at.z < FINE_FROM_ZOOM ? "coarse" : "fine").then(async (atlas) => {
      // The user may have zoomed again while the atlas was loading.
      if (!canvas.isConnected) return;
      drawTile(atlas, tile);
      done(undefined, canvas);
      await this.#places?.paint(atlas, tile);
    }).catch((error) => this.onProblem(`The map cannot be drawn: ${errorText(error)}`));
    return canvas;
  }
}

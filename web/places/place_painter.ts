/** Draws runways, and the names of countries, towns and airports, on a tile of the built-in map. */
import type { MappedAirfield, MappedAirfields } from "../../lib/protocol/base_map.ts";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { api, errorText } from "../app/api.ts";
import { remembering } from "../app/remembering.ts";
import { themeColor } from "../app/theme.ts";
import type { Atlas } from "../map/atlas.ts";
import { latitudeAt, longitudeAt, metresPerPx, type Tile, TILE_PX, worldPointOf } from "../map/geometry.ts";
import { loadPiece } from "./gazetteer.ts";
import { type Label, MAX_GAP_PX, MAX_LABEL_WIDTH_PX, RIVAL_REACH_PX, shownIn } from "./labels.ts";
import { type Box, mapKeysIn, type Place, squaresIn } from "./pieces.ts";

/** The least rank of the places that are shown, by zoom. At any higher zoom, every place is shown. */
const MIN_RANKS = [99, 99, 99, 68, 63, 57, 52, 47, 42, 37];
const RUNWAYS_FROM_ZOOM = 10;
const AIRPORT_NAMES_FROM_ZOOM = 12;
const RUNWAY_NUMBERS_FROM_ZOOM = 13;
const COUNTRIES_FIRST_TO_ZOOM = 5;
const RUNWAY_SQUARE_DEG = 2;
/**
 * The reference data has no runway widths. This is the width of a runway for airliners, and a short runway is drawn
 * narrower.
 */
const RUNWAY_WIDTH_M = 45;
const MAX_LETTERS = 32;
/** A rank above that of any town. */
const TOP_RANK = 100;

const STYLES = {
  country: { font: "500 11px", color: "map-name", gapPx: 4 },
  city: { font: "600 12px", color: "map-town", gapPx: 2 },
  town: { font: "400 11px", color: "map-town", gapPx: MAX_GAP_PX },
  airport: { font: "600 10.5px", color: "map-airport", gapPx: 0 },
  runway: { font: "600 10px", color: "map-airport", gapPx: 0 },
};

/** A candidate for a label. Its `x` and `y` are in world coordinates. */
interface Named extends Pick<Label, "text" | "x" | "y" | "rank"> {
  style: keyof typeof STYLES;
}

function boxAround({ worldPx, left, top }: Tile): Box {
  const [before, after] = [-RIVAL_REACH_PX, TILE_PX + RIVAL_REACH_PX];
  return {
    south: latitudeAt((top + after) / worldPx),
    west: longitudeAt((left + before) / worldPx),
    north: latitudeAt((top + before) / worldPx),
    east: longitudeAt((left + after) / worldPx),
  };
}

function namedCountries({ names }: Atlas, { worldPx, zoom }: Tile): Named[] {
  return names.filter(({ name, shape }) => (shape.right - shape.left) * worldPx >= name.length * 11 + 20)
    .map(({ name, shape }) => ({
      text: name.toUpperCase(),
      x: (shape.left + shape.right) / 2,
      y: (shape.top + shape.bottom) / 2,
      rank: zoom <= COUNTRIES_FIRST_TO_ZOOM ? TOP_RANK + shape.right - shape.left : 0,
      style: "country",
    }));
}

function namedAirport(at: Coordinates, code: string, name: string | null, rank: number, zoom: number): Named {
  const shortName = zoom >= AIRPORT_NAMES_FROM_ZOOM && name?.replace(/( International)? Airport$/, "");
  return {
    ...worldPointOf(at),
    text: shortName ? `${code} ${shortName}` : code,
    rank: zoom >= RUNWAYS_FROM_ZOOM ? TOP_RANK + rank : rank,
    style: "airport",
  };
}

function namedPlace(place: Place, zoom: number): Named {
  const { name, codes, rank } = place;
  if (codes) return namedAirport(place, codes.split(" ")[0], name, rank, zoom);
  return { ...worldPointOf(place), text: name, rank, style: rank >= 54 ? "city" : "town" };
}

/** Each runway number is placed a little before its threshold, on the side from which aircraft land. */
function runwayNumbers({ runways }: MappedAirfield, { worldPx }: Tile): Named[] {
  return runways.flatMap((ends) =>
    ends.map((end, at): Named => {
      const [here, there] = [worldPointOf(end), worldPointOf(ends[1 - at])];
      const share = 16 / (Math.hypot(here.x - there.x, here.y - there.y) * worldPx);
      const [x, y] = [here.x + (here.x - there.x) * share, here.y + (here.y - there.y) * share];
      return { text: end.ident, x, y, rank: TOP_RANK - 1, style: "runway" };
    })
  );
}

function drawRunways(airfields: MappedAirfield[], { pen, worldPx, left, top }: Tile): void {
  pen.strokeStyle = themeColor("map-runway");
  for (const ends of airfields.flatMap(({ runways }) => runways)) {
    const [one, other] = ends.map(worldPointOf).map(({ x, y }) => (
      { x: (x + Math.round(left / worldPx - x)) * worldPx - left, y: y * worldPx - top }
    ));
    const widthPx = RUNWAY_WIDTH_M / metresPerPx(worldPx, ends[0].latitude);
    const lengthPx = Math.hypot(one.x - other.x, one.y - other.y);
    pen.lineWidth = Math.max(2, Math.min(widthPx, lengthPx / 35));
    pen.beginPath();
    pen.moveTo(one.x, one.y);
    pen.lineTo(other.x, other.y);
    pen.stroke();
  }
}

function drawNames(all: Named[], { pen, worldPx, left, top }: Tile): void {
  const family = themeColor("font");
  const isNear = (px: number): boolean => px > -RIVAL_REACH_PX && px < TILE_PX + RIVAL_REACH_PX;
  const labels = all.filter(({ y }) => isNear(y * worldPx - top)).flatMap((named) =>
    [-1, 0, 1].map((shift) => (named.x + shift) * worldPx).filter((x) => isNear(x - left)).map((x) => {
      const { font, gapPx } = STYLES[named.style];
      const text = named.text.length > MAX_LETTERS ? `${named.text.slice(0, MAX_LETTERS - 1)}…` : named.text;
      pen.font = `${font} ${family}`;
      const widthPx = Math.min(MAX_LABEL_WIDTH_PX, pen.measureText(text).width + 4);
      return { ...named, text, x, y: named.y * worldPx, widthPx, gapPx };
    })
  );
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.lineWidth = 3;
  pen.strokeStyle = themeColor("map-halo");
  for (const { text, style, ...at } of shownIn(labels, left, top, TILE_PX)) {
    const [x, y] = [at.x - left, at.y - top];
    const hasDot = style !== "country" && style !== "runway";
    pen.font = `${STYLES[style].font} ${family}`;
    pen.fillStyle = themeColor(STYLES[style].color);
    pen.strokeText(text, x, hasDot ? y - 10 : y, MAX_LABEL_WIDTH_PX - 4);
    pen.fillText(text, x, hasDot ? y - 10 : y, MAX_LABEL_WIDTH_PX - 4);
    if (!hasDot) continue;
    pen.beginPath();
    // A town is a dot, and an airport a square.
    if (style === "airport") pen.rect(x - 2.5, y - 2.5, 5, 5);
    else pen.arc(x, y, style === "city" ? 2.2 : 1.5, 0, 2 * Math.PI);
    pen.fill();
  }
}

/**
 * Each map has its own painter and so its own cache, so that a map opened after `load runways` shows the new runways.
 */
export class PlacePainter {
  readonly #airfieldsIn = remembering(async (bounds) =>
    (await api<MappedAirfields>(`runways?bounds=${bounds}`)).airfields
  );

  constructor(private readonly onProblem: (problem: string) => void) {}

  async paint(atlas: Atlas, tile: Tile): Promise<void> {
    const { zoom } = tile;
    const box = boxAround(tile);
    const minRank = MIN_RANKS[zoom] ?? 0;
    const [pieces, airfields] = await Promise.all([
      this.#gather("Towns", mapKeysIn(box, minRank).map(loadPiece)),
      zoom >= RUNWAYS_FROM_ZOOM ? this.#airfieldsAround(box) : [],
    ]);
    const places = pieces.filter(({ rank, latitude }) =>
      rank >= minRank && latitude > box.south && latitude < box.north
    );
    const builtIn = new Set(pieces.map(({ codes }) => codes.split(" ")[0]));
    drawRunways(airfields, tile);
    drawNames([
      ...namedCountries(atlas, tile),
      ...places.map((place) => namedPlace(place, zoom)),
      ...airfields.filter(({ ident }) => !builtIn.has(ident))
        .map((airfield) => namedAirport(airfield, airfield.ident, airfield.name, 0, zoom)),
      ...zoom >= RUNWAY_NUMBERS_FROM_ZOOM
        ? airfields.flatMap((airfield) => runwayNumbers(airfield, tile))
        : [],
    ], tile);
  }

  async #airfieldsAround({ south, west, north, east }: Box): Promise<MappedAirfield[]> {
    // At a high zoom, a runway can cross a tile that is far from both of its ends.
    const reachDeg = 0.1;
    const box = {
      south: south - reachDeg,
      west: west - reachDeg,
      north: north + reachDeg,
      east: east + reachDeg,
    };
    const squares = squaresIn(box, RUNWAY_SQUARE_DEG).map(([row, column]) => {
      const corner = [row * RUNWAY_SQUARE_DEG - 90, column * RUNWAY_SQUARE_DEG - 180];
      return this.#airfieldsIn([...corner, ...corner.map((degrees) => degrees + RUNWAY_SQUARE_DEG)].join());
    });
    const airfields = await this.#gather("Runways", squares);
    return [...new Map(airfields.map((airfield) => [airfield.ident, airfield])).values()];
  }

  /** Joins the results of the loads. If one fails, the failure is reported and the map is drawn without them. */
  async #gather<Item>(what: string, loads: Promise<Item[]>[]): Promise<Item[]> {
    try {
      return (await Promise.all(loads)).flat();
    } catch (error) {
      this.onProblem(`${what} are missing: ${errorText(error)}`);
      return [];
    }
  }
}

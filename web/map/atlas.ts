// @ts-types="@types/topojson-client"
import { feature, mesh } from "topojson-client";
import { remembering } from "../app/remembering.ts";
import { unwrapped, worldX, worldY } from "./geometry.ts";

/** A ring or a line in world coordinates (x, y, x, y, ...), with its bounding box. */
export interface Shape {
  points: Float64Array;
  left: number;
  right: number;
  top: number;
  bottom: number;
}

export interface Atlas {
  land: Shape[];
  borders: Shape[];
  /** Each country's name, and the largest of its rings. */
  names: { name: string; shape: Shape }[];
}

type Topology = Parameters<typeof mesh>[0];
type Collection = Extract<Parameters<typeof mesh>[1], { type: "GeometryCollection" }>;

function shapeOf(line: number[][], isRing: boolean): Shape {
  const coordinates: number[] = [];
  let previous = line[0][0];
  for (const [longitude, latitude] of line) {
    previous = unwrapped(longitude, previous);
    coordinates.push(worldX(previous), worldY(latitude));
  }
  // Antarctica's coast goes round the globe, and is closed along the bottom of the map.
  if (isRing && Math.abs(previous - line[0][0]) > 180) {
    coordinates.push(worldX(previous), 1, coordinates[0], 1);
  }
  const shape = { points: Float64Array.from(coordinates), left: 9, right: -9, top: 9, bottom: -9 };
  for (let index = 0; index < coordinates.length; index += 2) {
    shape.left = Math.min(shape.left, coordinates[index]);
    shape.right = Math.max(shape.right, coordinates[index]);
    shape.top = Math.min(shape.top, coordinates[index + 1]);
    shape.bottom = Math.max(shape.bottom, coordinates[index + 1]);
  }
  return shape;
}

function ringsOf(topology: Topology, name: string): { name: string; rings: Shape[] }[] {
  return feature(topology, topology.objects[name] as Collection).features.map(({ geometry, properties }) => {
    const polygons = geometry?.type === "Polygon"
      ? [geometry.coordinates]
      : geometry?.type === "MultiPolygon"
      ? geometry.coordinates
      : [];
    return {
      name: (properties as { name?: string }).name ?? "",
      rings: polygons.flat().map((ring) => shapeOf(ring, true)),
    };
  });
}

function atlasOf(text: string): Atlas {
  const topology: Topology = JSON.parse(text);
  const borders = mesh(topology, topology.objects.countries as Collection, (one, other) => one !== other);
  const size = (shape: Shape): number => (shape.right - shape.left) * (shape.bottom - shape.top);
  return {
    land: ringsOf(topology, "land").flatMap(({ rings }) => rings),
    borders: borders.coordinates.map((line) => shapeOf(line, false)),
    names: ringsOf(topology, "countries").filter(({ rings }) => rings.length > 0).map(({ name, rings }) => (
      { name, shape: rings.reduce((one, other) => size(other) > size(one) ? other : one) }
    )),
  };
}

/** Natural Earth's coasts and borders at 1:50 million and 1:10 million. Each file is fetched when first needed. */
const SOURCES = {
  coarse: () => import("world-atlas/countries-50m.json", { with: { type: "text" } }),
  fine: () => import("world-atlas/countries-10m.json", { with: { type: "text" } }),
};

export const loadAtlas: (detail: keyof typeof SOURCES) => Promise<Atlas> = remembering(async (detail) =>
  atlasOf((await SOURCES[detail]()).default)
);

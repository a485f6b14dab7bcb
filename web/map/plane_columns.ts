/** The columns that the table of aircraft can have, and those that this browser has chosen. */
import { useState } from "preact/hooks";
import type { Site } from "../../lib/protocol/console.ts";
import type { Measure } from "../../lib/protocol/units.ts";
import { units } from "../app/display.ts";
import { duration, measure, UNKNOWN } from "../app/format.ts";
import { storage } from "../app/storage.ts";
import { sumOf } from "../app/sum.ts";
import { type Plane, shownAltitude, sightOf } from "./plane.ts";
import { sourceOf } from "./plane_filter.ts";
import { SOURCE_NAMES } from "./radio_words.ts";

const STORAGE_KEY = "skyfollower-map-columns";
const PHONE = "(max-width: 480px)";
const LEVEL_FT_PER_MINUTE = 300;
const GROUND_SORTS_AS_FT = -1e4;
/** The column of names, which every table has, is at least this wide. */
const NAME_PX = 118;

export interface Column {
  id: string;
  /** The column's name in the list of columns to choose from. */
  label: string;
  head: string;
  /** What the column holds, where its label does not say. */
  about?: string;
  widthPx: number;
  isNumber?: boolean;
  /** The value that the column is sorted by, or null when that is not known. */
  valueOf(plane: Plane): string | number | null;
  /** The cell's text, for an aircraft whose value is known. The default is the value itself. */
  textOf?(plane: Plane, nowSeconds: number): string;
}

function trend({ verticalFtPerMinute: vertical }: Plane): string {
  return Math.abs(vertical ?? 0) < LEVEL_FT_PER_MINUTE ? "" : vertical! > 0 ? "↑\u2009" : "↓\u2009";
}

type NumberOf = (plane: Plane) => number | null;

function worded(label: string, widthPx: number, valueOf: Column["valueOf"]): Column {
  return { id: label.toLowerCase().replaceAll(" ", "_"), label, head: label, widthPx, valueOf };
}

function measured(label: string, short: string, widthPx: number, what: Measure, valueOf: NumberOf): Column {
  const head = `${short} ${units().of(what).symbol}`;
  const textOf = (plane: Plane): string => units().figure(what, valueOf(plane));
  return { ...worded(label, widthPx, valueOf), head, isNumber: true, textOf };
}

function angled(label: string, valueOf: NumberOf): Column {
  return { ...worded(label, 60, valueOf), isNumber: true, textOf: (plane) => measure(valueOf(plane), "°") };
}

/** Distance and bearing need the station's position, which a viewer is not given. */
function offeredColumns({ station, is_viewer: isViewer }: Site): Column[] {
  const feetOf: NumberOf = (plane) => {
    const altitude = shownAltitude(plane);
    return altitude === "ground" ? GROUND_SORTS_AS_FT : altitude;
  };
  const columns: (Column | false | null)[] = [
    worded("Registration", 84, (plane) => plane.registration),
    worded("Address", 68, (plane) => plane.hex),
    worded("Type", 48, (plane) => plane.type),
    worded("Route", 100, ({ origin, destination }) => origin && destination && `${origin}–${destination}`),
    worded("Squawk", 54, (plane) => plane.squawk),
    {
      ...measured("Altitude", "Alt", 74, "height", feetOf),
      about: "Barometric altitude, or the height above sea level where that alone is known",
      textOf: (plane) =>
        plane.altitude === "ground" ? "Ground" : trend(plane) + units().figure("height", feetOf(plane)),
    },
    measured("Vertical speed", "V/S", 72, "climb", (plane) => plane.verticalFtPerMinute),
    measured("Speed", "Spd", units().system === "aviation" ? 52 : 66, "speed", (plane) => plane.speedKt),
    angled("Track", (plane) => plane.trackDegrees),
    station &&
    measured("Distance", "Dist", 66, "distance", (plane) => sightOf(plane, station)?.distanceM ?? null),
    station && angled("Bearing", (plane) => sightOf(plane, station)?.bearingDeg ?? null),
    worded("Source", 66, (plane) => {
      const source = sourceOf(plane);
      return source === "none" ? null : SOURCE_NAMES[source];
    }),
    worded("Watch lists", 110, (plane) => plane.watchlists.join(", ") || null),
    !isViewer && worded("Stations", 100, (plane) => plane.stations.join(", ") || null),
    {
      ...worded("Last heard", 84, (plane) => -plane.heardAtSeconds),
      isNumber: true,
      textOf: (plane, nowSeconds) => duration(nowSeconds - plane.heardAtSeconds),
    },
  ];
  return columns.filter((column): column is Column => Boolean(column));
}

export function cellText(column: Column, plane: Plane, nowSeconds: number): string {
  const value = column.valueOf(plane);
  return value === null ? UNKNOWN : column.textOf?.(plane, nowSeconds) ?? String(value);
}

export interface Columns {
  offered: Column[];
  chosen: Column[];
  /** The least width of a table with the chosen columns. */
  widthPx: number;
  choose(id: string, isChosen: boolean): void;
}

function usualIds(): string[] {
  return ["type", "altitude", "speed", "distance", ...matchMedia(PHONE).matches ? [] : ["squawk"]];
}

export function useColumns(site: Site): Columns {
  const [ownIds, setIds] = useState(() => storage()?.getItem(STORAGE_KEY)?.split(","));
  const ids = ownIds ?? usualIds();
  const offered = offeredColumns(site);
  const chosen = offered.filter(({ id }) => ids.includes(id));
  const choose = (id: string, isChosen: boolean): void => {
    const next = isChosen ? [...ids, id] : ids.filter((other) => other !== id);
    storage()?.setItem(STORAGE_KEY, next.join(","));
    setIds(next);
  };
  return { offered, chosen, widthPx: NAME_PX + sumOf(chosen, ({ widthPx }) => widthPx), choose };
}

/** How a pass over a place is put into words: its distance, its direction and its heights. */
import type { ComponentChildren, VNode } from "preact";
import {
  type Closest,
  type ListedFlight,
  OVERHEAD_M,
  type SearchedPlace,
} from "../../lib/protocol/history.ts";
import { useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { compassPoint, UNKNOWN } from "../app/format.ts";
import { localTime } from "../app/local_time.ts";
import { coordinatesText } from "../map/geometry.ts";
import { SOURCE_NAMES } from "../map/radio_words.ts";
import { replayHref } from "../replay/link.ts";
import { SettingsLink } from "../settings/link.tsx";
import { type Column, Noted } from "../ui/table.tsx";
import { aboveSea, aboveStation, isPressureOnly } from "./heights.tsx";

/** The ground at the station, in feet above sea level. */
export function useElevationFt(place: SearchedPlace | undefined): number | null {
  return useShared().site.elevation_ft ?? place?.station_elevation_ft ?? null;
}

function directionText({ distance_m, bearing, source }: Closest, lead = ""): string {
  return (distance_m < OVERHEAD_M ? "overhead" : lead + compassPoint(bearing)) +
    (source ? `, by ${SOURCE_NAMES[source]}` : "");
}

export function passFacts(
  closest: Closest,
  elevationFt: number | null,
  zone: string,
): Record<string, ComponentChildren> {
  return {
    "Time": <Noted note={zone}>{localTime(closest.timestamp, zone)}</Noted>,
    "Distance": <Noted note={directionText(closest, "to the ")}>{units().distance(closest.distance_m)}
    </Noted>,
    "Above sea level": aboveSea(closest),
    "Above the station": elevationFt !== null && aboveStation(closest, elevationFt),
  };
}

/** The columns that describe each flight's pass. The flights must come from a search for a place. */
export function passColumns(elevationFt: number | null, zone: string): Column<ListedFlight>[] {
  const columns: Column<ListedFlight>[] = [
    {
      head: "Time",
      cell: ({ closest }) => {
        const [day, time] = localTime(closest!.timestamp, zone).split(" ");
        return <Noted note={day}>{time}</Noted>;
      },
    },
    {
      head: "Closest",
      class: "number",
      cell: ({ closest }) => (
        <Noted note={directionText(closest!)}>{units().distance(closest!.distance_m)}</Noted>
      ),
    },
    { head: "Above sea level", class: "number height", cell: ({ closest }) => aboveSea(closest!) },
  ];
  return elevationFt === null ? columns : [...columns, {
    head: "Above the station",
    class: "number height",
    cell: ({ closest }) => closest!.on_ground ? UNKNOWN : aboveStation(closest!, elevationFt),
  }];
}

/** The replay at the moment of a pass, with the aircraft selected and the place marked. */
export function passReplayHref(
  { aircraft }: Pick<ListedFlight, "aircraft">,
  closest: Closest,
  place: SearchedPlace,
  zone: string,
): string {
  return replayHref(aircraft.icao_hex, Date.parse(closest.timestamp), {
    near: coordinatesText(place),
    timezone: zone,
  });
}

/** Says what the heights of these passes lack, if anything. */
export function HeightNotes(
  { passes, elevationFt }: { passes: Closest[]; elevationFt: number | null },
): VNode {
  const { is_viewer } = useShared().site;
  const doubt = units().system === "metric" ? "a hundred metres or more" : "several hundred feet";
  return (
    <>
      {passes.some(isPressureOnly) && (
        <p class="note">
          ≈ Only the pressure altitude is known. It moves with the weather, and can be {doubt}{" "}
          from the true height.
        </p>
      )}
      {elevationFt === null && !is_viewer && passes.length > 0 && (
        <p class="note advice">
          For heights above the station, set <code>ELEVATION_FT</code>{" "}
          to the height of the ground there, or give that height in <SettingsLink part="position" />.
        </p>
      )}
    </>
  );
}

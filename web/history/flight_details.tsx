/** The card with the facts of one flight's record. */
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { extremesOf } from "../../lib/protocol/extremes.ts";
import type { EndReason, FlightRecord, ImportFormat } from "../../lib/protocol/flight.ts";
import { useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { amount, capital, count, dateTime, words } from "../app/format.ts";
import { href } from "../app/router.ts";
import { SOURCE_NAMES } from "../map/radio_words.ts";
import { Card, Facts } from "../ui/basics.tsx";
import { AirframeLink } from "./flight_links.tsx";
import { routeOf } from "./flight_words.ts";
import { heightRangesOf } from "./height_ranges.ts";

const ENDINGS: Record<EndReason, string> = {
  silence: "No longer heard",
  turnaround: "Turned round",
  size_cap: "Reached the size limit",
  handover: "Its processor was retired",
  end_of_recording: "The recording ended",
};

/** For each imported format, `counts` names what a flight's `total_messages` counts. */
const IMPORTS: Record<ImportFormat, { name: string; counts: string }> = {
  readsb: { name: "readsb's traces", counts: "Points in the trace" },
  basestation: { name: "A BaseStation log", counts: "Lines in the log" },
};

/** "75 to 34,050 ft". */
function heightsText(heights: ReturnType<typeof extremesOf>): string | null {
  if (!heights) return null;
  const { lowest, highest } = heights;
  return (lowest < highest ? `${units().figure("height", lowest)} to ` : "") +
    units().text("height", highest);
}

function SearchLinks({ filter, names }: { filter: string; names: string[] }): VNode {
  return (
    <span class="tags">
      {names.map((name) => (
        <a key={name} class="tag" href={href("history", null, { [filter]: name })}>{name}</a>
      ))}
      {names.length === 0 && "None"}
    </span>
  );
}

export function FlightDetails({ flight, zone }: { flight: FlightRecord; zone: string }): VNode {
  const { is_viewer } = useShared().site;
  const { aircraft, operator } = flight;
  const { barometric, aboveSea } = useMemo(() => heightRangesOf(flight), [flight]);
  return (
    <Card title="Details">
      <Facts
        of={{
          "Address": <AirframeLink hex={aircraft.icao_hex} />,
          "Registration": aircraft.registration && (
            <AirframeLink hex={aircraft.icao_hex}>{aircraft.registration}</AirframeLink>
          ),
          "Aircraft": [aircraft.type_designator, aircraft.manufacturer_model].filter(Boolean).join(" · "),
          "Operator": operator?.name ?? operator?.airline_designator,
          "Country": aircraft.country,
          "Military": aircraft.military && "Yes",
          "Wake category": capital(aircraft.wake_turbulence_category ?? ""),
          "Route": routeOf(flight),
          "Squawks": flight.squawks.join(", ") || flight.squawk,
          "Emergency": capital(words(flight.emergency ?? "")),
          "Barometric altitude": heightsText(barometric),
          "Above sea level": heightsText(aboveSea),
          "Greatest ground speed": flight.max_velocity !== undefined &&
            units().text("speed", flight.max_velocity),
          "First heard": `${dateTime(flight.first_message, zone)} ${zone}`,
          "Last heard": `${dateTime(flight.last_message, zone)} ${zone}`,
          "Imported from": flight.imported_from && IMPORTS[flight.imported_from].name,
          [flight.imported_from ? IMPORTS[flight.imported_from].counts : "Frames"]: count(
            flight.total_messages,
          ),
          [flight.detail === "outline" ? "Points in the outline" : "Positions"]: count(
            flight.positions.length,
          ),
          "Positions from": flight.position_sources?.map((source) => SOURCE_NAMES[source] ?? source).join(
            ", ",
          ),
          "Ended": flight.end_reason && ENDINGS[flight.end_reason],
          "Stitched from": flight.segments.length > 1 && amount(flight.segments.length, "segments"),
          "Sources": flight.receiver_sources.join(", "),
          "Heard by": flight.receivers.length > 0 && (
            <SearchLinks filter="receiver" names={flight.receivers} />
          ),
          "Matched rules": !is_viewer && <SearchLinks filter="rule" names={flight.matched_rules} />,
          "Watch lists": aircraft.watchlists?.join(", "),
        }}
      />
    </Card>
  );
}

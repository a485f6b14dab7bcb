/** The links to a flight's page and to an airframe's page, as lists show them. */
import type { VNode } from "preact";
import { isEmergency } from "../../lib/protocol/console.ts";
import type { BriefFlight } from "../../lib/protocol/statistics.ts";
import { href } from "../app/router.ts";
import { MarkSign } from "../map/mark_sign.tsx";
import type { Children } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { aircraftText, flightName } from "./flight_words.ts";
import { OutlineSign } from "./outline.tsx";

/** A link to the flight's page, with the flight's signs and its note. `query` is added to the link. */
export function FlightLink(
  { flight, query }: { flight: BriefFlight; query?: Record<string, string> },
): VNode {
  const mark = isEmergency(flight) ? "emergency" : flight.aircraft.military ? "military" : null;
  return (
    <>
      <a href={href("history", flight._id, query)}>{flightName(flight)}</a>{" "}
      {flight.starred && (
        <span class="starred" role="img" aria-label="Starred">
          <Icon name="star" />
        </span>
      )} <MarkSign mark={mark} /> <OutlineSign flight={flight} />{" "}
      {flight.in_progress && <span class="tag position">in progress</span>}
      {flight.note && <div class="note excerpt" title={flight.note}>{flight.note}</div>}
    </>
  );
}

/** A link to the airframe's page. Without children, the link shows the ICAO address. */
export function AirframeLink({ hex, children }: Children & { hex: string }): VNode {
  return <a href={href("airframes", hex)} title="This airframe's page">{children ?? hex}</a>;
}

/** The flight's link, with a line about the aircraft below. A phone has room only for the aircraft's type. */
export function FlightCell(props: Parameters<typeof FlightLink>[0]): VNode {
  return (
    <>
      <FlightLink {...props} />
      <div class="note phone-only">{props.flight.aircraft.type_designator}</div>
      <div class="note extra">{aircraftText(props.flight)}</div>
    </>
  );
}

import type { VNode } from "preact";
import type { FlightSummary } from "../../lib/protocol/flight.ts";
import { distanceNm } from "../../lib/protocol/sphere.ts";
import { useShared } from "../app/context.ts";
import { count, duration, measure } from "../app/format.ts";
import { href } from "../app/router.ts";
import { routeOf } from "../history/flight_table.tsx";
import { Facts, Tags } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { MarkSign } from "./mark_sign.tsx";
import { altitudeText, type Plane } from "./plane.ts";

interface PanelProps {
  hex: string;
  plane: Plane | undefined;
  flight: FlightSummary | null | undefined;
  nowSeconds: number;
}

export function PlanePanel({ hex, plane, flight, nowSeconds }: PanelProps): VNode {
  const { station } = useShared().site;
  const { latitude = null, longitude = null } = plane ?? {};
  const position = latitude === null || longitude === null ? null : { latitude, longitude };
  return (
    <section class="panel" aria-label="Selected aircraft">
      <header>
        <h2>{plane?.name ?? hex}</h2>
        <MarkSign mark={plane?.mark ?? null} />
        <a class="button quiet" href={href("map")} aria-label="Close the details">
          <Icon name="close" />
        </a>
      </header>
      {plane
        ? (
          <Facts
            of={{
              "Altitude": altitudeText(plane.altitude),
              "Speed": measure(plane.speedKt, "kt"),
              "Track": measure(plane.trackDegrees, "°"),
              "Vertical": measure(plane.verticalFtPerMinute, "ft/min"),
              "Squawk": plane.squawk,
              "Address": hex,
              "Registration": plane.registration,
              "Aircraft": flight?.aircraft.manufacturer_model ?? plane.type,
              "Operator": flight?.operator?.name,
              "Route": flight && routeOf(flight),
              "Country": flight?.aircraft.country,
              "Position": position
                ? `${position.latitude.toFixed(2)}, ${position.longitude.toFixed(2)}`
                : "Not known yet",
              "Distance": station && position && measure(distanceNm(station, position), "NM"),
              "Last heard": `${duration(nowSeconds - plane.heardAt)} ago`,
              "Frames": flight && count(flight.total_messages),
              "Heard by": plane.stations.join(", "),
              "Rules": Boolean(flight?.matched_rules.length) && <Tags names={flight!.matched_rules} />,
            }}
          />
        )
        : <p class="muted">This aircraft is not in view now.</p>}
      <footer>
        <a href={href("history", null, { icao_hex: hex })}>Its flights in the history</a>
      </footer>
    </section>
  );
}

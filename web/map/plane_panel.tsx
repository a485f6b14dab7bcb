/** The panel with the details of the selected aircraft. */
import type { VNode } from "preact";
import type { Airport } from "../../lib/protocol/airport.ts";
import type { Advisory } from "../../lib/protocol/radio.ts";
import { useShared } from "../app/context.ts";
import { duration, UNKNOWN } from "../app/format.ts";
import { useWindowEvent } from "../app/hooks.ts";
import { secondsOf, zoneOf } from "../app/local_time.ts";
import { go, href } from "../app/router.ts";
import { Facts, Notice } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { MarkSign } from "./mark_sign.tsx";
import {
  airframeFacts,
  instrumentGroups,
  mainFacts,
  type PanelFlight,
  positionFacts,
  receptionFacts,
} from "./panel_facts.tsx";
import { PhotoLinks } from "./photo_links.tsx";
import type { Plane } from "./plane.ts";
import { PositionSign } from "./position_sign.tsx";
import { advisoryText } from "./radio_words.ts";
import { ShapeIcon } from "./shape_icon.tsx";
import { shapeOf } from "./shape_of.ts";
import { replacing, type SkyUrl } from "./sky_url.ts";

/** An advisory that was heard this recently is shown as current, since the flight is polled only every few seconds. */
const ADVISORY_CURRENT_SECONDS = 15;
/**
 * An advisory is shown up to this long before its time, because the live flight can be a little ahead of the map. A
 * replay leaves out later advisories.
 */
const ADVISORY_LEAD_SECONDS = 3;

interface PanelProps {
  hex: string;
  plane: Plane | undefined;
  flight: PanelFlight | null;
  nowSeconds: number;
  url: SkyUrl;
}

function AdvisoryNotice({ advisory, nowSeconds }: { advisory: Advisory; nowSeconds: number }): VNode {
  const ageSeconds = nowSeconds - secondsOf(advisory.last_heard);
  const isCurrent = ageSeconds <= ADVISORY_CURRENT_SECONDS;
  return (
    <Notice
      tone={isCurrent ? "bad" : "warn"}
      title={`Collision avoidance (ACAS) advisory${isCurrent ? "" : `, ${duration(ageSeconds)} ago`}`}
    >
      {advisoryText(advisory)}
    </Notice>
  );
}

function RouteEnds({ flight }: { flight: PanelFlight }): VNode | null {
  if (!flight.origin && !flight.destination) return null;
  const end = (code: string | null, airport?: Airport): VNode => (
    <div>
      <strong>{code ?? UNKNOWN}</strong> <span class="muted">{airport?.iata_code}</span>
      <div class="note">{airport?.name}</div>
    </div>
  );
  return (
    <div class="route-ends" role="group" aria-label="Route">
      {end(flight.origin, flight.origin_airport)}
      <span role="img" aria-label="to">→</span>
      {end(flight.destination, flight.destination_airport)}
    </div>
  );
}

function PlaneFacts({ plane, flight, nowSeconds }: PanelProps & { plane: Plane }): VNode {
  const { site } = useShared();
  const advisory = flight?.advisories?.findLast(({ timestamp }) =>
    secondsOf(timestamp) < nowSeconds + ADVISORY_LEAD_SECONDS
  );
  const groups = {
    "Aircraft": airframeFacts(plane, flight),
    "Position": positionFacts(plane, flight, nowSeconds, site.station),
    ...flight && instrumentGroups(flight),
    "Reception": receptionFacts(plane, flight, nowSeconds, zoneOf(site)),
  };
  return (
    <>
      {advisory && <AdvisoryNotice advisory={advisory} nowSeconds={nowSeconds} />}
      {flight && <RouteEnds flight={flight} />}
      <Facts of={mainFacts(plane, flight, nowSeconds)} />
      {Object.entries(groups).filter(([, facts]) => Object.values(facts).some(Boolean)).map((
        [title, facts],
      ) => (
        <div key={title} role="group" aria-label={title}>
          <h3>{title}</h3>
          <Facts of={facts} />
        </div>
      ))}
    </>
  );
}

/** Escape leads to `target`, unless the key is meant for a field, a menu or a dialog. */
function useEscapeTo(target: string): void {
  useWindowEvent("keydown", ({ key }: KeyboardEvent) => {
    if (key !== "Escape") return;
    const taker = document.querySelector("input:not([type=checkbox]):focus, dialog[open], :popover-open");
    if (!taker) go(target, "replace");
  });
}

export function PlanePanel(props: PanelProps): VNode {
  const { hex, plane, flight, nowSeconds, url } = props;
  useEscapeTo(url.hrefOf(null));
  const toggle = (name: "isFollowing" | "isIsolated", label: string): VNode => (
    <button
      type="button"
      aria-pressed={url[name]}
      onClick={() => url.change({ [name]: !url[name] })}
    >
      {label}
    </button>
  );
  const about = [
    flight?.operator?.name,
    flight?.aircraft.manufacturer_model ?? plane?.type,
    plane?.registration,
  ];
  return (
    <section class="panel" aria-label="Selected aircraft">
      <header>
        {plane && <ShapeIcon name={shapeOf(plane)} />}
        <h2>{plane?.name ?? hex}</h2>
        <MarkSign mark={plane?.mark ?? null} />
        {plane?.isMilitary && plane.mark !== "military" && <MarkSign mark="military" />}
        {plane && <PositionSign plane={plane} nowSeconds={nowSeconds} />}
        <a class="button quiet" {...replacing(url.hrefOf(null))} aria-label="Close the details">
          <Icon name="close" />
        </a>
      </header>
      {about.some(Boolean) && <p class="muted">{about.filter(Boolean).join(" · ")}</p>}
      <div class="row toggles">
        {toggle("isFollowing", "Follow")}
        {toggle("isIsolated", "Show only this")}
      </div>
      {plane
        ? <PlaneFacts {...props} plane={plane} />
        : <p class="muted">This aircraft is not in view now.</p>}
      <PhotoLinks hex={hex} registration={plane?.registration ?? null} />
      <footer class="row">
        {flight && <a href={href("history", flight._id)}>This flight's page</a>}
        <a class="last" href={href("airframes", hex)}>This airframe's page</a>
      </footer>
    </section>
  );
}

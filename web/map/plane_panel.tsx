import type { VNode } from "preact";
import type { Advisory } from "../../lib/protocol/radio.ts";
import { useShared } from "../app/context.ts";
import { duration } from "../app/format.ts";
import { href } from "../app/router.ts";
import { Facts, Notice } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { MarkSign } from "./mark_sign.tsx";
import {
  instrumentGroups,
  mainFacts,
  type PanelFlight,
  positionFacts,
  receptionFacts,
} from "./panel_facts.tsx";
import { type Plane, secondsOf } from "./plane.ts";
import { PositionSign } from "./position_sign.tsx";
import { advisoryText } from "./radio_words.ts";

/** An advisory that was heard this lately may still apply: the flight is fetched only every few seconds. */
const ADVISORY_CURRENT_SECONDS = 15;
/** A replay leaves out the advisories that are still to come. Live, the flight can be a little ahead of the map. */
const ADVISORY_LEAD_SECONDS = 3;

interface PanelProps {
  hex: string;
  plane: Plane | undefined;
  flight: PanelFlight | null;
  nowSeconds: number;
  closeHref: string;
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

function PlaneFacts({ plane, flight, nowSeconds }: PanelProps & { plane: Plane }): VNode {
  const { station } = useShared().site;
  const advisory = flight?.advisories?.findLast(({ timestamp }) =>
    secondsOf(timestamp) < nowSeconds + ADVISORY_LEAD_SECONDS
  );
  const groups = {
    "Position": positionFacts(plane, flight, nowSeconds, station),
    ...flight && instrumentGroups(flight),
    "Reception": receptionFacts(plane, flight, nowSeconds),
  };
  return (
    <>
      {advisory && <AdvisoryNotice advisory={advisory} nowSeconds={nowSeconds} />}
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

export function PlanePanel(props: PanelProps): VNode {
  const { hex, plane, flight, nowSeconds, closeHref } = props;
  return (
    <section class="panel" aria-label="Selected aircraft">
      <header>
        <h2>{plane?.name ?? hex}</h2>
        <MarkSign mark={plane?.mark ?? null} />
        {plane && <PositionSign plane={plane} nowSeconds={nowSeconds} />}
        <a class="button quiet" href={closeHref} aria-label="Close the details">
          <Icon name="close" />
        </a>
      </header>
      {plane
        ? <PlaneFacts {...props} plane={plane} />
        : <p class="muted">This aircraft is not in view now.</p>}
      <footer class="row">
        {flight && <a href={href("history", flight._id)}>This flight's page</a>}
        <a class="last" href={href("airframes", hex)}>This airframe's page</a>
      </footer>
    </section>
  );
}

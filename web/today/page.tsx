/** The first page of `start`: the sky now, and what today has brought. */
import type { VNode } from "preact";
import type { Sky } from "../../lib/protocol/console.ts";
import type { Today } from "../../lib/protocol/statistics.ts";
import { apiPath } from "../app/api.ts";
import { useShared, useStatus } from "../app/context.ts";
import { dateText } from "../app/days.ts";
import { count } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { useKeptScroll } from "../app/kept_scroll.ts";
import { localDay, zoneOf } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { LoudButton } from "../history/loud_button.tsx";
import { planeOf } from "../map/plane.ts";
import { Problems } from "../overview/problems.tsx";
import { BacklogFigure, BrokerFigure, ProcessorsFigure } from "../overview/vitals.tsx";
import { Incomplete, MissingPeers, Notice, PageHead } from "../ui/basics.tsx";
import { StaleNotice } from "../ui/states.tsx";
import { LatestAlerts } from "./latest_alerts.tsx";
import { Emergencies, emergencyText, FirstSightings, RareTypes } from "./notable.tsx";
import { Overhead } from "./overhead.tsx";
import { TodayByHour, TodayFigures } from "./traffic.tsx";

const [SKY_POLL_MS, TODAY_POLL_MS] = [3_000, 15_000];

/** The overview's four tiles in one row, which links to the overview. */
function Vitals(): VNode {
  const status = useStatus();
  const vitals = {
    Queue: count(status.queue.depth),
    Backlog: <BacklogFigure status={status} />,
    Broker: <BrokerFigure status={status} />,
    Processors: <ProcessorsFigure status={status} />,
  };
  return (
    <a class="card plain vitals" href={href("overview")} title="Open the overview">
      {Object.entries(vitals).map(([name, figure]) => (
        <span key={name}>
          <span class="note">{name}</span> <b>{figure}</b>
        </span>
      ))}
    </a>
  );
}

export function TodayPage(): VNode {
  const { site } = useShared();
  const status = useStatus();
  const timezone = zoneOf(site);
  const today = useApi<Today>(apiPath("today", { timezone }), TODAY_POLL_MS);
  const sky = useApi<Sky>("console/aircraft", SKY_POLL_MS);
  const planes = sky.data?.aircraft.map(planeOf) ?? [];
  const inEmergency = planes.filter(({ mark }) => mark === "emergency");
  const inProgress = sky.data && !sky.error && sky.data.missing.length === 0 ? sky.data.total : null;
  useKeptScroll(today.data && sky.data && "today");
  return (
    <div class="page overview">
      <PageHead
        title="Today"
        about={`${dateText(localDay(status.now, timezone), { dateStyle: "full" })} · ${timezone}`}
      >
        <LoudButton />
      </PageHead>
      <Vitals />
      <Problems health={status.health} most={1} />
      {inEmergency.length > 0 && (
        <Notice tone="bad" title="Emergency in progress">
          <div class="row">
            {inEmergency.map((plane) => (
              <span key={plane.hex}>
                <a href={href("map", plane.hex)}>{plane.name}</a> ({emergencyText([plane.squawk])})
              </span>
            ))}
          </div>
        </Notice>
      )}
      <StaleNotice from={today} />
      <Incomplete warning={today.data?.warning} />
      <MissingPeers what="The aircraft" missing={sky.data?.missing ?? []} />
      <TodayFigures today={today.data} inProgress={inProgress} />
      <div class="cards">
        <Overhead sky={sky} planes={planes} />
        <TodayByHour today={today} inProgress={inProgress} />
        <FirstSightings today={today} />
        <LatestAlerts zone={timezone} />
        <RareTypes today={today} />
        <Emergencies today={today} live={inEmergency} />
      </div>
    </div>
  );
}

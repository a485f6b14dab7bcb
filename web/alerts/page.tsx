/** The latest alerts of every instance, and what became of each alert. */
import type { VNode } from "preact";
import type { Delivery, RecentAlert } from "../../lib/protocol/alert.ts";
import type { MergedAlerts } from "../../lib/protocol/console.ts";
import { alertText } from "../app/alert_text.ts";
import { dateTime } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { chosenZone } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { Badge, Card, MissingPeers, PageHead, type Tone } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { Destinations } from "./destinations.tsx";

function Links({ alert }: RecentAlert): VNode | null {
  if (alert.kind !== "rule") return null;
  // A map link that names the flight leads on to the flight's page once the flight is over.
  const flight = /[?&]flight=([\w-]+)$/.exec(alert.url ?? "")?.[1];
  return (
    <div class="row end">
      <a href={href("map", alert.icao_hex, flight ? { flight } : {})}>Map</a>
      <a href={href("history", null, { icao_hex: alert.icao_hex })}>History</a>
      <a href={href("airframes", alert.icao_hex)}>Airframe</a>
      <a href={href("rules", alert.rule.identifier)}>Rule</a>
    </div>
  );
}

const FATES: Record<Delivery["fate"], [Tone, string]> = {
  waiting: ["warn", "Waiting for"],
  sent: ["good", "Sent to"],
  refused: ["bad", "Refused by"],
  expired: ["bad", "Expired before it reached"],
  abandoned: ["bad", "Never sent to"],
};

function whyUndelivered(alert: RecentAlert["alert"]): string {
  const named = alert.kind === "rule" ? alert.rule.destinations : undefined;
  if (!named) return "No delivery on record";
  if (named.length === 0) return "Shown only here, as the rule says";
  return `Not sent: the rule names ${named.join(", ")}, and no such destination was set up`;
}

function AlertText(recent: RecentAlert): VNode {
  const { alert, title, waiting_for: waiting, deliveries } = recent;
  // An instance of an older release reports only the destinations that an alert is waiting for.
  const fates = deliveries ??
    waiting.map((destination): Delivery => ({ destination, fate: "waiting", at: null, detail: null }));
  return (
    <>
      <Noted note={alertText(recent)}>
        <b>{title}</b>
      </Noted>
      <div class="fates">
        {fates.map(({ destination, fate, at, detail }, index) => (
          <span
            key={index}
            title={[at && `${dateTime(at)} ${chosenZone()}`, detail].filter(Boolean).join(": ")}
          >
            <Badge tone={FATES[fate][0]}>{FATES[fate][1]} {destination}</Badge>
          </span>
        ))}
        {fates.length === 0 && <span class="note">{whyUndelivered(alert)}</span>}
      </div>
    </>
  );
}

export function AlertsPage(): VNode {
  const merged = useApi<MergedAlerts>("console/alerts", 3_000);
  const empty = (
    <Empty title="No alerts yet">
      <p>
        One appears here when a <a href="#/rules">rule</a>{" "}
        fires, a feed dies, archiving stalls or a disk fills.
      </p>
    </Empty>
  );
  return (
    <div class="page">
      <PageHead
        title="Alerts"
        about={`The latest from every instance, and what became of each. Times are in ${chosenZone()}.`}
      />
      <Loaded from={merged}>
        {({ alerts, destinations, missing }) => (
          <>
            <MissingPeers what="The alerts" missing={missing} />
            <Card title="Recent alerts">
              <div class="capped tall">
                <Table
                  rows={alerts}
                  keyOf={({ alert }) => alert.alert_id}
                  empty={empty}
                  columns={[
                    { head: "Time", class: "time", cell: ({ alert }) => dateTime(alert.alerted_at) },
                    { head: "Alert", class: "text", cell: AlertText },
                    { head: "", class: "extra", cell: Links },
                  ]}
                />
              </div>
            </Card>
            <Destinations destinations={destinations} />
          </>
        )}
      </Loaded>
    </div>
  );
}

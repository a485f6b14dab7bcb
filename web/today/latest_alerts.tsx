/** Today's card of the latest alerts. */
import type { VNode } from "preact";
import type { RecentAlert } from "../../lib/protocol/alert.ts";
import type { MergedAlerts } from "../../lib/protocol/console.ts";
import { alertText } from "../app/alert_text.ts";
import { useShared } from "../app/context.ts";
import { shortDateText } from "../app/days.ts";
import { useApi } from "../app/hooks.ts";
import { localDay, localMinute } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { Card, MissingPeers } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

const ALERT_ROWS = 5;
const ALERTS_POLL_MS = 5_000;

export function LatestAlerts({ zone }: { zone: string }): VNode {
  const merged = useApi<MergedAlerts>("console/alerts", ALERTS_POLL_MS);
  const date = localDay(useShared().now, zone);
  const when = ({ alert }: RecentAlert): VNode => {
    const [day, time] = localMinute(alert.alerted_at, zone).split(" ");
    return <Noted note={day !== date && shortDateText(day)}>{time}</Noted>;
  };
  const what = (recent: RecentAlert): VNode => {
    const { alert, title } = recent;
    return (
      <Noted note={alertText(recent)}>
        {alert.kind === "rule" ? <a href={href("airframes", alert.icao_hex)}>{title}</a> : title}
      </Noted>
    );
  };
  const none = (
    <Empty title="No alerts yet">
      <p>
        One appears here when a <a href="#/rules">rule</a> fires, or when something goes wrong.
      </p>
    </Empty>
  );
  return (
    <Card title="Latest alerts" aside={<a href={href("alerts")}>All alerts</a>}>
      <Loaded from={merged}>
        {({ alerts, missing }) => (
          <>
            <MissingPeers what="The alerts" missing={missing} />
            <Table
              rows={alerts.slice(0, ALERT_ROWS)}
              keyOf={({ alert }) => alert.alert_id}
              empty={none}
              columns={[{ head: "Alert", class: "text", cell: what }, {
                head: "Time",
                class: "number",
                cell: when,
              }]}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

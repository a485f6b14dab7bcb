/** How often a rule has fired. */
import type { VNode } from "preact";
import type { RuleActivity } from "../../lib/protocol/alert.ts";
import type { Missing } from "../../lib/protocol/console.ts";
import { useShared } from "../app/context.ts";
import { ago, count, dateTime, UNKNOWN } from "../app/format.ts";
import { type Polled, useApi } from "../app/hooks.ts";
import { chosenZone } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { Card, MissingPeers } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { POLL_MS } from "./surroundings.ts";

const PERIODS = [["day", "Last 24 hours"], ["week", "Last 7 days"], ["total", "In all"]] as const;

export interface Activities {
  rules: RuleActivity[];
  missing: Missing[];
}

export function useActivities(): Polled<Activities> {
  return useApi<Activities>("console/rule-activity", POLL_MS);
}

function activityOf({ rules }: Activities, wanted: string): RuleActivity | undefined {
  return rules.find(({ identifier }) => identifier === wanted);
}

/** A rule's counts, for its row in the list of rules. */
export function Fired(
  { identifier, activities }: { identifier: string; activities: Activities | null },
): VNode {
  const { now } = useShared();
  const activity = activities && activityOf(activities, identifier);
  if (!activity) {
    return <span class="muted">{activities?.missing.length === 0 ? "Not fired yet" : UNKNOWN}</span>;
  }
  const { day, week, total, last_match_at } = activity;
  const held = total.held > 0 ? ` · ${count(total.held)} held back` : "";
  return (
    <Noted note={`Last fired ${ago(last_match_at, now)}${held}`}>
      {count(day.matches)} in 24 h · {count(week.matches)} in 7 days · {count(total.matches)} in all
    </Noted>
  );
}

export function ActivityCard({ identifier }: { identifier: string }): VNode {
  const { now } = useShared();
  const polled = useActivities();
  const figures = (activity: RuleActivity): VNode => (
    <>
      <Table
        rows={PERIODS}
        keyOf={([period]) => period}
        columns={[
          { head: "Period", cell: ([, label]) => label },
          { head: "Fired", class: "number", cell: ([period]) => count(activity[period].matches) },
          { head: "Alerts", class: "number", cell: ([period]) => count(activity[period].alerts) },
          { head: "Held back", class: "number", cell: ([period]) => count(activity[period].held) },
        ]}
      />
      <footer>
        Last fired {ago(activity.last_match_at, now)}, at {dateTime(activity.last_match_at)}{" "}
        {chosenZone()}. Alerts are held back by quiet hours, the cool-down, and the limit on first sightings.
      </footer>
    </>
  );
  return (
    <Card
      title="How often it fired"
      aside={<a href={href("history", null, { rule: identifier })}>Flights</a>}
    >
      <Loaded from={polled}>
        {(activities) => {
          const activity = activityOf(activities, identifier);
          return (
            <>
              <MissingPeers what="The counts" missing={activities.missing} />
              {activity
                ? figures(activity)
                : activities.missing.length === 0 && <Empty title="Not fired yet" />}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}

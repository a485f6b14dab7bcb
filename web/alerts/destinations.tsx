/** The state of each destination of alerts, and the button that sends a test. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MergedAlerts } from "../../lib/protocol/console.ts";
import { api } from "../app/api.ts";
import { count, shortInstance } from "../app/format.ts";
import { useAction } from "../app/hooks.ts";
import { SettingsLink } from "../settings/link.tsx";
import { Availability, Badge, Card } from "../ui/basics.tsx";
import { ErrorFooter } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

export function Destinations({ destinations }: Pick<MergedAlerts, "destinations">): VNode {
  const action = useAction();
  const [sentTo, setSentTo] = useState<string[] | null>(null);
  const test = (): Promise<void> =>
    action.run(async () =>
      setSentTo((await api<{ destinations: string[] }>("alerts/test", { method: "POST" })).destinations)
    );
  const button = destinations.length > 0 && (
    <button type="button" disabled={action.busy} onClick={test}>Send a test</button>
  );
  return (
    <Card title="Destinations" aside={button}>
      <Table
        rows={destinations}
        keyOf={(one) => one.instance + one.name}
        empty={
          <Empty title="Alerts are shown only here">
            <p>
              To have them sent by ntfy, Discord, a webhook or MQTT, add a destination in{" "}
              <SettingsLink part="alerts" />.
            </p>
          </Empty>
        }
        columns={[
          { head: "To", class: "text", cell: (one) => <Noted note={one.detail}>{one.name}</Noted> },
          { head: "From", class: "extra", cell: (one) => shortInstance(one.instance) },
          {
            head: "State",
            cell: (one) =>
              one.tried === false
                ? (
                  <Badge tone="idle">
                    {one.sent_total ? "Not tried since the restart" : "Not tried yet"}
                  </Badge>
                )
                : <Availability available={one.available} />,
          },
          { head: "Sent", class: "number", cell: (one) => count(one.sent_total ?? one.sent) },
          { head: "Waiting", class: "number", cell: (one) => count(one.waiting) },
          { head: "Dropped", class: "number extra", cell: (one) => count(one.dropped_total ?? one.dropped) },
        ]}
      />
      <ErrorFooter error={action.error} />
      {sentTo && !action.error && (
        <footer aria-live="polite">A test is on its way to {sentTo.join(", ")}.</footer>
      )}
    </Card>
  );
}

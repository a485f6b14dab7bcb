/** The card of the unusable messages that were set aside, from which they can be retried or discarded. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SetAsideMessage } from "../../lib/protocol/status.ts";
import { api } from "../app/api.ts";
import { bytes, dateTime } from "../app/format.ts";
import { useAction, useApi } from "../app/hooks.ts";
import { Card } from "../ui/basics.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { ErrorFooter } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

export function SetAside(): VNode {
  const list = useApi<{ messages: SetAsideMessage[] }>("set-aside", 5_000);
  const action = useAction();
  const [outcome, setOutcome] = useState<{ retried: number; still_unusable: number } | null>(null);
  const [toDiscard, setToDiscard] = useState<SetAsideMessage | null>(null);
  const retry = (id?: number): Promise<void> =>
    action.run(async () => {
      setOutcome(await api("set-aside/retry", { method: "POST", body: { id } }));
      list.refresh();
    });
  const discard = async (): Promise<void> => {
    await api(`set-aside/${toDiscard!.id}`, { method: "DELETE" });
    setToDiscard(null);
    list.refresh();
  };
  const buttons = (message: SetAsideMessage): VNode => (
    <div class="row end">
      <button type="button" disabled={action.busy} onClick={() => retry(message.id)}>Retry</button>
      <button type="button" onClick={() => setToDiscard(message)}>Discard</button>
    </div>
  );
  return (
    <Card
      title="Set aside"
      aside={
        <button
          type="button"
          disabled={action.busy}
          onClick={() => retry()}
        >
          Retry all
        </button>
      }
    >
      <Loaded from={list}>
        {({ messages }) => (
          <div class="capped">
            <Table
              rows={messages}
              keyOf={(message) => message.id}
              empty={<Empty title="Nothing is set aside" />}
              columns={[
                {
                  head: "Reason",
                  class: "text",
                  cell: (one) => (
                    <Noted note={`${dateTime(one.at)} · ${one.kind} · ${bytes(one.bytes)}`}>
                      {one.reason}
                    </Noted>
                  ),
                },
                { head: "", cell: buttons },
              ]}
            />
          </div>
        )}
      </Loaded>
      <ErrorFooter error={action.error} />
      {outcome && !action.error && (
        <footer aria-live="polite">
          {outcome.retried} passed on, {outcome.still_unusable} still unusable.
        </footer>
      )}
      {toDiscard && (
        <Confirm
          title="Discard this message?"
          verb="Discard"
          dangerous
          onConfirm={discard}
          onClose={() => setToDiscard(null)}
        >
          <p>It cannot be brought back. It was set aside because: {toDiscard.reason}</p>
        </Confirm>
      )}
    </Card>
  );
}

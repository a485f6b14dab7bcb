/** The card with the messages that people send each other over the bus. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ALL, type MessageType } from "../../lib/bus/key.ts";
import type { InboxMessage } from "../../lib/bus/types.ts";
import { api } from "../app/api.ts";
import { useShared, useStatus } from "../app/context.ts";
import { ago, shortInstance } from "../app/format.ts";
import { useAction } from "../app/hooks.ts";
import { Card } from "../ui/basics.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { ErrorFooter, Field, Select, TextInput } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

const LIFETIMES: [MessageType, string][] = [
  ["Standard", "Until it is read"],
  ["Expiring", "For an hour"],
  ["ActiveOnly", "Only for consoles open now"],
];

function Compose({ onClose }: { onClose(): void }): VNode {
  const [message, setMessage] = useState({ type: LIFETIMES[0][0], destination: ALL, text: "" });
  const send = (): Promise<void> => api("messages", { method: "POST", body: message }).then(onClose);
  return (
    <Confirm title="New message" verb="Send" onConfirm={send} onClose={onClose}>
      <Field label="Text">
        <TextInput required value={message.text} onChange={(text) => setMessage({ ...message, text })} />
      </Field>
      <div class="fields">
        <Field label="To" hint="ALL, a group such as ADMINS, or a user.">
          <TextInput
            required
            value={message.destination}
            onChange={(destination) => setMessage({ ...message, destination })}
          />
        </Field>
        <Field label="Kept">
          <Select
            value={message.type}
            options={LIFETIMES}
            onChange={(type) => setMessage({ ...message, type })}
          />
        </Field>
      </div>
    </Confirm>
  );
}

export function Messages(): VNode {
  const { inbox } = useShared();
  const status = useStatus();
  const [writing, setWriting] = useState(false);
  const action = useAction();
  const markRead = (messages: InboxMessage[]): Promise<void> =>
    action.run(() => inbox.markRead(messages.map(({ id }) => id)));
  const origin = ({ from, destination, sent_at }: InboxMessage): string =>
    `${from ? `From ${shortInstance(from)} to` : "To"} ${destination}, ${ago(sent_at, status.now)}`;
  const close = (): void => {
    setWriting(false);
    inbox.refresh();
  };
  const unread = inbox.data?.messages ?? [];
  const buttons = (
    <>
      {unread.length > 1 && <button type="button" onClick={() => markRead(unread)}>Dismiss all</button>}
      <button type="button" onClick={() => setWriting(true)}>Write…</button>
    </>
  );
  return (
    <Card title="Messages" aside={buttons}>
      <Loaded from={inbox}>
        {({ messages, destinations }) => (
          <div class="capped">
            <Table
              rows={messages}
              keyOf={(message) => message.id}
              empty={
                <Empty title="No unread messages">
                  This console shows the messages that are addressed to{" "}
                  {[...new Set([ALL, ...destinations])].join(", ")}.
                </Empty>
              }
              columns={[
                {
                  head: "Message",
                  class: "text",
                  cell: (message) => <Noted note={origin(message)}>{message.text}</Noted>,
                },
                {
                  head: "",
                  class: "number",
                  cell: (message) => (
                    <button type="button" onClick={() => markRead([message])}>Dismiss</button>
                  ),
                },
              ]}
            />
          </div>
        )}
      </Loaded>
      <ErrorFooter error={action.error} />
      {writing && <Compose onClose={close} />}
    </Card>
  );
}

import { useRef } from "preact/hooks";
import type { InboxMessage, InboxReply } from "../../lib/bus/types.ts";
import { api } from "./api.ts";
import { type Polled, useLoad } from "./hooks.ts";

const POLL_MS = 4_000;
const MAX_ACTIVE_ONLY = 100;

export interface Inbox extends Polled<InboxReply> {
  markRead(ids: string[]): Promise<void>;
}

/**
 * Polls the unread messages. The server gives an ActiveOnly message only once, so the page keeps such a message until
 * the user dismisses it.
 */
export function useInbox(isWanted: boolean): Inbox {
  const kept =
    useRef<{ cursor: string | null; activeOnly: InboxMessage[] }>({ cursor: null, activeOnly: [] }).current;
  const polled = useLoad(isWanted ? "inbox" : null, async () => {
    const since = kept.cursor === null ? "" : `?since=${encodeURIComponent(kept.cursor)}`;
    const reply = await api<InboxReply>(`messages${since}`);
    const messages = [
      ...new Map([...reply.messages, ...kept.activeOnly].map((one) => [one.id, one])).values(),
    ]
      .sort((one, other) => Date.parse(other.sent_at) - Date.parse(one.sent_at));
    kept.cursor = reply.cursor;
    kept.activeOnly = messages.filter((message) => message.type === "ActiveOnly").slice(0, MAX_ACTIVE_ONLY);
    return { ...reply, messages };
  }, POLL_MS);
  return {
    ...polled,
    async markRead(ids): Promise<void> {
      await api("messages/read", { method: "POST", body: { ids } });
      kept.activeOnly = kept.activeOnly.filter((message) => !ids.includes(message.id));
      polled.refresh();
    },
  };
}

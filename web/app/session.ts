/** Who is using the console. When a login expires, the page stays in place, so that nothing typed is lost. */
import { useRef } from "preact/hooks";
import type { Session } from "../../lib/protocol/console.ts";
import { api, LOGGED_OUT, SITE_CHANGED } from "./api.ts";
import { type Polled, useLoad, useWindowEvent } from "./hooks.ts";

const RANKS: Record<Session["access"], number> = {
  closed: 0,
  login_needed: 0,
  public: 1,
  viewer: 1,
  logged_in: 2,
  open: 2,
};

export interface ShownSession extends Session {
  /** True when the server now allows less than it did at the start of this session. */
  hasEnded: boolean;
}

export interface Sessions extends Polled<ShownSession> {
  /** Takes whatever session the server now gives, after the user has logged in or out. */
  begin(): void;
}

export function useSession(): Sessions {
  const shown = useRef<Session | null>(null);
  const polled = useLoad("session", async (): Promise<ShownSession> => {
    const before = shown.current;
    const session = await api<Session>("session");
    if (before && RANKS[session.access] < RANKS[before.access]) return { ...before, hasEnded: true };
    shown.current = session;
    return { ...session, hasEnded: false };
  });
  useWindowEvent(LOGGED_OUT, polled.refresh);
  useWindowEvent(SITE_CHANGED, polled.refresh);
  return {
    ...polled,
    begin(): void {
      shown.current = null;
      polled.refresh();
    },
  };
}

/** The server's time for a viewer, who is given no status. */
export async function viewersNow(timeoutMs: number): Promise<string> {
  const { site } = await api<Session>("session", { timeoutMs });
  if (site) return site.now;
  dispatchEvent(new Event(LOGGED_OUT));
  throw new Error("the login has ended");
}

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Fleet } from "../../lib/bus/types.ts";
import type { Site } from "../../lib/protocol/console.ts";
import type { Status } from "../../lib/protocol/status.ts";
import { TONES } from "../overview/tones.ts";
import { Badge, Notice } from "../ui/basics.tsx";
import { Brand } from "../ui/icon.tsx";
import { Loaded } from "../ui/states.tsx";
import { api } from "./api.ts";
import { SharedContext } from "./context.ts";
import { amount, duration, sentence, shortInstance, zonedClock } from "./format.ts";
import { groupOf, titleOf } from "./groups.ts";
import { type Polled, useAction, useApi, useLoad } from "./hooks.ts";
import { useInbox } from "./inbox.ts";
import { LoginDialog, OwnersPage } from "./login.tsx";
import { Menu } from "./menu.tsx";
import { Navigation } from "./navigation.tsx";
import { CurrentPage } from "./pages.tsx";
import { useRoute } from "./router.ts";
import { type ShownSession, viewersNow } from "./session.ts";
import type { Theming } from "./theme.ts";

const PULSE_POLL_MS = 2_000;
const PULSE_TIMEOUT_MS = 6_000;

/** What the frame polls the server for. A viewer is given only the time. */
interface Pulse {
  now: string;
  status: Status | null;
}

async function loadPulse({ is_viewer }: Site): Promise<Pulse> {
  if (is_viewer) return { now: await viewersNow(PULSE_TIMEOUT_MS), status: null };
  const status = await api<Status>("status", { timeoutMs: PULSE_TIMEOUT_MS });
  return { now: status.now, status };
}

function firstPageOf({ is_viewer, role }: Site): string {
  if (is_viewer) return "map";
  return role === "standalone" ? "today" : "overview";
}

interface FrameProps extends ShownSession {
  site: Site;
  theming: Theming;
  /** Called when the user has logged in or out. */
  onSession(): void;
}

/** What surrounds every page: the top bar, the warning that data are stale, and the login dialog. */
export function Frame({ site, access, hasEnded, theming, onSession }: FrameProps): VNode {
  const isViewer = site.is_viewer;
  const route = useRoute(firstPageOf(site), site.is_first_run ? "setup" : null);
  const pulse = useLoad("pulse", () => loadPulse(site), PULSE_POLL_MS);
  const alone = site.role === "standalone" && route.page !== "fleet";
  const fleet = useApi<Fleet>(alone || isViewer ? null : "fleet", PULSE_POLL_MS);
  const inbox = useInbox(!isViewer);
  const logout = useAction();
  const [asksLogin, setAsksLogin] = useState(false);
  const main = useRef<HTMLElement>(null);
  const title = titleOf(route.page);
  const stale = pulse.error !== null && pulse.data !== null;
  const isClosed = isViewer && groupOf(route.page)?.isOpenToViewers === false;
  const askLogin = (): void => setAsksLogin(true);
  const loggedIn = (): void => {
    setAsksLogin(false);
    pulse.refresh();
    onSession();
  };
  const logOut = (): Promise<void> => logout.run(() => api("session", { method: "DELETE" }).then(onSession));
  useEffect(() => setAsksLogin(hasEnded), [hasEnded]);
  useEffect(() => {
    document.title = [title, !isViewer && shortInstance(site.instance), "SkyFollower"].filter(Boolean).join(
      " · ",
    );
    main.current?.scrollTo(0, 0);
  }, [title]);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>Skip to the content</button>
      <header class="bar">
        <a href="#/" class="home">
          <Brand />
        </a>
        <Navigation page={route.page} isViewer={isViewer} unread={inbox.data?.messages.length ?? 0} />
        <div class="row">
          {!isViewer && (
            <>
              <span class="instance muted" title={site.instance}>{shortInstance(site.instance)}</span>
              <a href="#/overview" class="plain">
                {hasEnded ? <Badge tone="idle">Logged out</Badge> : <HealthBadge pulse={pulse} />}
              </a>
            </>
          )}
          <Menu
            site={site}
            theming={theming}
            askedZone={route.query.get("timezone")}
            onLogin={isViewer ? askLogin : null}
            onLogout={access === "logged_in" || access === "viewer" ? logOut : null}
          />
        </div>
      </header>
      {logout.error && <Notice tone="bad" title="You are still logged in">{sentence(logout.error)}</Notice>}
      {hasEnded && (
        <Notice tone="warn" title="Your login has ended">
          <button type="button" onClick={askLogin}>Log in again</button>
        </Notice>
      )}
      {stale && !hasEnded && (
        <Notice tone="bad" title={`No contact for ${duration((Date.now() - pulse.atMs) / 1000)}`}>
          {sentence(pulse.error!)} What you see is from {zonedClock(pulse.atMs)}. Trying again.
        </Notice>
      )}
      <main ref={main} tabIndex={-1} class={stale ? "stale" : undefined}>
        <Loaded from={{ ...pulse, error: stale ? null : pulse.error }}>
          {({ now, status }) => (
            <SharedContext.Provider value={{ site, now, status, fleet, inbox }}>
              {isClosed ? <OwnersPage onLogin={askLogin} /> : <CurrentPage key={route.page} route={route} />}
            </SharedContext.Provider>
          )}
        </Loaded>
      </main>
      {asksLogin && (
        <LoginDialog
          hasEnded={hasEnded}
          onLogin={loggedIn}
          onClose={() => setAsksLogin(false)}
        />
      )}
    </>
  );
}

function HealthBadge({ pulse }: { pulse: Polled<Pulse> }): VNode {
  if (pulse.error) return <Badge tone="bad">No contact</Badge>;
  if (!pulse.data?.status) return <Badge tone="idle">Connecting</Badge>;
  const { state, problems } = pulse.data.status.health;
  const words = state === "healthy"
    ? "Healthy"
    : state === "unknown"
    ? "Partly known"
    : amount(problems.length, "problems");
  return <Badge tone={TONES[state]}>{words}</Badge>;
}

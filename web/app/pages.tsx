import type { FunctionComponent, VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Empty, Loading } from "../ui/states.tsx";
import { errorText } from "./api.ts";
import { useLoad } from "./hooks.ts";
import type { Route } from "./router.ts";

export type Page = FunctionComponent<{ route: Route }>;

/** A page's code is loaded when the page is first opened. A name that ends in a slash is the page of one item. */
const LOADERS: Record<string, () => Promise<Page>> = {
  "today": async () => (await import("../today/page.tsx")).TodayPage,
  "overview": async () => (await import("../overview/page.tsx")).OverviewPage,
  "map": async () => (await import("../map/page.tsx")).MapPage,
  "history": async () => (await import("../history/search_page.tsx")).SearchPage,
  "history/": async () => (await import("../history/flight_page.tsx")).FlightPage,
  "replay": async () => (await import("../replay/page.tsx")).ReplayPage,
  "report": async () => (await import("../report/page.tsx")).ReportPage,
  "statistics": async () => (await import("../statistics/page.tsx")).StatisticsPage,
  "airframes/": async () => (await import("../statistics/airframe_page.tsx")).AirframePage,
  "reception": async () => (await import("../reception/page.tsx")).ReceptionPage,
  "airfields": async () => (await import("../airfields/list_page.tsx")).AirfieldsPage,
  "airfields/": async () => (await import("../airfields/airfield_page.tsx")).AirfieldPage,
  "rules": async () => (await import("../rules/page.tsx")).RulesPage,
  "areas": async () => (await import("../areas/page.tsx")).AreasPage,
  "alerts": async () => (await import("../alerts/page.tsx")).AlertsPage,
  "fleet": async () => (await import("../fleet/page.tsx")).FleetPage,
  "settings": async () => (await import("../settings/page.tsx")).SettingsPage,
  "setup": async () => (await import("../settings/setup_page.tsx")).SetupPage,
};

export function CurrentPage({ route }: { route: Route }): VNode {
  const name = route.item && Object.hasOwn(LOADERS, `${route.page}/`) ? `${route.page}/` : route.page;
  const known = Object.hasOwn(LOADERS, name);
  const { data: Loaded, error } = useLoad(known ? name : null, LOADERS[name]);
  const [crash] = useErrorBoundary((error) => console.error(error));
  if (!known) {
    return (
      <Empty title="There is no such page">
        <a href="#/">Go to the first page</a>
      </Empty>
    );
  }
  if (error || crash) {
    return (
      <Empty title="This page could not be shown">
        <p>
          {crash
            ? errorText(crash)
            : "The instance does not answer, or has been upgraded since the console was opened."}
        </p>
        <button type="button" onClick={() => location.reload()}>Reload</button>
      </Empty>
    );
  }
  return Loaded ? <Loaded route={route} /> : <Loading />;
}

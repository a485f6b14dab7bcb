/** The overview of this instance, and of the pipeline that it is a part of. */
import type { VNode } from "preact";
import type { NodeReport } from "../../lib/bus/types.ts";
import type { StatusHistory } from "../../lib/protocol/console.ts";
import type { RoleName } from "../../lib/protocol/status.ts";
import { useShared, useStatus } from "../app/context.ts";
import { duration, secondsBetween } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { chosenZone } from "../app/local_time.ts";
import { isUp } from "../fleet/instance_state.ts";
import { LoudButton } from "../history/loud_button.tsx";
import { PageHead } from "../ui/basics.tsx";
import { AgentCard } from "./agent_detail.tsx";
import { ArchiveCard } from "./archive.tsx";
import { Dependencies, Feeds, Resources, Spools } from "./detail.tsx";
import { HourChart } from "./hour_chart.tsx";
import { Pipeline } from "./pipeline.tsx";
import { Problems } from "./problems.tsx";
import { RelayCards } from "./relay_detail.tsx";
import { ROLE_WORDS } from "./role_words.ts";
import { SetAside } from "./set_aside.tsx";
import { InView, LatestFlights } from "./sky.tsx";
import { Tiles } from "./tiles.tsx";

const MAX_PROBLEMS = 5;

export function OverviewPage(): VNode {
  const { fleet: { data: fleet } } = useShared();
  const status = useStatus();
  const standalone = status.role === "standalone";
  const history = useApi<StatusHistory>("status/history", 5_000).data;
  const { title, flow } = ROLE_WORDS[status.role];
  const runs = (role: RoleName): boolean =>
    standalone || status.role === role ||
    Boolean(
      fleet?.instances.some((other) => other.role === role && isUp(other.state)),
    );
  const knowsArchive = [status, ...fleet?.instances ?? []].some(({ role }) =>
    role === "archiver" || role === "standalone"
  );
  const rates = Object.entries(flow).map(([counter, label]): [string, string] => [`rate.${counter}`, label]);
  const uptime = duration(secondsBetween(status.started_at, status.now));
  const props = { status, history };
  return (
    <div class="page overview">
      <PageHead
        title={status.role === "processor"
          ? `${title} ${status.id}`
          : status.detail.standby
          ? `${title}, standing by`
          : title}
        about={`${status.instance} on ${status.node} · version ${status.version} · up ${uptime} · ${chosenZone()}`}
      >
        {knowsArchive && <LoudButton />}
      </PageHead>
      <Problems health={status.health} most={MAX_PROBLEMS} />
      <Tiles {...props} />
      <Pipeline paths={status.health.paths} here={status.role} />
      <div class="cards">
        {rates.length > 0 && <HourChart title="Throughput per second" series={rates} history={history} />}
        {"active_flights" in status.gauges
          ? (
            <HourChart
              title="Aircraft tracked"
              series={[["gauge.active_flights", "Aircraft"]]}
              history={history}
            />
          )
          : <HourChart title="Load" series={[["cpu", "Percent of a core"]]} history={history} />}
      </div>
      {knowsArchive && <ArchiveCard />}
      <div class="cards">
        {status.gauges.set_aside > 0 && <SetAside />}
        {status.detail.agent !== undefined && (
          <AgentCard node={status.detail.agent as NodeReport} status={status} />
        )}
        <RelayCards status={status} />
        {runs("processor") && <InView />}
        {runs("archiver") && <LatestFlights />}
        <Feeds {...props} />
        <Spools {...props} />
        <Dependencies {...props} />
        <Resources {...props} />
      </div>
    </div>
  );
}

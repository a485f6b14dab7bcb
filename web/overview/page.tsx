import type { VNode } from "preact";
import type { Fleet, NodeReport } from "../../lib/bus/types.ts";
import type { StatusHistory } from "../../lib/protocol/console.ts";
import type { RoleName, Status } from "../../lib/protocol/status.ts";
import { useShared } from "../app/context.ts";
import { amount, duration, secondsBetween } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { isUp } from "../fleet/state_badge.tsx";
import { Notice, PageHead } from "../ui/basics.tsx";
import { AgentCard } from "./agent_detail.tsx";
import { Dependencies, Feeds, HourChart, Resources, Spools } from "./detail.tsx";
import { pathsOf } from "./hops.ts";
import { Pipeline } from "./pipeline.tsx";
import { RelayCards } from "./relay_detail.tsx";
import { SetAside } from "./set_aside.tsx";
import { InView, LatestFlights } from "./sky.tsx";
import { Tiles } from "./tiles.tsx";
import { troublesElsewhere, troublesOf } from "./trouble.ts";
import { ROLE_WORDS } from "./units.ts";

const MAX_TROUBLES_ELSEWHERE = 3;

/** A relay or a store moves no data through the broker, but still knows of it from the bus. */
function withBroker(status: Status, fleet: Fleet | null): Status {
  const onBus = status.broker.available === null && fleet?.bus.kind === "rabbitmq";
  return onBus ? { ...status, broker: { available: fleet.bus.available } } : status;
}

export function OverviewPage(): VNode {
  const { status, fleet: { data: fleet } } = useShared();
  const standalone = status.role === "standalone";
  const history = useApi<StatusHistory>("status/history", 5_000).data;
  const { title, flow } = ROLE_WORDS[status.role];
  const own = troublesOf(status, history);
  const elsewhere = troublesElsewhere(fleet, own);
  const troubles = [...own, ...elsewhere.slice(0, MAX_TROUBLES_ELSEWHERE)];
  const runs = (role: RoleName): boolean =>
    standalone || status.role === role ||
    Boolean(
      fleet?.instances.some((other) => other.role === role && isUp(other.state)),
    );
  const rates = Object.entries(flow).map(([counter, label]): [string, string] => [`rate.${counter}`, label]);
  const uptime = duration(secondsBetween(status.started_at, status.now));
  const props = { status, history };
  return (
    <div class="page">
      <PageHead
        title={status.role === "processor"
          ? `${title} ${status.id}`
          : status.detail.standby
          ? `${title}, standing by`
          : title}
        about={`${status.instance} on ${status.node} · version ${status.version} · up ${uptime}`}
      />
      {troubles.length > 0 && (
        <section class="troubles" aria-label="Problems">
          {troubles.map(({ tone, title, advice }, index) => (
            <Notice key={index} tone={tone} title={title}>{advice}</Notice>
          ))}
          {elsewhere.length > MAX_TROUBLES_ELSEWHERE && (
            <a href="#/fleet">
              And {amount(elsewhere.length - MAX_TROUBLES_ELSEWHERE, "others")} in the fleet
            </a>
          )}
        </section>
      )}
      <Tiles status={withBroker(status, fleet)} history={history} />
      <Pipeline paths={pathsOf(status, fleet)} />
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
        {status.gauges.set_aside > 0 && <SetAside />}
        {status.detail.agent !== undefined && <AgentCard node={status.detail.agent as NodeReport} />}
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

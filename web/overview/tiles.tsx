import type { ComponentChildren, VNode } from "preact";
import { waitingSpools } from "../../lib/health/finding.ts";
import { secondsToDrain } from "../../lib/health/outlook.ts";
import type { StatusHistory } from "../../lib/protocol/console.ts";
import { uplinkOf } from "../../lib/protocol/health.ts";
import type { Status } from "../../lib/protocol/status.ts";
import { amount, bytes, count, duration, secondsBetween } from "../app/format.ts";
import { sumOf } from "../app/sum.ts";
import type { Children } from "../ui/basics.tsx";
import { Chart } from "../ui/chart.tsx";
import { Figure } from "../ui/figures.tsx";
import { ROLE_WORDS } from "./role_words.ts";
import { BacklogFigure, BrokerFigure, ProcessorsFigure } from "./vitals.tsx";

interface Props {
  status: Status;
  history: StatusHistory | null;
}

interface TileProps extends Children {
  title: string;
  note: ComponentChildren;
  history: StatusHistory | null;
  series: string;
  format?(value: number): string;
}

function Tile({ title, note, history, series, format, children }: TileProps): VNode {
  const lines = [{ label: title, values: history?.series[series] ?? [] }];
  const spark = (
    <Chart
      spark
      label={`${title} over the last hour`}
      times={history?.times ?? NO_TIMES}
      lines={lines}
      format={format}
    />
  );
  return <Figure title={title} note={note} below={spark}>{children}</Figure>;
}

const NO_TIMES: number[] = [];

function QueueTile({ status: { queue, role }, history }: Props): VNode {
  const [unit, where] = ROLE_WORDS[role].queue;
  const unknown = role === "agent" ? "An agent has no queue" : "Not known just now";
  return (
    <Tile
      title="Queue"
      history={history}
      series="queue"
      note={queue.depth === null ? unknown : `${unit} ${where}`}
    >
      {count(queue.depth)}
    </Tile>
  );
}

function BacklogTile({ status, history }: Props): VNode {
  const { now } = status;
  const spools = waitingSpools(status);
  const [first, ...others] = spools;
  const series = first ? `spool.${first.name}` : "backlog";
  const drainSeconds = first ? secondsToDrain(status, history, series, first.depth) : null;
  const note = first && [
    `${first.unit} on disk`,
    ...others.map(({ depth, unit, name }) => `${amount(depth, unit)} in ${name}`),
    bytes(sumOf(spools, (spool) => spool.bytes)),
    drainSeconds === null
      ? first.oldest_at && `oldest ${duration(secondsBetween(first.oldest_at, now))}`
      : `${duration(drainSeconds)} to drain`,
  ].filter(Boolean).join(" · ");
  return (
    <Tile
      title="Backlog"
      history={history}
      series={series}
      note={note ?? (status.spools.length > 0 ? "Nothing waits on disk" : "This role has no spool")}
    >
      <BacklogFigure status={status} />
    </Tile>
  );
}

function BrokerTile({ status, history }: Props): VNode {
  const { health, role, dependencies, detail, now } = status;
  const uplink = uplinkOf(health);
  if (!uplink) {
    const note = role === "standalone" ? "Built in: no server is needed" : "None is set for this instance";
    return (
      <Tile title="Broker" history={null} series="broker" note={note}>
        <BrokerFigure status={status} />
      </Tile>
    );
  }
  const isBroker = uplink.name === "broker";
  const link = dependencies.find(({ name }) => (isBroker ? /^RabbitMQ/ : /^(The|A) relay$/).test(name));
  const works = uplink.state !== "failing";
  const server = isBroker ? "RabbitMQ" : role === "relay" ? "This relay" : "The relay";
  const length = link?.available === works ? `, for ${duration(secondsBetween(link.since, now))}` : "";
  const use = isBroker && !link && detail.bus ? ", for commands and status" : "";
  return (
    <Tile
      title="Broker"
      history={history}
      series="broker"
      note={server + length + use}
      format={(up) => up ? "Available" : "Unavailable"}
    >
      <BrokerFigure status={status} />
    </Tile>
  );
}

function ProcessorsTile({ status, history }: Props): VNode {
  const { health: { processors }, role } = status;
  const running = processors?.filter(({ state }) => state === "running").length;
  let note = `${running} of ${processors?.length} running, in binding order`;
  if (role === "standalone") note = "One, in this process";
  else if (!processors) note = "Not known from here just now";
  else if (processors.some(({ state }) => state === "unknown")) {
    note = "As last heard; their state is not known";
  } else if (processors.length === 0) note = "Frames wait in RabbitMQ for the first";
  return (
    <Tile title="Processors" history={history} series="processors" note={note}>
      <ProcessorsFigure status={status} />
    </Tile>
  );
}

/** The four tiles at the top of every role's overview. */
export function Tiles(props: Props): VNode {
  return (
    <div class="tiles">
      <QueueTile {...props} />
      <BacklogTile {...props} />
      <BrokerTile {...props} />
      <ProcessorsTile {...props} />
    </div>
  );
}

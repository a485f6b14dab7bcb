import type { ComponentChildren, VNode } from "preact";
import type { StatusHistory } from "../../lib/protocol/console.ts";
import type { Status } from "../../lib/protocol/status.ts";
import { bytes, count, duration, secondsBetween, UNKNOWN } from "../app/format.ts";
import { Badge, type Children } from "../ui/basics.tsx";
import { Chart } from "../ui/chart.tsx";
import { Icon } from "../ui/icon.tsx";
import { secondsToDrain } from "./outlook.ts";
import { ROLE_WORDS } from "./units.ts";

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
  return (
    <section class="card tile" aria-label={title}>
      <h2>{title}</h2>
      <div class="figure">{children}</div>
      <div class="note">{note}</div>
      <Chart
        spark
        label={`${title} over the last hour`}
        times={history?.times ?? NO_TIMES}
        lines={lines}
        format={format}
      />
    </section>
  );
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
  const { backlog, now, role } = status;
  const drain = secondsToDrain(status, history, "backlog", backlog.depth);
  const note = [
    `${ROLE_WORDS[role].backlog} on disk`,
    bytes(backlog.bytes),
    drain === null
      ? backlog.oldest_at && `oldest ${duration(secondsBetween(backlog.oldest_at, now))}`
      : `${duration(drain)} to drain`,
  ].filter(Boolean).join(" · ");
  return (
    <Tile
      title="Backlog"
      history={history}
      series="backlog"
      note={backlog.depth > 0 ? note : "Nothing waits on disk"}
    >
      {count(backlog.depth)}
      {backlog.backlogged ? <Badge tone="warn">Backlogged</Badge> : <Badge tone="good">Clear</Badge>}
    </Tile>
  );
}

function BrokerTile({ status: { broker, dependencies, now, role }, history }: Props): VNode {
  const link = dependencies.find(({ name }) => /rabbitmq|relay/i.test(name));
  const busOnly = broker.available === null ? "This role uses none" : "RabbitMQ, for commands and status";
  const none = role === "standalone" ? "Built in: no server is needed" : busOnly;
  const note = link ? `${link.name}, for ${duration(secondsBetween(link.since, now))}` : none;
  const tone = broker.available ? "good" : "bad";
  return (
    <Tile
      title="Broker"
      history={history}
      series="broker"
      note={note}
      format={(up) => up ? "Available" : "Unavailable"}
    >
      {broker.available === null ? UNKNOWN : (
        <span class={`verdict ${tone}`}>
          <Icon name={tone} />
          {broker.available ? "Available" : "Unavailable"}
        </span>
      )}
    </Tile>
  );
}

function ProcessorsTile({ status: { fleet: { processors }, role, broker }, history }: Props): VNode {
  const known = broker.available !== false;
  const alive = processors?.filter((processor) => processor.alive).length;
  let note = `${alive} of ${processors?.length} running, in binding order`;
  if (role === "standalone") note = "One, in this process";
  else if (!processors) note = "Not known without the bus";
  else if (!known) note = "As last heard; their state is not known";
  else if (processors.length === 0) note = "Frames wait in RabbitMQ for the first";
  return (
    <Tile title="Processors" history={history} series="processors" note={note}>
      {processors?.map(({ id, alive }) => (
        <Badge key={id} tone={known ? (alive ? "good" : "bad") : "idle"}>
          ID {id}
          {known && !alive && " down"}
        </Badge>
      ))}
      {!processors?.length && (processors ? "None" : UNKNOWN)}
    </Tile>
  );
}

/** The four things that every role shows at a glance. */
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

/** The overview's cards about this instance: its feeds, spools, dependencies and resources. */
import type { VNode } from "preact";
import { diskForecasts } from "../../lib/health/disk_forecast.ts";
import { secondsOfRoom, secondsToDrain } from "../../lib/health/outlook.ts";
import type { StatusHistory } from "../../lib/protocol/console.ts";
import type { SpoolStatus, Status } from "../../lib/protocol/status.ts";
import {
  ago,
  amount,
  bytes,
  capital,
  count,
  duration,
  secondsBetween,
  UNKNOWN,
  words,
} from "../app/format.ts";
import { Availability, Badge, Card, Facts, Meter } from "../ui/basics.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { lastsText } from "./disk_words.ts";

const FEED_TONES = { connected: "good", connecting: "idle", down: "bad" } as const;
const FORMATS = { beast: "Beast", avr: "AVR", dump978: "dump978" };

interface Props {
  status: Status;
  history: StatusHistory | null;
}

export function Feeds({ status: { feeds, now, rejected } }: Props): VNode | null {
  if (feeds.length === 0) return null;
  const reasons = Object.entries(rejected).filter(([, total]) => total > 0).sort((one, other) =>
    other[1] - one[1]
  );
  return (
    <Card title="Feeds">
      <Table
        rows={feeds}
        keyOf={(feed) => feed.address + feed.tag}
        columns={[
          { head: "Address", cell: (feed) => feed.address },
          {
            head: "State",
            cell: (feed) =>
              feed.state === "connected" && (feed.unusable || (feed.detail && feed.frames === 0))
                ? <Badge tone="warn">{feed.unusable ? "Nothing usable" : "No frames"}</Badge>
                : <Badge tone={FEED_TONES[feed.state]}>{capital(feed.state)}</Badge>,
          },
          {
            head: "Kind",
            class: "extra",
            cell: (feed) => `${feed.tag} ${feed.format ? FORMATS[feed.format] : ""}`,
          },
          { head: "Frames", class: "number", cell: (feed) => count(feed.frames) },
          { head: "Last frame", class: "number extra", cell: (feed) => ago(feed.last_frame_at, now) },
        ]}
      />
      {reasons.length > 0 && (
        <footer>
          Skipped:{" "}
          {reasons.map(([reason, total]) => `${count(total)} ${words(reason).replace("crc", "CRC")}`).join(
            " · ",
          )}
        </footer>
      )}
    </Card>
  );
}

export function Spools({ status, history }: Props): VNode | null {
  if (status.spools.length === 0) return null;
  const outlook = (spool: SpoolStatus): string => {
    if (spool.depth === 0) return "Empty";
    const drainSeconds = secondsToDrain(status, history, `spool.${spool.name}`, spool.depth);
    if (drainSeconds !== null) return `Drains in ${duration(drainSeconds)}`;
    const roomSeconds = secondsOfRoom(spool, status);
    return roomSeconds === null ? "Waiting" : `Full in ${duration(roomSeconds)}`;
  };
  return (
    <Card title="Spools" aside="What waits on disk">
      <Table
        rows={status.spools}
        keyOf={(spool) => spool.name}
        columns={[
          { head: "File", class: "text", cell: (spool) => spool.name },
          { head: "Holds", class: "number", cell: (spool) => amount(spool.depth, spool.unit) },
          {
            head: "Oldest",
            class: "number",
            cell: ({ oldest_at }) => oldest_at ? duration(secondsBetween(oldest_at, status.now)) : UNKNOWN,
          },
          {
            head: "Of its limit",
            class: "extra",
            cell: (spool) => <Meter share={spool.bytes / spool.max_bytes} />,
          },
          { head: "Outlook", class: "text", cell: outlook },
        ]}
      />
    </Card>
  );
}

export function Dependencies({ status: { dependencies, now } }: Props): VNode | null {
  if (dependencies.length === 0) return null;
  return (
    <Card title="Depends on">
      <Table
        rows={dependencies}
        keyOf={(one) => one.name}
        columns={[
          { head: "Name", class: "text", cell: (one) => <Noted note={one.detail}>{one.name}</Noted> },
          { head: "State", cell: (one) => <Availability available={one.available} /> },
          { head: "For", class: "number", cell: (one) => duration(secondsBetween(one.since, now)) },
        ]}
      />
    </Card>
  );
}

export function Resources({ status }: Props): VNode {
  const { process, disk, counters } = status;
  const forecast = diskForecasts(status).data;
  // A relay counts the same events as `references_dropped` and as `messages_delivered`. Only the clearer name is
  // shown.
  const totals = Object.entries(counters).filter(([name, total]) =>
    total > 0 && name !== "references_dropped"
  );
  return (
    <Card title="This instance" aside="Totals since it started">
      <Facts
        of={{
          "CPU": `${process.cpu_percent.toFixed(1)}% of a core`,
          "Memory": bytes(process.memory_bytes),
          "Disk free": disk && `${bytes(disk.free_bytes)} of ${bytes(disk.total_bytes)}`,
          "Disk lasts": forecast && lastsText(forecast, status),
          ...Object.fromEntries(totals.map(([name, total]) => [capital(words(name)), count(total)])),
        }}
      />
    </Card>
  );
}

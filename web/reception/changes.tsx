/** The changes that a user has marked at a station: listing, marking and removing them. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ReceptionReport, StationChange } from "../../lib/protocol/statistics.ts";
import { api } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { localMinute, momentMsOf } from "../app/local_time.ts";
import { go } from "../app/router.ts";
import type { Filters } from "../history/search.ts";
import { Card } from "../ui/basics.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Field, TextInput } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { TimeInput } from "../ui/time_input.tsx";

export function stationPath(name: string): string {
  return `stations/${encodeURIComponent(name)}`;
}

interface MarkProps {
  report: ReceptionReport;
  onMarked(change: StationChange): void;
  onClose(): void;
}

function MarkDialog({ report: { name, timezone, changes }, onMarked, onClose }: MarkProps): VNode {
  const nowMs = Date.parse(useShared().now);
  const [note, setNote] = useState("");
  const [when, setWhen] = useState("");
  const mark = async (): Promise<void> => {
    const atMs = when.trim() ? momentMsOf(when, timezone, nowMs) : null;
    if (Number.isNaN(atMs)) throw new Error("type a day or a time, such as 2026-03-01 or 2026-03-01 14:05");
    // The server keeps one change for each time, and would write over the other.
    const other = changes.find(({ timestamp }) => Date.parse(timestamp) === atMs);
    if (other) {
      throw new Error(`“${other.note}” is marked at that very time: remove it first, or give another time`);
    }
    const body = { note, timestamp: atMs === null ? undefined : new Date(atMs).toISOString() };
    onMarked(await api<StationChange>(`${stationPath(name)}/changes`, { method: "POST", body }));
  };
  return (
    <Confirm title={`Mark a change to ${name}`} verb="Mark" onConfirm={mark} onClose={onClose}>
      <Field label="What was changed">
        <TextInput required placeholder="New antenna" value={note} onChange={setNote} />
      </Field>
      <Field label={`When (${timezone})`} hint="Blank means this moment.">
        <TimeInput placeholder={localMinute(nowMs, timezone)} value={when} onChange={setWhen} />
      </Field>
    </Confirm>
  );
}

interface ChangesProps {
  report: ReceptionReport;
  compared: StationChange | undefined;
  hrefWith(choice: Filters): string;
  onChanged(): void;
}

export function Changes({ report, compared, hrefWith, onChanged }: ChangesProps): VNode {
  const { name, changes, timezone } = report;
  const [isMarking, setIsMarking] = useState(false);
  const [toRemove, setToRemove] = useState<StationChange | null>(null);
  const marked = ({ timestamp }: StationChange): void => {
    setIsMarking(false);
    onChanged();
    go(hrefWith({ compare: timestamp }), "replace");
  };
  const remove = async ({ timestamp }: StationChange): Promise<void> => {
    await api(`${stationPath(name)}/changes/${encodeURIComponent(timestamp)}`, { method: "DELETE" });
    setToRemove(null);
    onChanged();
  };
  const actions = (change: StationChange): VNode => (
    <div class="row end picks">
      <a class="button" href={hrefWith({ compare: change.timestamp })} aria-current={change === compared}>
        Compare
      </a>
      <button type="button" class="quiet" onClick={() => setToRemove(change)}>Remove</button>
    </div>
  );
  return (
    <Card
      title="Changes"
      aside={
        <button
          type="button"
          onClick={() => setIsMarking(true)}
        >
          Mark a change
        </button>
      }
    >
      <Table
        rows={changes.toReversed()}
        keyOf={({ timestamp }) => timestamp}
        empty={
          <Empty title="No change is marked">
            Mark a new antenna, cable or gain. It is then drawn on the charts, and the days before and after
            it are compared.
          </Empty>
        }
        columns={[
          { head: "No.", cell: (change) => <b class="mark-sign">{changes.indexOf(change) + 1}</b> },
          {
            head: "Change",
            class: "text wide",
            cell: ({ note, timestamp }) => <Noted note={localMinute(timestamp, timezone)}>{note}</Noted>,
          },
          { head: "", cell: actions },
        ]}
      />
      {isMarking && <MarkDialog report={report} onMarked={marked} onClose={() => setIsMarking(false)} />}
      {toRemove && (
        <Confirm
          title="Remove this mark?"
          verb="Remove"
          dangerous
          onConfirm={() => remove(toRemove)}
          onClose={() => setToRemove(null)}
        >
          <p>“{toRemove.note}” is taken off the charts. No flight or figure is removed.</p>
        </Confirm>
      )}
    </Card>
  );
}

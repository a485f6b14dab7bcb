/** How movements are listed, on an airfield's page and on a flight's. */
import type { VNode } from "preact";
import { type FlightSummary, type Movement, MOVEMENT_KINDS } from "../../lib/protocol/flight.ts";
import type { MovementCounts } from "../../lib/protocol/statistics.ts";
import { count } from "../app/format.ts";
import { localDay, localTime } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { sumOf } from "../app/sum.ts";
import { Card } from "../ui/basics.tsx";
import { type Column, Table } from "../ui/table.tsx";

export type Kind = Movement["kind"];

const KIND_NAMES: Record<Kind, string> = {
  takeoff: "Take-off",
  landing: "Landing",
  touch_and_go: "Touch-and-go",
  go_around: "Go-around",
};

export const KIND_PLURALS: Record<Kind, string> = {
  takeoff: "Take-offs",
  landing: "Landings",
  touch_and_go: "Touch-and-goes",
  go_around: "Go-arounds",
};

export const NOT_SURE = "Not sure";

/** A phone has no room for a column for each of these kinds, and shows their sum as "Other". */
const OTHER_KINDS: Kind[] = MOVEMENT_KINDS.filter((kind) => kind !== "takeoff" && kind !== "landing");

/**
 * A column for the count of each kind, and one for the total. `hrefOf` links a count to its list of movements, and is
 * given a blank kind for the total.
 */
export function countColumns<Row extends MovementCounts & { movements: number }>(
  hrefOf: (row: Row, kind: Kind | "") => string | null,
): Column<Row>[] {
  const cell = (kind: Kind | "") => (row: Row): VNode | string => {
    const [movements, link] = [row[kind || "movements"], hrefOf(row, kind)];
    return movements > 0 && link ? <a href={link}>{count(movements)}</a> : count(movements);
  };
  return [
    ...MOVEMENT_KINDS.map((kind) => ({
      head: KIND_PLURALS[kind],
      class: OTHER_KINDS.includes(kind) ? "number extra" : "number tally",
      cell: cell(kind),
    })),
    {
      head: "Other",
      class: "number tally phone-only",
      cell: (row) => count(sumOf(OTHER_KINDS, (kind) => row[kind])),
    },
    { head: "All", class: "number tally", cell: cell("") },
  ];
}

export function movementColumns(zone: string): Column<Movement>[] {
  return [
    {
      head: "Time",
      class: "time",
      cell: ({ timestamp, estimated }) => {
        const [day, time] = localTime(timestamp, zone).split(" ");
        return (
          <>
            <span>{day}</span> <span>{estimated && "≈"}{time}</span>
          </>
        );
      },
    },
    { head: "Movement", cell: ({ kind }) => KIND_NAMES[kind] ?? kind },
    { head: "Runway", cell: ({ runway }) => runway ?? <span class="muted">{NOT_SURE}</span> },
  ];
}

/** Says what is uncertain about these movements, if anything. */
export function MovementNotes({ movements }: { movements: Movement[] }): VNode | null {
  const [hasEstimate, hasDoubt] = [
    movements.some((one) => one.estimated),
    movements.some((one) => !one.runway),
  ];
  if (!hasEstimate && !hasDoubt) return null;
  return (
    <div class="footnotes ruled">
      {hasEstimate && (
        <p class="note">
          ≈ The aircraft was not heard at that moment, so the time is worked out from its speed.
        </p>
      )}
      {hasDoubt && <p class="note">A runway is named only when the track leaves no doubt.</p>}
    </div>
  );
}

export function FlightMovements(
  { flight: { movements = [] }, zone }: { flight: FlightSummary; zone: string },
): VNode | null {
  if (movements.length === 0) return null;
  const airfield = ({ airport, timestamp }: Movement): VNode => {
    const day = localDay(timestamp, zone);
    return <a href={href("airfields", airport, { from: day, to: day, timezone: zone })}>{airport}</a>;
  };
  return (
    <Card title="Movements" aside={zone}>
      <div class="movements">
        <Table
          rows={movements}
          keyOf={(movement) => movements.indexOf(movement)}
          columns={movementColumns(zone).toSpliced(2, 0, { head: "Airfield", cell: airfield })}
        />
      </div>
      <MovementNotes movements={movements} />
    </Card>
  );
}

/** The most common types, operators, countries and routes of a period. */
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Statistics } from "../../lib/protocol/statistics.ts";
import { count, shareText } from "../app/format.ts";
import { routeOf } from "../history/flight_words.ts";
import { countedHref, type Filters } from "../history/search.ts";
import { NeedsReference } from "../logbook/hints.tsx";
import { Card } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

/** How many entries of each list are asked for, and how many are shown at first. */
export const RANKED = { asked: 100, shown: 10 };

interface Entry {
  name: string;
  note?: string | null;
  flights: number;
  /** The filters that find the entry's flights. */
  filters: Filters;
}

interface RankingProps {
  title: string;
  head: string;
  entries: Entry[];
  /** Shown while the list is empty, to say why. */
  waiting: ComponentChildren;
  total: number;
  period: Filters;
}

function Ranking({ title, head, entries, waiting, total, period }: RankingProps): VNode {
  const [isLong, setIsLong] = useState(false);
  const more = entries.length > RANKED.shown && (
    <button
      type="button"
      aria-expanded={isLong}
      onClick={() => setIsLong(!isLong)}
    >
      Show {isLong ? RANKED.shown : entries.length}
    </button>
  );
  const name = ({ name, note, flights, filters }: Entry): VNode => (
    <a
      class="ranked"
      href={countedHref({ ...period, ...filters })}
      style={{ "--share": `${100 * flights / entries[0].flights}%` }}
    >
      {name} {note && <span class="note">{note}</span>}
    </a>
  );
  return (
    <Card title={title} aside={more}>
      <Table
        rows={isLong ? entries : entries.slice(0, RANKED.shown)}
        keyOf={({ filters }) => JSON.stringify(filters)}
        empty={<Empty title="Not known for these flights">{waiting}</Empty>}
        columns={[
          { head, class: "text wide", cell: name },
          { head: "Flights", class: "number", cell: ({ flights }) => count(flights) },
          { head: "Share", class: "number", cell: ({ flights }) => shareText(flights, total) },
        ]}
      />
    </Card>
  );
}

export function Rankings({ statistics, period }: { statistics: Statistics; period: Filters }): VNode {
  const { types, operators, countries, routes, flights: total } = statistics;
  const common = { total, period };
  return (
    <div class="cards rankings">
      <Ranking
        {...common}
        title="Types"
        head="Type"
        entries={types.map(({ type, flights }) => ({ name: type, flights, filters: { type } }))}
        waiting={<NeedsReference what="Types" kind="aircraft" />}
      />
      <Ranking
        {...common}
        title="Operators"
        head="Operator"
        entries={operators.map(({ designator, name, flights }) => (
          { name: name ?? designator, note: name && designator, flights, filters: { airline: designator } }
        ))}
        waiting={<NeedsReference what="Operators" kind="operators" />}
      />
      <Ranking
        {...common}
        title="Countries"
        head="Registered in"
        entries={countries.map(({ country, flights }) => ({ name: country, flights, filters: { country } }))}
        waiting="A country follows from an aircraft's address, and none of these addresses belongs to one."
      />
      <Ranking
        {...common}
        title="Routes"
        head="Route"
        entries={routes.map(({ flights, ...ends }) => ({ name: routeOf(ends)!, flights, filters: ends }))}
        waiting={
          <>
            <NeedsReference what="Airlines' routes" kind="routes" />
            <p>
              Once the runways are loaded too, a flight that is seen to take off and to land has a route too.
            </p>
          </>
        }
      />
    </div>
  );
}

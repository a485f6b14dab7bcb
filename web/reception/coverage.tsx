/** Several stations side by side, and what each adds that no other has. */
import type { VNode } from "preact";
import type { StationCoverage } from "../../lib/protocol/statistics.ts";
import { areaText, count, rangeText, shareText } from "../app/format.ts";
import { useLoad } from "../app/hooks.ts";
import { href } from "../app/router.ts";
import { countedHref } from "../history/search.ts";
import { ARCHIVED_LATER, NeedsPosition } from "../logbook/hints.tsx";
import type { Period } from "../logbook/period.ts";
import { signalText } from "../map/radio_words.ts";
import { Card } from "../ui/basics.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";

interface Props {
  stations: StationCoverage[];
}

/** The map's code is imported only when needed, since the page of a single station has no map. */
function Ranges({ stations }: Props): VNode {
  const hasRange = stations.some(({ area_km2 }) => area_km2);
  const code = useLoad(hasRange ? "map" : null, () => import("./coverage_map.tsx"));
  if (hasRange) {
    return <Loaded from={code}>{({ CoverageMap }) => <CoverageMap stations={stations} />}</Loaded>;
  }
  return (
    <Empty title="No station has a range in this period">
      {stations.some(({ flights }) => flights > 0) ? <NeedsPosition what="A range" /> : ARCHIVED_LATER}
    </Empty>
  );
}

function Part({ text, part, whole }: { text: string; part: number | null; whole: number | null }): VNode {
  return (
    <Noted note={part !== null && Boolean(whole) && `${shareText(part, whole!)} of its own`}>{text}</Noted>
  );
}

export function Coverage({ stations, period }: Props & { period: Period }): VNode {
  return (
    <>
      <Card title="What each station adds">
        <div class="coverage">
          <Table
            rows={stations.toSorted((one, other) => (other.sole_area_km2 ?? -1) - (one.sole_area_km2 ?? -1))}
            keyOf={({ name }) => name}
            columns={[
              {
                head: "Station",
                class: "text",
                cell: ({ name }) => <a href={href("reception", name, period.query)}>{name}</a>,
              },
              {
                head: "Flights",
                class: "number",
                cell: ({ name, flights }) => (
                  <a href={countedHref({ ...period.filters, receiver: name })}>{count(flights)}</a>
                ),
              },
              {
                head: "Heard by no other",
                class: "number",
                cell: (one) => (
                  <Part text={count(one.sole_flights)} part={one.sole_flights} whole={one.flights} />
                ),
              },
              { head: "Area", class: "number extra", cell: (one) => areaText(one.area_km2) },
              {
                head: "Covered by no other",
                class: "number",
                cell: (one) => (
                  <Part
                    text={areaText(one.sole_area_km2)}
                    part={one.sole_area_km2}
                    whole={one.area_km2}
                  />
                ),
              },
              { head: "Best range", class: "number extra", cell: (one) => rangeText(one.max_range_m) },
              { head: "Mean signal", class: "number extra", cell: (one) => signalText(one.signal) },
            ]}
          />
        </div>
        <footer>
          A station's area lies within its range at any altitude. It is not known for a station without a
          position, or without a flight in this period.
        </footer>
      </Card>
      <Card title="Range outlines">
        <Ranges stations={stations} />
      </Card>
    </>
  );
}

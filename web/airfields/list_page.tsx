/** The airfields that had movements in a period. */
import type { VNode } from "preact";
import type { AirfieldCount, AirfieldList } from "../../lib/protocol/statistics.ts";
import { apiPath } from "../app/api.ts";
import { useKeptScroll } from "../app/kept_scroll.ts";
import { href, type Route } from "../app/router.ts";
import { useAnswer } from "../history/answer.ts";
import { CsvLink } from "../history/csv_link.tsx";
import type { Filters } from "../history/search.ts";
import { Answering, EmptyPeriod } from "../logbook/answering.tsx";
import { ForOwner, NeedsReference } from "../logbook/hints.tsx";
import { PERIOD_POLL_MS, periodText, usePeriod } from "../logbook/period.ts";
import { PeriodPicker, type PeriodProps } from "../logbook/period_picker.tsx";
import { SettingsLink } from "../settings/link.tsx";
import { Card, Notice, PageHead } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { countColumns } from "./movements.tsx";

function Airfields(
  { list: { airfields, has_runways }, ...choosing }: PeriodProps & { list: AirfieldList },
): VNode {
  const { period } = choosing;
  const needsRunways = <NeedsReference what="Runways" kind="runways" />;
  if (airfields.length === 0 && has_runways === false) {
    return (
      <div class="card">
        <Empty title="Take-offs and landings are found once the runways are known">{needsRunways}</Empty>
      </div>
    );
  }
  if (airfields.length === 0) {
    return (
      <EmptyPeriod {...choosing} what="movements">
        <p>
          An airfield appears when an archived flight was heard low over one of its runways.
        </p>
        {has_runways === null && (
          <p>Whether runways are loaded is not known: the reference data is out of reach.</p>
        )}
      </EmptyPeriod>
    );
  }
  const hrefOf = ({ airport }: AirfieldCount, kind = ""): string =>
    href("airfields", airport, { ...period.query, kind });
  return (
    <>
      {has_runways === false && (
        <Notice tone="warn" title="New flights get no movements">{needsRunways}</Notice>
      )}
      <Card title="Movements by airfield" aside={<CsvLink route="movements" query={period.filters} />}>
        <Table
          rows={airfields}
          keyOf={({ airport }) => airport}
          columns={[
            {
              head: "Airfield",
              class: "text",
              cell: (one) => (
                <Noted note={one.name}>
                  <a href={hrefOf(one)}>{one.airport}</a>
                </Noted>
              ),
            },
            ...countColumns<AirfieldCount>(hrefOf),
          ]}
        />
        {airfields.every(({ name }) => name === null) && (
          <ForOwner>
            <footer>
              For the airfields' names, download the airports in <SettingsLink part="reference" />, or run
              {" "}
              <code>skyfollower load airports --download</code>.
            </footer>
          </ForOwner>
        )}
      </Card>
    </>
  );
}

export function AirfieldsPage({ route }: { route: Route }): VNode {
  const period = usePeriod(route.query, "7d");
  const path = apiPath("airfields", period.filters);
  const answer = useAnswer<AirfieldList>(path, PERIOD_POLL_MS);
  const choosing = { period, hrefFor: (query: Filters): string => href("airfields", null, query) };
  useKeptScroll(answer.data && path);
  return (
    <div class="page">
      <PageHead title="Airfields" about={answer.data && periodText(period)} />
      <PeriodPicker {...choosing} refusal={answer.refusal} />
      <Answering from={answer}>{(list) => <Airfields {...choosing} list={list} />}</Answering>
    </div>
  );
}

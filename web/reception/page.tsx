/** How well the stations hear: one station in full, or several side by side. */
import type { VNode } from "preact";
import type { ReceptionReport, StationList } from "../../lib/protocol/statistics.ts";
import { apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { count, rangeText } from "../app/format.ts";
import { useLingering } from "../app/hooks.ts";
import { useKeptScroll } from "../app/kept_scroll.ts";
import { href, type Route } from "../app/router.ts";
import { useAnswer } from "../history/answer.ts";
import { countedHref, type Filters } from "../history/search.ts";
import { Answering, EmptyPeriod } from "../logbook/answering.tsx";
import { ARCHIVED_LATER, NeedsPosition } from "../logbook/hints.tsx";
import { PERIOD_POLL_MS, periodText, usePeriod } from "../logbook/period.ts";
import { PeriodPicker, type PeriodProps } from "../logbook/period_picker.tsx";
import { signalText } from "../map/radio_words.ts";
import { PageHead } from "../ui/basics.tsx";
import { Figure } from "../ui/figures.tsx";
import { Empty } from "../ui/states.tsx";
import { Changes, stationPath } from "./changes.tsx";
import { BeforeAndAfter } from "./comparison.tsx";
import { Coverage } from "./coverage.tsx";
import { OverTime } from "./over_time.tsx";
import { RangePlot, SignalPlot } from "./plots.tsx";

interface StationProps extends PeriodProps {
  report: ReceptionReport;
  query: URLSearchParams;
  onChanged(): void;
}

function Heard({ report, period }: StationProps): VNode {
  return (
    <>
      <div class="tiles">
        <Figure
          title="Flights"
          href={countedHref({ ...period.filters, receiver: report.name })}
          note="Archived"
        >
          {count(report.flights)}
        </Figure>
        <Figure title="Frames" note={report.frames > 0 ? "Of those flights" : "Not known for these flights"}>
          {count(report.frames || null)}
        </Figure>
        <Figure title="Best range" note="The farthest position">{rangeText(report.max_range_m)}</Figure>
        <Figure title="Mean signal" note="0 dBFS is the strongest">{signalText(report.signal)}</Figure>
      </div>
      <div class="cards">
        <RangePlot report={report} />
        <SignalPlot report={report} />
      </div>
    </>
  );
}

function Station(props: StationProps): VNode {
  const { report, period, query, onChanged } = props;
  const { role, station } = useShared().site;
  // Only `start` knows whether the station's receiver has a position.
  const lacksPosition = role === "standalone" && !station;
  const days = query.get("days") ?? "";
  const change = report.changes.find(({ timestamp }) => timestamp === query.get("compare")) ??
    report.changes.at(-1);
  const hrefWith = (choice: Filters): string =>
    href("reception", report.name, { ...period.query, compare: change?.timestamp ?? "", days, ...choice });
  return (
    <>
      {report.flights > 0 ? <Heard {...props} /> : (
        <EmptyPeriod {...props} what="archived flights">
          <p>{ARCHIVED_LATER} Range and signal come from those flights.</p>
          {lacksPosition && <NeedsPosition what="A range" />}
        </EmptyPeriod>
      )}
      <OverTime report={report} />
      <div class="cards">
        <Changes report={report} compared={change} hrefWith={hrefWith} onChanged={onChanged} />
        {change && <BeforeAndAfter report={report} change={change} days={days} hrefWith={hrefWith} />}
      </div>
    </>
  );
}

export function ReceptionPage({ route: { item, query } }: { route: Route }): VNode {
  const period = usePeriod(query, "7d");
  const list = useAnswer<StationList>(apiPath("stations", period.filters), PERIOD_POLL_MS);
  const names = useLingering(list).data?.stations.map(({ name }) => name) ?? [];
  const name = item ?? (names.length === 1 ? names[0] : null);
  const path = name && apiPath(`${stationPath(name)}/reception`, period.filters);
  const report = useAnswer<ReceptionReport>(path, PERIOD_POLL_MS);
  const answer = name ? report : list;
  const choosing = {
    period,
    hrefFor: (periodQuery: Filters): string => href("reception", item, periodQuery),
  };
  useKeptScroll(answer.data && `${path} ${JSON.stringify(period.filters)}`);
  const none = (
    <div class="card">
      <Empty title="No station yet">
        A station appears when its receiver runs, or when a flight that it heard is archived.
      </Empty>
    </div>
  );
  return (
    <div class="page">
      <PageHead
        title={name ? `Reception of ${name}` : "Reception"}
        about={answer.data && periodText(period)}
      />
      {names.some((other) => other !== name) && (
        <div class="row picks" role="group" aria-label="Station">
          {[null, ...names].map((other) => (
            <a
              key={other}
              class="button"
              href={href("reception", other, period.query)}
              aria-current={other === name}
            >
              {other ?? "All stations"}
            </a>
          ))}
        </div>
      )}
      <PeriodPicker {...choosing} refusal={answer.refusal} />
      {name
        ? (
          <Answering from={report}>
            {(data) => <Station {...choosing} report={data} query={query} onChanged={report.refresh} />}
          </Answering>
        )
        : (
          <Answering from={list}>
            {({ stations }) => stations.length > 0 ? <Coverage stations={stations} period={period} /> : none}
          </Answering>
        )}
    </div>
  );
}

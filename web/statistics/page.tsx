/** The statistics of a period. Each count of flights links to the search that lists those flights. */
import type { VNode } from "preact";
import {
  RECORD_NAMES,
  type RecordName,
  type Statistics,
  type TrafficCount,
} from "../../lib/protocol/statistics.ts";
import { apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { weekdayText } from "../app/days.ts";
import { units } from "../app/display.ts";
import { amount, count, rangeText, roughly, UNKNOWN } from "../app/format.ts";
import { useKeptScroll } from "../app/kept_scroll.ts";
import { localMinute } from "../app/local_time.ts";
import { href, type Route } from "../app/router.ts";
import { sumOf } from "../app/sum.ts";
import { useAnswer } from "../history/answer.ts";
import { flightName } from "../history/flight_words.ts";
import { countedHref, type Filters } from "../history/search.ts";
import { Answering, EmptyPeriod } from "../logbook/answering.tsx";
import { ARCHIVED_LATER } from "../logbook/hints.tsx";
import { hourBar } from "../logbook/hour_bars.ts";
import {
  chartedDates,
  partOf,
  type Period,
  PERIOD_POLL_MS,
  periodText,
  usePeriod,
} from "../logbook/period.ts";
import { PeriodPicker } from "../logbook/period_picker.tsx";
import { stretchesOf } from "../logbook/stretches.ts";
import { type Bar, Bars } from "../ui/bars.tsx";
import { Card, PageHead } from "../ui/basics.tsx";
import { Figure } from "../ui/figures.tsx";
import { Calendar } from "./calendar.tsx";
import { RANKED, Rankings } from "./rankings.tsx";

interface Props {
  statistics: Statistics;
  period: Period;
}

const RECORDS: Record<RecordName, { title: string; text(value: number): string; about?: string }> = {
  farthest: { title: "Farthest from its station", text: rangeText },
  highest: { title: "Highest, barometric", text: (feet) => units().text("height", feet) },
  fastest: { title: "Fastest over the ground", text: (knots) => units().text("speed", knots) },
  lowest: {
    title: "Lowest in the air",
    text: (feet) => units().text("height", feet),
    about: "Above sea level if known, else barometric",
  },
};

/** The busiest day, or the busiest hour of the only day. */
function Busiest({ statistics: { by_day, by_hour }, period }: Props): VNode {
  const busiestOf = <Count extends TrafficCount>(counts: Count[]): Count =>
    counts.reduce((best, one) => one.flights > best.flights ? one : best);
  if (by_day.length === 1) {
    const { hour, flights } = busiestOf(by_hour);
    const bar = hourBar(hour, flights, period.filters, "");
    return (
      <Figure title="Busiest hour" href={bar.href} note={`From ${bar.tick}`}>
        {amount(flights, "flights")}
      </Figure>
    );
  }
  const { date, flights } = busiestOf(by_day);
  return (
    <Figure title="Busiest day" href={countedHref(partOf(period, date, date))} note={weekdayText(date)}>
      {amount(flights, "flights")}
    </Figure>
  );
}

function Totals(props: Props): VNode {
  const { statistics: { flights, aircraft, new_aircraft, by_day }, period } = props;
  return (
    <div class="tiles">
      <Figure
        title="Flights"
        href={countedHref(period.filters)}
        note={by_day.length > 1 &&
          `${roughly(flights / by_day.length)} a day, on ${amount(by_day.length, "days")} with flights`}
      >
        {count(flights)}
      </Figure>
      <Figure title="Aircraft" note="Different airframes">{count(aircraft)}</Figure>
      <Figure
        title="New aircraft"
        href={countedHref({ ...period.filters, first_seen: "true" })}
        note="Never seen before"
      >
        {count(new_aircraft)}
      </Figure>
      <Busiest {...props} />
    </div>
  );
}

function Records({ statistics: { records, timezone } }: Props): VNode {
  const { station, is_viewer } = useShared().site;
  const names = RECORD_NAMES.filter((name) => name !== "farthest" || !is_viewer);
  const figure = (name: RecordName): VNode => {
    const { title, text, about } = RECORDS[name];
    const record = records[name];
    if (!record) {
      const why = name === "farthest" && !station
        ? "Needs the station's position"
        : "No flight's track shows it";
      return <Figure key={name} title={title} note={why}>{UNKNOWN}</Figure>;
    }
    const { flight, value } = record;
    const note = (
      <>
        <div>{[flightName(flight), flight.aircraft.type_designator].filter(Boolean).join(" · ")}</div>
        Flight began <span class="unbroken">{localMinute(flight.first_message, timezone)}</span>
        {about && <div>{about}</div>}
      </>
    );
    return (
      <Figure key={name} title={title} href={href("history", flight._id)} note={note}>{text(value)}</Figure>
    );
  };
  return <div class="tiles" role="group" aria-label="Records">{names.map(figure)}</div>;
}

/**
 * Daily counts of aircraft cannot be added up, since an airframe can come on many days. So a week, a month or a year
 * is drawn as the mean of its days.
 */
function ByDay({ statistics, period, dates }: Props & { dates: [string, string] }): VNode {
  const { unit, stretches } = stretchesOf(statistics.by_day, dates);
  const bars = stretches.map(({ firstDate, lastDate, name, tick, days }): Bar => {
    if (days.length === 0) return { tick, text: `${name}: no flight was recorded`, values: [0] };
    const [flights, aircraft, firsts] = (["flights", "aircraft", "new_aircraft"] as const)
      .map((figure) => sumOf(days, (day) => day[figure]));
    const [dailyFlights, dailyAircraft] = [flights / days.length, aircraft / days.length];
    const more = unit === "day"
      ? `${count(aircraft)} aircraft, ${count(firsts)} new`
      : `${roughly(dailyFlights)} a day by ${roughly(dailyAircraft)} aircraft`;
    return {
      tick,
      text: `${name}: ${amount(flights, "flights")}, ${more}`,
      values: [dailyFlights],
      mark: dailyAircraft,
      href: countedHref(partOf(period, firstDate, lastDate)),
    };
  });
  const daily = unit === "day" ? "" : " a day";
  return (
    <Card title={`By ${unit}`} aside={daily && "The mean of the days with flights"}>
      <Bars
        label={`Flights and aircraft by ${unit}`}
        bars={bars}
        unit={`Flights${daily}`}
        markUnit={`Aircraft${daily}`}
      />
    </Card>
  );
}

function Counted(props: Props): VNode {
  const { statistics, period } = props;
  const { by_day: days, by_hour: hours } = statistics;
  const dates = chartedDates(period, days[0].date, days.at(-1)!.date);
  const hasManyDays = dates[0] < dates[1];
  const hourBars = hours.map(({ hour, flights, aircraft }) => ({
    ...hourBar(hour, flights, period.filters, `, ${count(aircraft)} aircraft`),
    mark: flights > 0 ? aircraft : undefined,
  }));
  return (
    <>
      <Totals {...props} />
      <div class="cards">
        {hasManyDays && <ByDay {...props} dates={dates} />}
        <Card title="By hour of the day" aside="When each flight was first heard">
          <Bars
            label="Flights and aircraft by hour of the day"
            bars={hourBars}
            unit="Flights"
            markUnit="Aircraft"
          />
        </Card>
      </div>
      {hasManyDays && (
        <Calendar
          days={days}
          dates={dates}
          hrefOf={(date) => countedHref(partOf(period, date, date))}
        />
      )}
      <Records {...props} />
      <Rankings statistics={statistics} period={period.filters} />
    </>
  );
}

export function StatisticsPage({ route }: { route: Route }): VNode {
  const period = usePeriod(route.query, "30d");
  const path = apiPath("stats", { ...period.filters, limit: String(RANKED.asked) });
  const answer = useAnswer<Statistics>(path, PERIOD_POLL_MS);
  const choosing = { period, hrefFor: (query: Filters): string => href("statistics", null, query) };
  useKeptScroll(answer.data && path);
  return (
    <div class="page">
      <PageHead title="Statistics" about={answer.data && periodText(period)} />
      <PeriodPicker {...choosing} refusal={answer.refusal} />
      <Answering from={answer}>
        {(statistics) =>
          statistics.flights > 0
            ? <Counted statistics={statistics} period={period} />
            : <EmptyPeriod {...choosing} what="flights">{ARCHIVED_LATER}</EmptyPeriod>}
      </Answering>
    </div>
  );
}

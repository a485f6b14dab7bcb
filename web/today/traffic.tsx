/** Today's counts, beside those of a usual day. */
import type { VNode } from "preact";
import type { Today } from "../../lib/protocol/statistics.ts";
import { useShared } from "../app/context.ts";
import { hourText } from "../app/days.ts";
import { amount, count, rangeText, UNKNOWN } from "../app/format.ts";
import type { Polled } from "../app/hooks.ts";
import { localTime } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { flightName } from "../history/flight_words.ts";
import { countedHref, type Filters } from "../history/search.ts";
import { ARCHIVED_LATER } from "../logbook/hints.tsx";
import { hourBar } from "../logbook/hour_bars.ts";
import { type Bar, Bars } from "../ui/bars.tsx";
import { Card } from "../ui/basics.tsx";
import { Figure } from "../ui/figures.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

/**
 * A count is "As usual" while it differs from the usual count by at most this share, or by at most
 * `CHANCE_DEVIATIONS` standard deviations. The second limit matters while counts are low.
 */
const LEAST_DIFFERENCE = 0.05;
const CHANCE_DEVIATIONS = 2;
/** Before this hour, many of the flights in progress began yesterday, and the live sky does not say which. */
const FIRST_FAIR_HOUR = 1;
const NO_USUAL = "The usual is known after three days with flights.";

interface Live {
  /** The number of flights in progress, or null while that is not known. */
  inProgress: number | null;
}

export function dayFiltersOf({ date, timezone }: Today): Filters {
  return { from: date, to: date, timezone };
}

function useHour(zone = "UTC"): number {
  return Number(localTime(useShared().now, zone).slice(11, 13));
}

function differenceText(flights: number, usual: number): string {
  const difference = flights - usual;
  if (Math.abs(difference) <= Math.max(LEAST_DIFFERENCE * usual, CHANCE_DEVIATIONS * Math.sqrt(usual))) {
    return "As usual";
  }
  if (usual === 0) return "More";
  return `${count(100 * Math.abs(difference) / usual)}% ${difference > 0 ? "more" : "fewer"}`;
}

/**
 * The usual count has every flight that had begun by this time of day, so today's count must include the flights in
 * progress.
 */
function AgainstUsual({ today, inProgress }: Live & { today: Today | null }): VNode {
  const hour = useHour(today?.timezone);
  const title = "Against the usual";
  if (!today?.usual) return <Figure title={title} note={today && NO_USUAL}>{UNKNOWN}</Figure>;
  const usual = today.usual.flights_by_now;
  if (inProgress === null || hour < FIRST_FAIR_HOUR) {
    const why = inProgress === null
      ? "The flights in progress are not known"
      : "Too early in the day to tell";
    return <Figure title={title} note={`${why}. Usually ${count(usual)} by now`}>{UNKNOWN}</Figure>;
  }
  const begun = today.flights + inProgress;
  return (
    <Figure title={title} note={`${count(begun)} so far, usually ${count(usual)} by now`}>
      {differenceText(begun, usual)}
    </Figure>
  );
}

export function TodayFigures({ today, inProgress }: Live & { today: Today | null }): VNode {
  const { station } = useShared().site;
  const farthest = today?.farthest;
  const noRange = station ? "No archived flight has a range yet" : "Needs the station's position";
  return (
    <div class="tiles">
      <Figure
        title="Flights today"
        href={today && countedHref(dayFiltersOf(today))}
        note={inProgress !== null && (
          <>
            archived, and <a href={href("map")}>{count(inProgress)} in progress</a>
          </>
        )}
      >
        {count(today?.flights)}
      </Figure>
      <AgainstUsual today={today} inProgress={inProgress} />
      <Figure
        title="Aircraft today"
        note={today && (
          <a href={countedHref({ ...dayFiltersOf(today), first_seen: "true" })}>
            {count(today.new_aircraft)} never seen before
          </a>
        )}
      >
        {count(today?.aircraft)}
      </Figure>
      <Figure
        title="Best range"
        href={farthest && href("history", farthest.flight._id)}
        note={farthest ? flightName(farthest.flight) : today && noRange}
      >
        {rangeText(farthest?.value)}
      </Figure>
    </div>
  );
}

function Hours({ today, inProgress }: Live & { today: Today }): VNode {
  const hourNow = useHour(today.timezone);
  const { usual } = today;
  if (today.flights === 0 && !usual) {
    return (
      <Empty title="No flight is archived today yet">
        <p>{ARCHIVED_LATER} {NO_USUAL}</p>
      </Empty>
    );
  }
  const bars = today.by_hour.map((flights, hour): Bar => {
    const mark = usual?.by_hour[hour];
    const usually = mark === undefined ? "" : `, usually ${count(mark)}`;
    const bar = { ...hourBar(hour, flights, dayFiltersOf(today), usually), mark };
    return hour > hourNow && flights === 0
      ? { ...bar, text: `${hourText(hour)}: still to come${usually}` }
      : bar;
  });
  return (
    <>
      <Bars
        label="Today's flights by hour"
        bars={bars}
        unit="Flights that began"
        markUnit={usual ? "The usual" : undefined}
      />
      <footer>
        {Boolean(inProgress) && `The latest hours lack the ${amount(inProgress!, "flights")} in progress. `}
        {usual
          ? `The usual is the median of the last ${usual.days} days with flights: ${
            count(usual.flights)
          } a day.`
          : NO_USUAL}
      </footer>
    </>
  );
}

export function TodayByHour({ today, inProgress }: Live & { today: Polled<Today> }): VNode {
  return (
    <Card title="Flights by hour" aside={<a href={href("statistics")}>More statistics</a>}>
      {today.data
        ? <Hours today={today.data} inProgress={inProgress} />
        : <Loaded from={today}>{() => null}</Loaded>}
    </Card>
  );
}

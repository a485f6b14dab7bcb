/** A calendar whose days are shaded by their number of flights. A longer period is shown one year at a time. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { datesFrom, dateText, dayCount, dayNumberOf, mondayOf, WEEKDAYS, weekdayText } from "../app/days.ts";
import { amount, count, short } from "../app/format.ts";
import { Readout } from "../ui/bars.tsx";
import { Card } from "../ui/basics.tsx";
import { Select } from "../ui/form.tsx";
import { usePicking } from "../ui/picking.ts";

const SHADES = 5;
/** This share of the days may lie above the top of the scale, so that a few unusual days do not stretch the scale. */
const ODD_SHARE = 0.05;
const MAX_DAYS_AT_ONCE = 366;
/** With at most this many months, there is room for a figure in each day. */
const MAX_ROOMY_MONTHS = 4;

interface CalendarProps {
  /** The days that had flights, oldest first. */
  days: { date: string; flights: number }[];
  dates: [first: string, last: string];
  hrefOf(date: string): string;
}

/** The scale runs from zero to this count. */
function topOf(counts: number[]): number {
  return counts.toSorted((one, other) => other - one)[Math.floor(ODD_SHARE * counts.length)] ?? 1;
}

/** A day's shade, from 1 to `SHADES`. Each shade stands for an equal part of the scale. */
function shadeOf(flights: number, top: number): number {
  return Math.min(SHADES, Math.ceil(SHADES * flights / top));
}

function Legend({ top, isExceeded }: { top: number; isExceeded: boolean }): VNode {
  // A scale of fewer flights than shades leaves some shades out.
  const steps = Math.min(SHADES, top);
  const shades = Array.from({ length: steps }, (_, at) => shadeOf(at + 1, steps));
  return (
    <span class="shades">
      {shades.map((shade) => <i key={shade} class={`shade-${shade}`} />)}
      <span>{top > 1 && "1 to "}{amount(top, "flights")} a day{isExceeded && ", or more"}</span>
    </span>
  );
}

export function Calendar({ days, dates: [firstDate, lastDate], hrefOf }: CalendarProps): VNode {
  const { picked, handlers } = usePicking();
  const [wantedYear, setYear] = useState("");
  const { flightsOn, years } = useMemo(() => ({
    flightsOn: new Map(days.map(({ date, flights }) => [date, flights])),
    years: [...new Set(days.map(({ date }) => date.slice(0, 4)))].reverse(),
  }), [days]);
  const isByYear = dayCount(firstDate, lastDate) > MAX_DAYS_AT_ONCE;
  const year = years.includes(wantedYear) ? wantedYear : years[0];
  const shown = isByYear ? datesFrom(`${year}-01-01`, `${year}-12-31`) : datesFrom(firstDate, lastDate);
  const months = [...Map.groupBy(shown, (date) => date.slice(0, 7)).values()];
  const isRoomy = months.length <= MAX_ROOMY_MONTHS;
  const counts = shown.flatMap((date) => flightsOn.get(date) ?? []);
  const top = topOf(counts);

  const readingOf = (date: string): { text: string; href?: string } => {
    const flights = flightsOn.get(date);
    return flights
      ? { text: `${weekdayText(date)}: ${amount(flights, "flights")}`, href: hrefOf(date) }
      : { text: `${weekdayText(date)}: no flight was recorded` };
  };
  const cell = (date: string, at: number): VNode => {
    const flights = flightsOn.get(date);
    const day = dayNumberOf(date);
    const style = at === 0 ? { gridColumnStart: day - mondayOf(day) + 1 } : undefined;
    const number = isRoomy && <small>{Number(date.slice(8))}</small>;
    if (date < firstDate || date > lastDate) return <span key={date} class="outside" style={style} />;
    if (!flights) return <span key={date} data-pick={date} style={style}>{number}</span>;
    const { text, href } = readingOf(date);
    return (
      <a
        key={date}
        class={`shade-${shadeOf(flights, top)}${date === picked ? " picked" : ""}`}
        href={href}
        aria-label={text}
        tabIndex={-1}
        data-pick={date}
        style={style}
      >
        {number}
        {isRoomy && (flights < 10_000 ? count(flights) : short(flights))}
      </a>
    );
  };
  const choice = isByYear && years.length > 1 && (
    <Select
      aria-label="Year"
      value={year}
      options={years.map((one) => [one, one] as const)}
      onChange={setYear}
    />
  );
  return (
    <Card title="Calendar" aside={choice}>
      <figure class="days">
        <div
          class={isRoomy ? "months roomy" : "months"}
          role="group"
          aria-label="Flights on each day"
          {...handlers}
        >
          {months.map((dates) => (
            <div key={dates[0]}>
              <h3>{dateText(dates[0], { month: isRoomy ? "long" : "short", year: "numeric" })}</h3>
              {WEEKDAYS.map((name) => <small key={name} aria-hidden="true">{isRoomy ? name : name[0]}
              </small>)}
              {dates.map(cell)}
            </div>
          ))}
        </div>
        <figcaption>
          {picked
            ? <Readout {...readingOf(picked)} />
            : <Legend top={top} isExceeded={Math.max(...counts) > top} />}
        </figcaption>
      </figure>
    </Card>
  );
}

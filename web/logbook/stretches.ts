/** Cuts a run of days into days, weeks, months or years, so that a chart has room for a bar of each. Pure. */
import {
  dateOf,
  datesFrom,
  dateText,
  dayCount,
  dayNumberOf,
  mondayOf,
  shortDateText,
  shortMonthText,
  weekdayText,
} from "../app/days.ts";

/** A day, week, month or year, as far as it lies within the run. */
export interface Stretch<Day> {
  firstDate: string;
  lastDate: string;
  name: string;
  tick: string;
  /** The given days that lie within this stretch. */
  days: Day[];
}

interface Unit {
  name: "day" | "week" | "month" | "year";
  /** The longest run that is cut into this unit. */
  maxDays: number;
  /** A key that all dates of one stretch share. */
  keyOf(date: string): string;
  nameOf(firstDate: string, lastDate: string): string;
  tickOf(firstDate: string): string;
}

const yearOf = (date: string): string => date.slice(0, 4);

const UNITS: Unit[] = [
  { name: "day", maxDays: 100, keyOf: (date) => date, nameOf: weekdayText, tickOf: shortDateText },
  {
    name: "week",
    maxDays: 2 * 366,
    keyOf: (date) => dateOf(mondayOf(dayNumberOf(date))),
    nameOf: (first, last) => `${shortDateText(first)} to ${shortDateText(last)} ${yearOf(last)}`,
    tickOf: shortMonthText,
  },
  {
    name: "month",
    maxDays: 12 * 366,
    keyOf: (date) => date.slice(0, 7),
    nameOf: (first) => dateText(first, { month: "long", year: "numeric" }),
    tickOf: shortMonthText,
  },
  { name: "year", maxDays: Infinity, keyOf: yearOf, nameOf: yearOf, tickOf: yearOf },
];

export function stretchesOf<Day extends { date: string }>(
  days: readonly Day[],
  [firstDate, lastDate]: [string, string],
): { unit: Unit["name"]; stretches: Stretch<Day>[] } {
  const unit = UNITS.find(({ maxDays }) => dayCount(firstDate, lastDate) <= maxDays)!;
  const byDate = new Map(days.map((day) => [day.date, day]));
  const stretches = [...Map.groupBy(datesFrom(firstDate, lastDate), unit.keyOf).values()].map((dates) => ({
    firstDate: dates[0],
    lastDate: dates.at(-1)!,
    name: unit.nameOf(dates[0], dates.at(-1)!),
    tick: unit.tickOf(dates[0]),
    days: dates.flatMap((date) => byDate.get(date) ?? []),
  }));
  return { unit: unit.name, stretches };
}

/** Which runway was in use when: a row of bars for each runway. */
import type { VNode } from "preact";
import type { AirfieldUse } from "../../lib/protocol/statistics.ts";
import { datesFrom, dateText, hourText, shortDateText, weekdayText } from "../app/days.ts";
import { amount, count } from "../app/format.ts";
import { sumOf } from "../app/sum.ts";
import type { Filters } from "../history/search.ts";
import { partOf, type Period } from "../logbook/period.ts";
import { stretchesOf } from "../logbook/stretches.ts";
import { type Bar, Bars } from "../ui/bars.tsx";
import { Card } from "../ui/basics.tsx";
import { NOT_SURE } from "./movements.tsx";

const HOURS = Array.from({ length: 24 }, (_, hour) => hourText(hour));

interface Step {
  name: string;
  tick: string;
  /** The step's first and last moment, in local time. */
  first: string;
  last: string;
  /** The server's counts that fall within this step. */
  parts: AirfieldUse["use"];
}

function stepsOf({ step, use }: AirfieldUse): { unit: string; steps: Step[] } {
  const dates: [string, string] = [use[0].start.slice(0, 10), use.at(-1)!.start.slice(0, 10)];
  if (step === "day") {
    const { unit, stretches } = stretchesOf(use.map((one) => ({ ...one, date: one.start })), dates);
    return {
      unit,
      steps: stretches.map((one) => ({ ...one, first: one.firstDate, last: one.lastDate, parts: one.days })),
    };
  }
  const byStart = Map.groupBy(use, ({ start }) => start);
  const steps = datesFrom(...dates).flatMap((date) =>
    HOURS.map((hour): Step => ({
      name: `${weekdayText(date)}, ${hour}`,
      tick: dates[0] === dates[1] ? hour : shortDateText(date),
      first: `${date} ${hour}`,
      last: `${date} ${hour.slice(0, 2)}:59:59`,
      parts: byStart.get(`${date}T${hour}`) ?? [],
    }))
  );
  return { unit: "hour", steps };
}

interface RunwayUseProps {
  airfield: AirfieldUse;
  period: Period;
  hrefFor(periodQuery: Filters): string;
}

export function RunwayUse({ airfield, period, hrefFor }: RunwayUseProps): VNode {
  const lanes = airfield.runways.map(({ runway }, column) => ({ name: runway ?? NOT_SURE, column }))
    .sort((one, other) =>
      Number(one.name === NOT_SURE) - Number(other.name === NOT_SURE) || one.name.localeCompare(other.name)
    );
  const { unit, steps } = stepsOf(airfield);
  const days = [
    ...new Set(
      [steps[0].first, steps.at(-1)!.last].map((wallClock) =>
        dateText(wallClock.slice(0, 10), { dateStyle: "medium" })
      ),
    ),
  ];
  const bars = steps.map(({ name, tick, first, last, parts }): Bar => {
    const values = lanes.map(({ column }) => sumOf(parts, ({ movements }) => movements[column]));
    if (parts.length === 0) return { tick, text: `${name}: no movement was recorded`, values };
    const used = lanes.flatMap(({ name }, at) =>
      values[at] === 0 ? [] : `${count(values[at])} ${name === NOT_SURE ? "not sure" : `on ${name}`}`
    );
    const text = `${name}: ${amount(sumOf(values, (movements) => movements), "movements")}, ${
      used.join(", ")
    }`;
    return { tick, text, values, href: hrefFor(partOf(period, first, last)) };
  });
  return (
    <Card title="Runway in use" aside={days.join(" to ")}>
      <Bars
        label={`Movements on each runway by ${unit}`}
        bars={bars}
        lanes={lanes.map(({ name }) => name === NOT_SURE ? name : `Runway ${name}`)}
        unit={`Movements ${unit === "hour" ? "an" : "a"} ${unit}`}
        tickEvery={unit === "hour" && bars.length > HOURS.length ? HOURS.length : 1}
      />
    </Card>
  );
}

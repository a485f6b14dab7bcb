/** A station's charts over time, with its marked changes. They share one axis and one cursor. */
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { ReceptionReport, Steps } from "../../lib/protocol/statistics.ts";
import { MS_PER_DAY } from "../../lib/protocol/time.ts";
import { shortDateText, shortMonthText } from "../app/days.ts";
import { units } from "../app/display.ts";
import { amount, duration, roughly } from "../app/format.ts";
import { localMinute, secondsOf } from "../app/local_time.ts";
import { signalText } from "../map/radio_words.ts";
import { Card, Notice } from "../ui/basics.tsx";
import { type Across, Chart } from "../ui/chart.tsx";

const DAY_SECONDS = MS_PER_DAY / 1000;
const MONTH_SECONDS = 28 * DAY_SECONDS;

interface Plan {
  title: string;
  /** The unit in words, beside the title. */
  about: string;
  line: string;
  steps: Steps;
  values: (number | null)[];
  format(value: number): string;
  isFitted?: boolean;
}

function wallClock(zone: string): Across {
  return {
    zone,
    spacePx: 72,
    text: (seconds) => localMinute(seconds * 1000, zone),
    tickText(seconds, stepSeconds): string {
      const [date, time] = localMinute(seconds * 1000, zone).split(" ");
      if (seconds % 60 !== 0) return "";
      if (stepSeconds >= MONTH_SECONDS) return shortMonthText(date);
      return stepSeconds >= DAY_SECONDS || time === "00:00" ? shortDateText(date) : time;
    },
  };
}

function stepText({ step_seconds: seconds }: Steps): string {
  return seconds < DAY_SECONDS ? duration(seconds) : amount(seconds / DAY_SECONDS, "days");
}

function hasValues(values: (number | null)[] = []): boolean {
  return values.some((value) => value !== null);
}

/**
 * The charts that have data. A frame count of 0 is drawn as unknown, since flights from decoded tracks have no
 * frames.
 */
function plansOf({ rates, traffic }: ReceptionReport): Plan[] {
  const distance = units().of("distance");
  const perSecond = (value: number): string => `${roughly(value)}/s`;
  const archived = { steps: traffic, line: `Total of ${stepText(traffic)}` };
  const mean = rates && { steps: rates, line: `Mean of ${stepText(rates)}` };
  const ofFrames: Plan[] = mean && hasValues(rates.frames_per_second)
    ? [
      {
        ...mean,
        title: "Frames received",
        about: "Frames a second",
        values: rates.frames_per_second,
        format: perSecond,
      },
      {
        ...mean,
        title: "Aircraft heard",
        about: "Aircraft within a minute",
        values: rates.aircraft,
        format: roughly,
      },
      {
        ...mean,
        title: "Rejected input",
        about: "Rejections a second",
        values: rates.rejected_per_second,
        format: perSecond,
      },
    ]
    : [{
      ...archived,
      title: "Frames of archived flights",
      about: "Frames, by when each flight began",
      values: traffic.frames.map((frames) => frames || null),
      format: (frames) => amount(frames, "frames"),
    }];
  const plans: Plan[] = [...ofFrames, {
    ...archived,
    title: "Flights heard",
    about: "Archived flights, by when each began",
    values: traffic.flights,
    format: (flights) => amount(flights, "flights"),
  }, {
    title: "Range",
    about: distance.symbol,
    line: `Best of ${stepText(traffic)}`,
    steps: traffic,
    values: traffic.max_range_m.map((metres) => metres && metres / distance.size),
    format: (range) => `${roughly(range)} ${distance.symbol}`,
  }, {
    title: "Signal",
    about: "dBFS",
    line: `Mean of ${stepText(traffic)}`,
    steps: traffic,
    values: traffic.signal,
    format: signalText,
    isFitted: true,
  }];
  return plans.filter(({ values }) => hasValues(values));
}

function NoRates({ report: { rates, flights } }: { report: ReceptionReport }): VNode | null {
  if (hasValues(rates?.frames_per_second)) return null;
  return (
    <Notice
      tone="info"
      title={rates ? "The receiver has no counts for this period" : "This station's receiver cannot be asked"}
    >
      {rates
        ? "It counts its frames, aircraft and rejected input each minute while it runs."
        : "It may be behind a relay or stopped, or the flights were imported. Its frames a second, aircraft and rejected input are not known here."}
      {flights > 0 && " The charts below come from the archived flights."}
    </Notice>
  );
}

export function OverTime({ report }: { report: ReceptionReport }): VNode {
  const plans = useMemo(() => plansOf(report), [report, units().system]);
  const across = wallClock(report.timezone);
  const marks = report.changes.map(({ timestamp, note }, at) => ({
    at: secondsOf(timestamp),
    sign: String(at + 1),
    note,
  }));
  const span: [number, number] = [
    Math.min(...plans.map(({ steps }) => steps.times[0])),
    Math.max(...plans.map(({ steps }) => steps.times.at(-1)! + steps.step_seconds)),
  ];
  const drawn = marks.filter(({ at }) => at >= span[0] && at <= span[1]);
  return (
    <>
      <NoRates report={report} />
      {drawn.length > 0 && (
        <p class="row note marks">
          Changes on the charts:
          {drawn.map(({ sign, note }) => (
            <span key={sign}>
              <b class="mark-sign">{sign}</b> {note}
            </span>
          ))}
        </p>
      )}
      {plans.length > 0 && (
        <div class="cards">
          {plans.map(({ title, about, line, steps, values, ...style }) => (
            <Card key={title} title={title} aside={about}>
              <Chart
                {...style}
                label={`${title} over time`}
                times={steps.times}
                lines={[{ label: line, values }]}
                across={across}
                span={span}
                marks={marks}
                sync="reception"
              />
            </Card>
          ))}
        </div>
      )}
    </>
  );
}

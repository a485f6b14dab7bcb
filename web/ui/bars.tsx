/** A bar chart of counts, in which each bar is a link to what it counts. */
import type { VNode } from "preact";
import { short } from "../app/format.ts";
import { usePicking } from "./picking.ts";
import { roundTicks } from "./scale.ts";

/** The most ticks that fit on a phone, and the most characters that their texts may have in all. */
const [MAX_TICKS, MAX_TICK_CHARACTERS] = [6, 36];
/** With this many bars or more, the bars are drawn without gaps between them. */
const MIN_CROWDED_BARS = 60;

export interface Bar {
  /** The text under the axis, which is shown only where there is room. */
  tick: string;
  /** The bar's name and its figures, in words. */
  text: string;
  /** One value for each lane. */
  values: number[];
  /** A second value, drawn as a line across the bar. */
  mark?: number;
  href?: string;
}

interface BarsProps {
  label: string;
  bars: Bar[];
  /** What the bars measure. `markUnit` is what the marks measure. */
  unit: string;
  markUnit?: string;
  /** The names of several rows of bars that share one scale. Without lanes there is one row, with a value axis. */
  lanes?: string[];
  /** Only every nth bar may have a tick, such as each midnight in a chart of hours. */
  tickEvery?: number;
}

export function Bars({ label, bars, unit, markUnit, lanes, tickEvery = 1 }: BarsProps): VNode {
  const { picked, handlers } = usePicking();
  const greatest = Math.max(1, ...bars.flatMap(({ values, mark = 0 }) => [...values, mark]));
  const ticks = lanes ? [] : roundTicks(greatest, 4);
  const percent = (value: number): string => `${100 * value / (ticks.at(-1) ?? greatest)}%`;
  const tickCount = Math.min(MAX_TICKS, Math.floor(MAX_TICK_CHARACTERS / bars[0].tick.length));
  const barsPerTick = tickEvery * Math.ceil(bars.length / tickEvery / tickCount);
  // A tick's text runs to the right, and would be cut off near the end.
  const hasTick = (index: number): boolean =>
    index % barsPerTick === 0 && index <= bars.length * (1 - 0.7 / tickCount);
  const read = picked === null ? undefined : bars[Number(picked)];
  return (
    <figure class={lanes ? "bars in-lanes" : "bars"}>
      <div class="bars-axis" aria-hidden="true">
        {lanes?.map((name) => <span key={name}>{name}</span>) ??
          [0, ...ticks].map((value) => (
            <span key={value} style={{ bottom: percent(value) }}>{short(value)}</span>
          ))}
      </div>
      <div
        class={bars.length < MIN_CROWDED_BARS ? "bars-plot" : "bars-plot crowded"}
        role="group"
        aria-label={label}
        {...handlers}
      >
        {ticks.map((value) => (
          <hr key={`line-${value}`} aria-hidden="true" style={{ bottom: percent(value) }} />
        ))}
        {bars.map((bar, index) => (
          <a
            key={index}
            {...bar.href ? { href: bar.href } : { role: "img" }}
            aria-label={bar.text}
            tabIndex={-1}
            data-pick={index}
            data-tick={hasTick(index) ? bar.tick : undefined}
            class={bar === read ? "picked" : undefined}
          >
            {bar.values.map((value, lane) => (
              <span key={lane}>{value > 0 && <i style={{ height: percent(value) }} />}</span>
            ))}
            {bar.mark !== undefined && <b style={{ bottom: percent(bar.mark) }} />}
          </a>
        ))}
      </div>
      <figcaption>
        {read ? <Readout {...read} /> : (
          <>
            <span class="key key-bar">{unit}{lanes && `, up to ${short(greatest)}`}</span>
            {markUnit && <span class="key key-mark">{markUnit}</span>}
          </>
        )}
      </figcaption>
    </figure>
  );
}

export function Readout({ text, href }: Pick<Bar, "text" | "href">): VNode {
  return href ? <a href={href}>{text}</a> : <b>{text}</b>;
}

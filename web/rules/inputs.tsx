/** The controls of the rule editor that hold one value. */
import type { VNode } from "preact";
import type { Measure } from "../../lib/protocol/units.ts";
import { useShared } from "../app/context.ts";
import { Checkbox, TextInput } from "../ui/form.tsx";
import { useTypedFigure } from "../ui/typed_figure.ts";
import { keptFigure, shownFigure, unitBeside } from "./figures.ts";

interface InputProps {
  value: string;
  onChange(value: string): void;
  id?: string;
  "aria-label"?: string;
  "aria-invalid"?: boolean;
}

/** `value` and `example` are figures as a rule keeps them. */
export function FigureInput(
  { measure, example, value, onChange, ...rest }: InputProps & { measure: Measure; example: string },
): VNode {
  const [text, type] = useTypedFigure({
    value,
    onChange,
    toShown: (value) => shownFigure(measure, value),
    toStored: (text) => keptFigure(measure, text),
  });
  return (
    <div class="with-unit">
      <TextInput {...rest} value={text} placeholder={shownFigure(measure, example)} onChange={type} />
      <span class="muted">{unitBeside(measure, text)}</span>
    </div>
  );
}

/** Two times of day, as "22:00-07:00". `name` begins the label of each. */
export function HoursInput({ name, value, onChange, ...rest }: InputProps & { name: string }): VNode {
  const [start = "", end = ""] = value.split("-");
  const input = (label: string, time: string, joined: (time: string) => string): VNode => (
    <input
      type="time"
      aria-label={`${name} ${label}`}
      aria-invalid={rest["aria-invalid"]}
      value={time === "24:00" ? "00:00" : time}
      onInput={(event) => onChange(joined(event.currentTarget.value))}
    />
  );
  return (
    <div class="with-unit hour-range">
      {input("from", start, (time) => `${time}-${end}`)}
      <span class="muted">to</span>
      {input("until", end, (time) => `${start}-${time}`)}
    </div>
  );
}

/** Names the zone in which rules read the time of day. That is the server's zone, whatever clock this browser shows. */
export function ZoneNote(): VNode {
  return (
    <>
      Hours are in the station's time zone, <b>{useShared().site.timezone}</b>.
    </>
  );
}

/** The two ends of a sector, as "340,20". */
export function HeadingInput({ value, onChange, ...rest }: InputProps): VNode {
  const [first = "", last = ""] = value.split(",");
  const input = (label: string, example: string, end: string, joined: (end: string) => string): VNode => (
    <TextInput
      aria-label={label}
      aria-invalid={rest["aria-invalid"]}
      placeholder={example}
      value={end}
      onChange={(text) => onChange(joined(text.replace(/[,°]/g, "")))}
    />
  );
  return (
    <div class="with-unit">
      {input("First heading", "340", first, (end) => `${end},${last}`)}
      <span class="muted">° to</span>
      {input("Last heading", "20", last, (end) => `${first},${end}`)}
      <span class="muted">°</span>
    </div>
  );
}

interface TicksProps {
  label: string;
  options: readonly (readonly [value: string, words: string])[];
  value: string[];
  onChange(value: string[]): void;
}

export function Ticks({ label, options, value: ticked, onChange }: TicksProps): VNode {
  return (
    <div class="ticks" role="group" aria-label={label}>
      {options.map(([item, words]) => (
        <Checkbox
          key={item}
          value={ticked.includes(item)}
          onChange={(isOn) => onChange(isOn ? [...ticked, item] : ticked.filter((other) => other !== item))}
        >
          {words}
        </Checkbox>
      ))}
    </div>
  );
}

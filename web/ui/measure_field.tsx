import type { VNode } from "preact";
import { type Measure, splitUnit } from "../../lib/protocol/units.ts";
import { units } from "../app/display.ts";
import { Field, TextInput } from "./form.tsx";
import { useTypedFigure } from "./typed_figure.ts";

interface MeasureFieldProps {
  label: string;
  measure: Measure;
  /** A whole number in the API's unit, or the typed text if that text is not a figure. */
  value: string;
  onChange(value: string): void;
  placeholder?: string;
  error?: string | null;
}

function shownText(measure: Measure, value: string): string {
  const amount = value.trim() ? Number(value) : NaN;
  if (!Number.isFinite(amount)) return value;
  if (measure !== "distance") return units().figure(measure, amount);
  const converted = units().convert(measure, amount);
  return converted < 0.5 ? units().text("nearby", amount) : String(Number(converted.toFixed(2)));
}

function storedText(measure: Measure, typed: string): string {
  const amount = units().read(measure, typed);
  return Number.isNaN(amount) ? typed : String(Math.round(amount));
}

/**
 * A figure that is typed in the chosen units, or with a unit of its own, such as "20 km". When other units are chosen,
 * the figure is converted, and so keeps its meaning.
 */
export function MeasureField(
  { label, measure, value, onChange, placeholder, error }: MeasureFieldProps,
): VNode {
  const [text, type] = useTypedFigure({
    value,
    onChange,
    toShown: (value) => shownText(measure, value),
    toStored: (text) => storedText(measure, text),
  });
  const namesUnit = splitUnit(text)[1] !== "" && !Number.isNaN(units().read(measure, text));
  return (
    <Field label={namesUnit ? label : `${label} (${units().of(measure).symbol})`} error={error}>
      <TextInput value={text} placeholder={placeholder} onChange={type} />
    </Field>
  );
}

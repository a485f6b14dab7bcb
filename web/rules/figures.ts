/**
 * A rule's figures in the chosen units. A rule keeps a figure as text, in which a number alone is in aviation's units.
 * That text changes only when someone types, so a rule that is opened and saved in other units keeps its values.
 */
import { type Measure, splitUnit, Units } from "../../lib/protocol/units.ts";
import { units } from "../app/display.ts";
import { count } from "../app/format.ts";

const AVIATION = new Units("aviation");
/** Below this share of its unit, a distance is shown in metres or feet. */
const NEARBY_BELOW = 0.25;

/** "1,200", "0.54", or "300 m" for a short distance. Text that is not a figure is returned unchanged. */
export function shownFigure(measure: Measure, kept: string): string {
  const value = AVIATION.read(measure, kept);
  if (Number.isNaN(value)) return kept;
  if (measure !== "distance") return units().figure(measure, value);
  const converted = units().convert(measure, value);
  const isNearby = converted < (units().system === "metric" ? 1 : NEARBY_BELOW);
  return isNearby ? units().text("nearby", value) : String(Number(converted.toFixed(2)));
}

/** The chosen unit, or nothing beside a text that has a unit of its own. */
export function unitBeside(measure: Measure, text: string): string {
  return splitUnit(text)[1] === "" ? units().of(measure).symbol : "";
}

/** "1,200 ft". */
export function figureText(measure: Measure, kept: string): string {
  const shown = shownFigure(measure, kept);
  return `${shown} ${unitBeside(measure, shown)}`.trim();
}

/** What a rule keeps of a figure that is typed in the chosen units, or with a unit of its own. */
export function keptFigure(measure: Measure, typed: string): string {
  const symbol = unitBeside(measure, typed);
  const needsUnit = typed.trim() !== "" && symbol !== "" && symbol !== AVIATION.of(measure).symbol;
  return needsUnit ? `${typed.trim()} ${symbol}` : typed;
}

/** Rewrites the limits in a message of the validator from aviation's units into the chosen units. */
export function withChosenLimits(measure: Measure, message: string): string {
  const { decimals, symbol } = units().of(measure);
  const limit = (text: string): string => {
    const converted = units().convert(measure, Number(text));
    return decimals === 0 ? count(Math.trunc(converted)) : converted.toFixed(decimals);
  };
  return message
    .replace(
      /from (-?\d+) to (\d+).*/,
      (_, least, most) => `from ${limit(least)} to ${limit(most)} ${symbol}`,
    )
    .replace(/up to (\d+ NM)/, (_, most) => `up to ${units().text(measure, AVIATION.read(measure, most))}`);
}

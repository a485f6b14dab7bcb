/** Figures in the units that a person has chosen, alike in alert texts and in the console. */
import { count, UNKNOWN } from "./phrases.ts";
import { METRES_PER_FOOT, METRES_PER_NM } from "./sphere.ts";

export const ZERO_CELSIUS_K = 273.15;

export const UNIT_SYSTEMS = ["aviation", "metric", "imperial"] as const;
export type UnitSystem = (typeof UNIT_SYSTEMS)[number];

/**
 * What is measured. The API has a height in feet, a speed in knots, a climb in feet a minute, and a distance in metres.
 * `nearby` is a distance too, on the scale of a street.
 */
export type Measure = "height" | "speed" | "climb" | "distance" | "nearby";

export interface Unit {
  symbol: string;
  /** One of this unit, in the API's unit. */
  size: number;
  /** The decimals that are worth showing. */
  decimals: number;
  /** What people type for the unit, in lower case. */
  spelling: RegExp;
}

const METRES_PER_MILE = 1_609.344;
const FEET = /^(ft|feet|foot|')$/;
const METRES = /^(m|met(re|er)s?)$/;

function unit(symbol: string, size: number, spelling: RegExp, decimals = 0): Unit {
  return { symbol, size, decimals, spelling };
}

function bySystem(aviation: Unit, metric: Unit, imperial: Unit = aviation): Record<UnitSystem, Unit> {
  return { aviation, metric, imperial };
}

const UNITS: Record<Measure, Record<UnitSystem, Unit>> = {
  height: bySystem(unit("ft", 1, FEET), unit("m", 1 / METRES_PER_FOOT, METRES)),
  speed: bySystem(
    unit("kt", 1, /^(kts?|kn|knots?)$/),
    unit("km/h", 1_000 / METRES_PER_NM, /^(km\/?h|kph)$/),
    unit("mph", METRES_PER_MILE / METRES_PER_NM, /^mph$/),
  ),
  climb: bySystem(unit("ft/min", 1, /^(ft\/min|fpm)$/), unit("m/s", 60 / METRES_PER_FOOT, /^m\/s$/, 1)),
  distance: bySystem(
    unit("NM", METRES_PER_NM, /^nmi?$/, 1),
    unit("km", 1_000, /^(km|kilomet(re|er)s?)$/, 1),
    unit("mi", METRES_PER_MILE, /^(mi|miles?)$/, 1),
  ),
  nearby: bySystem(unit("m", 1, METRES), unit("m", 1, METRES), unit("ft", METRES_PER_FOOT, FEET)),
};

/** Below this many metres, a distance is shown in the unit of `nearby`. */
const NEARBY_BELOW_M: Record<UnitSystem, number> = { aviation: 1_000, metric: 1_000, imperial: 800 };

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)$/;
const GROUPED_NUMBER = /^[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$/;
const DECIMAL_COMMA = /^[+-]?(\d+,\d\d?|0,\d+)$/;

/** Reads "5000", "5,000", "5 000" and "1,5". Anything else is NaN. */
export function readNumber(typed: string): number {
  const text = typed.trim().replace("−", "-").replace(/\s/g, " ");
  if (PLAIN_NUMBER.test(text)) return Number(text);
  if (GROUPED_NUMBER.test(text)) return Number(text.replace(/[, ]/g, ""));
  return DECIMAL_COMMA.test(text) ? Number(text.replace(",", ".")) : NaN;
}

/** The number and the unit of "20 km" or "5,000". The unit is blank where none was typed. */
export function splitUnit(typed: string): [amount: string, unit: string] {
  const at = typed.search(/[a-z']/i);
  return at < 0 ? [typed.trim(), ""] : [typed.slice(0, at).trim(), typed.slice(at).trim()];
}

export class Units {
  constructor(readonly system: UnitSystem = "aviation") {}

  of(measure: Measure): Unit {
    return UNITS[measure][this.system];
  }

  /** From the API's unit into this system's, without rounding. */
  convert(measure: Measure, value: number): number {
    return value / this.of(measure).size;
  }

  /** "1,200", for a column whose heading has the unit. */
  figure(measure: Measure, value: number | null | undefined): string {
    if (value === null || value === undefined) return UNKNOWN;
    const converted = this.convert(measure, value);
    const { decimals } = this.of(measure);
    const isWhole = decimals === 0 || Math.abs(converted) >= 1_000;
    return isWhole ? count(converted) : (Number(converted.toFixed(decimals)) || 0).toFixed(decimals);
  }

  /** "1,200 ft". */
  text(measure: Measure, value: number | null | undefined): string {
    if (value === null || value === undefined) return UNKNOWN;
    return `${this.figure(measure, value)} ${this.of(measure).symbol}`;
  }

  /** "350 m" or "12.4 km", whichever suits the size. */
  distance(metres: number | null | undefined): string {
    return this.text(Math.round(metres ?? 0) < NEARBY_BELOW_M[this.system] ? "nearby" : "distance", metres);
  }

  get temperatureSymbol(): string {
    return this.system === "imperial" ? "°F" : "°C";
  }

  /** A temperature on this system's scale, without rounding. */
  degrees(celsius: number): number {
    return this.system === "imperial" ? celsius * 1.8 + 32 : celsius;
  }

  temperature(celsius: number | null | undefined): string {
    if (celsius === null || celsius === undefined) return UNKNOWN;
    return `${count(this.degrees(celsius))} ${this.temperatureSymbol}`;
  }

  /**
   * What was typed, in the API's unit, or NaN. A number alone is in this system's unit, and the unit of any system may
   * follow the number.
   */
  read(measure: Measure, typed: string): number {
    const [amount, spelled] = splitUnit(typed);
    const isLength = measure === "distance" || measure === "nearby";
    const known = (isLength ? [UNITS.distance, UNITS.nearby] : [UNITS[measure]]).flatMap(Object.values<Unit>);
    const meant = spelled
      ? known.find(({ spelling }) => spelling.test(spelled.toLowerCase()))
      : this.of(measure);
    return readNumber(amount) * (meant?.size ?? NaN);
  }
}

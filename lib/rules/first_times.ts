/** When each aircraft, type and operator was first heard, and what follows from that for one flight. */
import { addressInTieBreak, BLOCK_ROWS, firstValuesOf, TIMES_PER_ROW } from "../archive/columns.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import { formatAddress } from "../protocol/frame.ts";
import { US_PER_DAY } from "../tables/layout.ts";
import { FIRST_KINDS, type FirstKind } from "./condition_types.ts";
import type { Firsts, RuleSubject } from "./facts.ts";

/** To a station that has listened for less than this, nearly everything is new. */
export const LEARNING_DAYS = 7;

/** By field: the start of the earliest flight, in microseconds. */
export type FirstTimes = Map<string, number>;

/** Such as "type:A319". The field with a blank value stands for any flight that has a value of that kind. */
export function fieldOf(kind: FirstKind, value = ""): string {
  return `${kind}:${value.toUpperCase()}`;
}

/**
 * The flight's field for each kind whose value is known. An address that begins with ~ is a track, and not an
 * aircraft.
 */
export function fieldsOf(
  { aircraft, operator }: Pick<RuleSubject, "aircraft" | "operator">,
): [FirstKind, string][] {
  const values = {
    aircraft: aircraft.icao_hex.startsWith("~") ? undefined : aircraft.icao_hex,
    type: aircraft.type_designator,
    operator: operator?.airline_designator,
  };
  return FIRST_KINDS.flatMap((kind) => values[kind] ? [[kind, fieldOf(kind, values[kind])]] : []);
}

/**
 * Whether a flight that began at `firstUs` is the first of each kind. In the first `LEARNING_DAYS`, a first is
 * unknown.
 */
export function firstsOf(fields: [FirstKind, string][], firstUs: number, times: FirstTimes): Firsts {
  const firsts: Firsts = {};
  for (const [kind, field] of fields) {
    const listenedUs = firstUs - (times.get(fieldOf(kind)) ?? Infinity);
    if ((times.get(field) ?? Infinity) < firstUs) firsts[kind] = false;
    else if (listenedUs >= LEARNING_DAYS * US_PER_DAY) firsts[kind] = true;
  }
  return firsts;
}

/** The first times among the archived flights that began in [fromUs, toUs]. */
export async function firstTimesIn(index: FlightIndex, fromUs?: number, toUs?: number): Promise<FirstTimes> {
  const byKind = FIRST_KINDS.map(() => new Map<string | number, number>());
  const [aircraft, types, operators] = byKind;
  const note = (firsts: Map<string | number, number>, value: string | number, firstUs: number): void => {
    if (value !== "" && firstUs < (firsts.get(value) ?? Infinity)) firsts.set(value, firstUs);
  };
  await index.scan({
    filters: { from: fromUs, to: toUs, began: true },
    visit(block, fits, times): void {
      const typeOf = firstValuesOf(block.column("type"));
      const airlineOf = firstValuesOf(block.column("airline"));
      for (let row = 0, at = 0; row < BLOCK_ROWS; row++, at += TIMES_PER_ROW) {
        if (fits[row] === 0) continue;
        note(aircraft, addressInTieBreak(times[at + 2]), times[at]);
        note(types, typeOf(row), times[at]);
        note(operators, airlineOf(row), times[at]);
      }
    },
  });
  const times: FirstTimes = new Map();
  FIRST_KINDS.forEach((kind, at) => {
    for (const [value, firstUs] of byKind[at]) {
      times.set(fieldOf(kind, typeof value === "number" ? formatAddress(value) : value), firstUs);
      note(times, fieldOf(kind), firstUs);
    }
  });
  return times;
}

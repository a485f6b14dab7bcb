/**
 * For how long each value of a flight's sparse series can be believed. A record has a value only when it changes, so
 * it cannot tell a steady value from one that was no longer heard. A setting therefore holds until it changes, and a
 * measured value for a minute at most. The flight page and the CSV export both follow this rule.
 */
import type { FlightRecord, Segment } from "./flight.ts";
import type { Reading } from "./radio.ts";
import { type QuantityName, READING_EVERY_US, READINGS } from "./series.ts";
import { parseTime, US_PER_SECOND } from "./time.ts";

export const MEASURED_HOLDS_US = 60 * US_PER_SECOND;

/**
 * The quantities that hold until they change. The selected heading is left out: crews withdraw that setting all the
 * time, and a record cannot say that a setting was withdrawn.
 */
const LASTING: readonly string[] = READINGS.columns
  .filter(({ name, isSetting }) => isSetting && name !== "selected_heading")
  .map(({ name }) => name);

/** A value, and the first and last time at which it holds. */
export interface Held<Value> {
  fromUs: number;
  untilUs: number;
  value: Value;
}

/** The index of the last item that begins at or before a time, or -1. The items are in time order. */
export function indexAt(items: readonly { fromUs: number }[], timeUs: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].fromUs <= timeUs) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function valueAt<Value>(held: readonly Held<Value>[], timeUs: number): Value | undefined {
  const latest = held[indexAt(held, timeUs)];
  return latest && timeUs <= latest.untilUs ? latest.value : undefined;
}

/** Each point's value holds until the next point that has one, and for `longestUs` at most. */
export function hold<Point extends { timestamp: string }, Value>(
  points: readonly Point[],
  valueOf: (point: Point) => Value | undefined,
  longestUs = Infinity,
): Held<Value>[] {
  const held: Held<Value>[] = [];
  for (const point of points) {
    const value = valueOf(point);
    if (value === undefined) continue;
    const fromUs = parseTime(point.timestamp);
    const before = held.at(-1);
    if (before) before.untilUs = Math.min(before.untilUs, fromUs - 1);
    held.push({ fromUs, untilUs: fromUs + longestUs, value });
  }
  return held;
}

/** The times at which the flight began a silence longer than a measured value holds, or ended. */
function silencesUs(segments: readonly Segment[]): number[] {
  const stretches = segments.flatMap(({ first_message, last_message, heard_us }) => {
    const firstUs = parseTime(first_message);
    return heard_us
      ? Object.values(heard_us).flat().map(([fromUs, toUs]) => [firstUs + fromUs, firstUs + toUs])
      : [[firstUs, parseTime(last_message)]];
  }).sort((a, b) => a[0] - b[0]);
  let heardUs = -Infinity;
  return stretches.flatMap(([, lastUs], at) => {
    heardUs = Math.max(heardUs, lastUs);
    return stretches[at + 1]?.[0] - heardUs <= MEASURED_HOLDS_US ? [] : [heardUs];
  });
}

/** What was measured in the air says nothing of an aircraft that has landed. */
function untilTouchdown<Value>(held: Held<Value>[], positions: FlightRecord["positions"]): Held<Value>[] {
  const touchdownsUs = positions.filter(({ on_ground }, at) => on_ground && !positions[at - 1]?.on_ground)
    .map(({ timestamp }) => parseTime(timestamp));
  return held.map((one) => {
    // A reading is dated up to one step after its values were heard.
    const touchdownUs = touchdownsUs.find((timeUs) => timeUs > one.fromUs - READING_EVERY_US) ?? Infinity;
    return { ...one, untilUs: Math.min(one.untilUs, Math.max(one.fromUs, touchdownUs - 1)) };
  });
}

/**
 * A flight's readings, with the last one that its summary holds back. The summary of an outline can still have that
 * reading, which is left out when the others are gone.
 */
export function allReadingsOf(
  { readings = [], pending_reading }: Pick<FlightRecord, "readings" | "pending_reading">,
): Reading[] {
  return pending_reading && readings.length > 0 ? [...readings, pending_reading] : readings;
}

/** The values of one quantity in a flight's readings. */
export function heldReadings<Name extends QuantityName>(
  flight: Pick<FlightRecord, "readings" | "positions"> & Partial<FlightRecord>,
  name: Name,
): Held<NonNullable<Reading[Name]>>[] {
  const { positions, segments = [], detail } = flight;
  const readings = allReadingsOf(flight);
  // An outline has only the readings of segments that came late, and the changes that followed those may be gone.
  const lasts = detail !== "outline" && (name === "altitude" || LASTING.includes(name));
  const held = hold(readings, (reading) => reading[name] ?? undefined, lasts ? Infinity : MEASURED_HOLDS_US);
  if (held.length === 0 || (lasts && name !== "altitude")) return held;
  if (name !== "altitude") return untilTouchdown(held, positions);
  // Nearly every reply has an altitude. So an altitude holds while the aircraft is heard, until the next position gives
  // one.
  const heights = hold(positions, ({ altitude, on_ground }) => altitude ?? on_ground);
  const endsUs = silencesUs(segments);
  return held.map((one) => {
    const nextPositionUs = heights[indexAt(heights, one.fromUs) + 1]?.fromUs ?? Infinity;
    const heardUs = endsUs.find((endUs) => endUs >= one.fromUs - READING_EVERY_US) ??
      one.fromUs + MEASURED_HOLDS_US;
    return { ...one, untilUs: Math.min(one.untilUs, nextPositionUs - 1, Math.max(heardUs, one.fromUs)) };
  });
}

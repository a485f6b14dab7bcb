/** A flight's series as the lines of its charts. A line stops wherever its value was not known. */
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import { heldReadings, hold, indexAt, MEASURED_HOLDS_US, valueAt } from "../../lib/protocol/held.ts";
import type { QuantityName } from "../../lib/protocol/series.ts";
import { parseTime, US_PER_MS, US_PER_SECOND } from "../../lib/protocol/time.ts";

export interface Curve {
  /** The times at which the line bends, and a time just inside each of its gaps. */
  timesUs: number[];
  at(timeUs: number): number | undefined;
}

/** Joins points that are at most a minute apart. A null value ends the line, and an undefined value is skipped. */
export function trackCurve<Point extends { timestamp: string }>(
  points: readonly Point[],
  valueOf: (point: Point) => number | null | undefined,
): Curve {
  const known = hold(points, valueOf);
  const isJoined = (index: number): boolean =>
    typeof known[index + 1]?.value === "number" &&
    known[index + 1].fromUs - known[index].fromUs <= MEASURED_HOLDS_US;
  return {
    timesUs: known.flatMap(({ fromUs, value }, index) =>
      value === null ? [] : isJoined(index) ? [fromUs] : [fromUs, fromUs + US_PER_MS]
    ),
    at(timeUs) {
      const index = indexAt(known, timeUs);
      const [from, to] = [known[index], known[index + 1]];
      if (!from || from.value === null) return undefined;
      if (timeUs === from.fromUs) return from.value;
      if (!isJoined(index)) return undefined;
      return from.value + (to.value! - from.value) * (timeUs - from.fromUs) / (to.fromUs - from.fromUs);
    },
  };
}

export function readingCurve(flight: FlightRecord, name: Exclude<QuantityName, "nav_modes">): Curve {
  const held = heldReadings(flight, name);
  const endUs = parseTime(flight.last_message);
  return {
    timesUs: held.flatMap(({ fromUs, untilUs }, index) => {
      if (held[index + 1]?.fromUs === untilUs + 1) return [fromUs];
      return untilUs < endUs ? [fromUs, untilUs, untilUs + US_PER_MS] : [fromUs, endUs];
    }),
    at: (timeUs) => valueAt(held, timeUs),
  };
}

/**
 * The barometric altitude from the positions, or from the readings while there are no positions. The line stops on
 * the ground.
 */
export function barometricCurve(flight: FlightRecord): Curve {
  const placed = trackCurve(
    flight.positions,
    (point) => point.on_ground ? null : point.altitude ?? undefined,
  );
  const unplaced = readingCurve(flight, "altitude");
  return {
    timesUs: [...placed.timesUs, ...unplaced.timesUs],
    at: (timeUs) => unplaced.at(timeUs) ?? placed.at(timeUs),
  };
}

/** The curves on one axis of times, in seconds since 1970, as a chart takes them. */
export function aligned(curves: readonly Curve[]): { times: number[]; values: (number | null)[][] } {
  const timesUs = [...new Set(curves.flatMap((curve) => curve.timesUs))].sort((one, other) => one - other);
  return {
    times: timesUs.map((timeUs) => timeUs / US_PER_SECOND),
    values: curves.map((curve) => timesUs.map((timeUs) => curve.at(timeUs) ?? null)),
  };
}

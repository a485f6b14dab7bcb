import type { Processor } from "./processor.ts";

/** The status is read several times a second, and going through more flights than this takes milliseconds. */
const MANY_FLIGHTS = 5_000;
const MANY_FLIGHTS_HOLD_MS = 1_000;

interface LiveGauges {
  active_flights: number;
  oldest_flight_seconds: number;
}

/** Returns a function that gives the gauges of the flights in progress. With many flights they may be a second old. */
export function liveGaugesOf(processor: Processor): () => LiveGauges {
  let gauges: LiveGauges = { active_flights: 0, oldest_flight_seconds: 0 };
  let countedAtMs = 0;
  return () => {
    if (gauges.active_flights > MANY_FLIGHTS && performance.now() - countedAtMs < MANY_FLIGHTS_HOLD_MS) {
      return gauges;
    }
    gauges = {
      active_flights: processor.liveFlights().length,
      oldest_flight_seconds: processor.oldestFlightSeconds(),
    };
    countedAtMs = performance.now();
    return gauges;
  };
}

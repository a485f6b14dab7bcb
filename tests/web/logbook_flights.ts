/** Nine days of made flights up to today, with types, routes, movements and two stations. */
import { formatTime } from "../../lib/protocol/time.ts";
import { NOON_US, sampleFlight } from "../lib/archive/sample_flights.ts";
import { offset } from "../lib/history/rig.ts";

export const MARKUP = '<img src="x" onerror="alert(1)">';
export const ROOF = { latitude: 51.5, longitude: -0.1 };
export const PER_DAY = 60;
/** From this day on, the roof hears nothing from 90° to 120°. */
export const BLIND_FROM_DAY = -4;

/** It is past noon and before two in this zone, whenever the tests run. The zone is never UTC. */
const HOURS_AHEAD = 12 - new Date().getUTCHours() || 1;
export const ZONE = `Etc/GMT${HOURS_AHEAD > 0 ? "-" : "+"}${Math.abs(HOURS_AHEAD)}`;
const MIDNIGHT_MS = Date.parse(new Date().toISOString().slice(0, 10));

const wallClockOf = (day: number, minute = 0) =>
  new Date(MIDNIGHT_MS + (day * 1_440 + minute) * 60_000).toISOString().slice(0, 16).replace("T", " ");
/** Day 0 is today. */
export const dateOf = (day: number) => wallClockOf(day).slice(0, 10);

const timeUsOf = (day: number, minute: number) =>
  (MIDNIGHT_MS + (day * 1_440 + minute - HOURS_AHEAD * 60) * 60_000) * 1000;

/** It lasts ten minutes. `local` is its start on the wall clock, which is not stored. */
function flightAt(day: number, minute: number, changes: object) {
  const flight = sampleFlight(`day${day}-${minute}`, (timeUsOf(day, minute) - NOON_US) / 1e6, changes);
  return Object.defineProperty(flight, "local", { value: wallClockOf(day, minute) });
}

function heardBy(receiver: string, rangeM: number, isBlind: boolean) {
  const bearings = Array.from({ length: 72 }, (_, sector) => sector * 5).filter((deg) =>
    !isBlind || deg < 90 || deg >= 120
  );
  return {
    receiver,
    frames: 100,
    station: ROOF,
    max_range_m: rangeM,
    range_by_bearing: [[0, 0, 18_520], ...bearings.map((deg) => [deg, 30_000, rangeM])],
    signal_samples: 10,
    signal_sum: -200,
    signal_by_distance: [[0, 5, -40], [10_000, 5, -160]],
  };
}

/** One begins every three minutes from midnight. Twenty airframes take turns, and the first 40 flights use EGLL. */
function usualFlight(day: number, turn: number) {
  const [minute, frame, arrives] = [3 * turn, turn % 20, turn % 2 === 0];
  const timeAfter = (minutes: number) => formatTime(timeUsOf(day, minute + minutes));
  const landing = { kind: "landing", ...turn % 8 === 0 ? { estimated: true } : { runway: "27R" } };
  const reception = [
    heardBy("roof", 199_900, day >= BLIND_FROM_DAY),
    ...turn % 3 === 0 ? [heardBy("mast/2", 50_000, false)] : [],
  ];
  return flightAt(day, minute, {
    ident: `${arrives ? "BAW" : "EZY"}${turn}`,
    aircraft: {
      icao_hex: String(400_000 + frame),
      registration: `G-AA${frame}`,
      type_designator: frame % 4 === 0 ? "A320" : "B738",
      emitter_category: "A3",
      country: frame % 5 === 0 ? "Côte d'Ivoire" : "United Kingdom",
    },
    operator: arrives
      ? { airline_designator: "BAW", name: "British Airways" }
      : { airline_designator: "EZY" },
    ...arrives ? { origin: turn % 4 === 0 ? "LFBO" : null, destination: "EGLL" } : { origin: "EGLL" },
    movements: turn < 40
      ? [{
        timestamp: timeAfter(1),
        airport: "EGLL",
        ...arrives ? landing : { kind: day === -2 && turn < 6 ? "touch_and_go" : "takeoff", runway: "27L" },
      }]
      : undefined,
    receivers: reception.map(({ receiver }) => receiver),
    reception,
    max_velocity: 400,
    positions: [0, 1].map((at) => ({
      timestamp: timeAfter(at / 2),
      ...offset(ROOF, 0, 199_900),
      altitude: 31_000,
    })),
  });
}

/** The last is five years old. */
export const FLIGHTS = [
  ...Array.from({ length: 9 * PER_DAY }, (_, at) => usualFlight(Math.floor(at / PER_DAY) - 8, at % PER_DAY)),
  flightAt(0, 420, {
    ident: "RARE1",
    aircraft: { icao_hex: "43ABCD", registration: "G-RARE", type_designator: "SPIT" },
    // A search by `operator` would take this radio callsign for the designator of British Airways.
    operator: { airline_designator: "XXX", name: MARKUP, callsign: "BAW" },
    max_velocity: 520,
  }),
  flightAt(0, 480, {
    ident: "SICK1",
    aircraft: { icao_hex: "400007" },
    squawk: "2000",
    squawks: ["7700", "2000"],
    emergency: "medical",
  }),
  usualFlight(-5 * 365, 0),
];

/** Made flights in an index, and questions to it as a user types them. */
import { z } from "zod";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { pathOfFlight } from "../../../lib/archive/path.ts";
import { Inquiry } from "../../../lib/history/inquiry.ts";
import { QUESTION_FIELDS, questionOf } from "../../../lib/history/question.ts";
import { flightKey } from "../../../lib/protocol/flight.ts";
import { METRES_PER_NM, travel } from "../../../lib/protocol/sphere.ts";
import { formatTime, parseTime } from "../../../lib/protocol/time.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { Shape } from "../../../lib/rules/shape.ts";
import { tempFolder } from "../../support/temp.ts";
import { NOON_US, sampleFlight } from "../archive/sample_flights.ts";

export const HOUSE = { latitude: 51.5, longitude: -0.1 };
export const NEAR_HOUSE = "51.5,-0.1";

export function offset(from, bearing, metres) {
  const { latitude, longitude } = travel(from, bearing, metres / METRES_PER_NM);
  return { latitude: Number(latitude.toFixed(6)), longitude: Number(longitude.toFixed(6)) };
}

/** A flight that lasts as long as its positions. Each flight is another aircraft, unless `changes` names one. */
export function flightAlong(id, positions, changes = {}) {
  const times = {
    first_message: positions[0].timestamp,
    last_message: positions.at(-1).timestamp,
    total_messages: 100,
  };
  const address = [...id].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 0xffffff, 7);
  const aircraft = { icao_hex: address.toString(16).toUpperCase().padStart(6, "0"), ...changes.aircraft };
  return sampleFlight(id, 0, { ...times, segments: [{ id, ...times }], positions, ...changes, aircraft });
}

/** Flies east at 100 m/s, and is abeam of the house at `at`. `valuesAt` gets the seconds since then. */
export function passing(
  id,
  { at = formatTime(NOON_US), northM = 0, seconds = [-100, 100], everySeconds = 2, valuesAt, ...changes } =
    {},
) {
  const positions = [];
  for (let second = seconds[0]; second <= seconds[1]; second += everySeconds) {
    const place = offset(offset(HOUSE, 0, northM), 90, second * 100);
    const values = valuesAt ? valuesAt(second) : { altitude: 2_000 };
    if (values) positions.push({ timestamp: formatTime(parseTime(at) + second * 1e6), ...place, ...values });
  }
  return flightAlong(id, positions, changes);
}

export function indexOf(flights) {
  const index = new FlightIndex(tempFolder(), { durable: false });
  index.transaction(() => {
    for (const flight of flights.map(packFlight)) {
      index.put(flight.summary, flightKey(flight.summary), [], pathOfFlight(flight));
    }
  });
  return Object.assign(index, { [Symbol.dispose]: () => index.close() });
}

/** `areas` has the rings of each area's one polygon. */
export async function inquiryOf(index, typed, { areas = {}, cutsPaths = false } = {}) {
  const text = Object.entries(typed).filter(([, value]) => value !== undefined).map((
    [name, value],
  ) => [name, String(value)]);
  const surroundings = {
    timeZone: "UTC",
    station: () => Promise.resolve(HOUSE),
    areas: () =>
      Promise.resolve(new Map(Object.entries(areas).map(([name, rings]) => [name, new Shape([rings])]))),
    airport: (code) => Promise.resolve({ LHR: "EGLL" }[code]),
  };
  return new Inquiry(
    index,
    await questionOf(
      z.strictObject(QUESTION_FIELDS).parse(Object.fromEntries(text)),
      surroundings,
      cutsPaths,
    ),
  );
}

export async function found(index, typed, options?) {
  return (await Array.fromAsync((await inquiryOf(index, typed, options)).all())).flat();
}

export async function idsFound(index, typed, options?) {
  return (await found(index, typed, options)).map(({ _id }) => _id);
}

/** Makes the archived form of a planned flight straight from its path, with no frames. Pure. */
import { FLIGHT_FORMAT_VERSION, type FlightSummary, type Segment } from "../../protocol/flight.ts";
import { uuidOf } from "../../protocol/flight_id.ts";
import { MEASURED_HOLDS_US } from "../../protocol/held.ts";
import { type Reading, Source, type StationReception } from "../../protocol/radio.ts";
import { distanceNm } from "../../protocol/sphere.ts";
import { formatTime, US_PER_MS, US_PER_SECOND } from "../../protocol/time.ts";
import { ON_GROUND_FT, type PackedFlight, packReadings, tracksOf } from "../../protocol/tracks.ts";
import { newCoverage, noteRange, noteSignal, receptionOf } from "../../tracking/coverage.ts";
import { finishFlight } from "../../tracking/finish.ts";
import { WAKE_CATEGORIES } from "../../tracking/identity.ts";
import { joinReception } from "../../tracking/reception.ts";
import { rawTracksOf } from "../../tracking/track.ts";
import { meanSignalDbfs } from "../signal.ts";
import type { PlannedFlight } from "../traffic.ts";
import { MODE_S_FRAMES_PER_SECOND } from "../transponder.ts";
import type { TrueFlight } from "../truth.ts";

/**
 * Points come at the path's corners, but at least `least` apart, and at most `most`, which a search still joins by a
 * leg.
 */
const STEP_US = { least: 9 * US_PER_SECOND, most: 55 * US_PER_SECOND };
const POINTS_PER_FULL_READING = 12;

function pointTimesUs({ flight: { path, pathStartUs }, endUs }: PlannedFlight): number[] {
  const timesUs = [pathStartUs];
  const corners = path.map(({ seconds }) => pathStartUs + Math.round(seconds * 1_000) * US_PER_MS);
  for (const cornerUs of [...corners.filter((timeUs) => timeUs < endUs - STEP_US.least), endUs]) {
    while (cornerUs - timesUs.at(-1)! > STEP_US.most + STEP_US.least / 2) {
      timesUs.push(timesUs.at(-1)! + STEP_US.most - STEP_US.least / 2);
    }
    if (cornerUs - timesUs.at(-1)! >= STEP_US.least) timesUs.push(cornerUs);
  }
  return timesUs;
}

/**
 * The values that a flight's page charts come often enough for unbroken lines. The others come rarely, which saves
 * time.
 */
function readingsOf(flight: TrueFlight, timesUs: number[]): Reading[] {
  const readings: Reading[] = [];
  let readUs = -Infinity;
  for (const [at, timeUs] of timesUs.entries()) {
    const isFull = at % POINTS_PER_FULL_READING === 0;
    if (!isFull && (timesUs[at + 1] ?? timeUs) - readUs <= MEASURED_HOLDS_US) continue;
    const values = flight.readingAt(timeUs);
    const { indicated_airspeed, true_airspeed, wind_speed, wind_direction, temperature } = values;
    const charted = { indicated_airspeed, true_airspeed, wind_speed, wind_direction, temperature };
    readings.push({ timestamp: formatTime(timeUs), ...isFull ? values : charted });
    readUs = timeUs;
  }
  return readings;
}

function summaryOf(flight: TrueFlight, receiver: string, heard: StationReception): FlightSummary {
  const { icaoHex, firstUs, lastUs, category, hasAdsb, movements } = flight;
  const counted = {
    first_message: formatTime(firstUs),
    last_message: formatTime(lastUs),
    total_messages: flight.frameCount,
  };
  const segment: Segment = { id: uuidOf(firstUs, [icaoHex, firstUs, "demo"]), ...counted };
  const hasEmergency = flight.emergencyUs <= lastUs;
  const changes = [{ timestamp: counted.first_message, squawk: flight.squawk }];
  if (hasEmergency) changes.push({ timestamp: formatTime(flight.emergencyUs), squawk: "7700" });
  const wake = category.startsWith("A") && WAKE_CATEGORIES[Number(category[1])];
  return {
    _id: segment.id,
    format_version: FLIGHT_FORMAT_VERSION,
    ...counted,
    receiver_sources: ["1090"],
    receivers: [receiver],
    force_archive: false,
    aircraft: {
      icao_hex: icaoHex,
      ...hasAdsb &&
        { emitter_category: category, adsb_version: 2, ...wake && { wake_turbulence_category: wake } },
    },
    ident: flight.callsign,
    operator: null,
    squawk: changes.at(-1)!.squawk,
    squawks: changes.map(({ squawk }) => squawk),
    emergency: hasEmergency && hasAdsb ? "general" : null,
    origin: null,
    destination: null,
    matched_rules: [],
    segments: [segment],
    end_reason: "silence",
    squawk_changes: changes,
    advisories: flight.advisories,
    reception: joinReception([{ ...segment, summary: { receivers: [receiver], reception: [heard] } }]),
    ...movements.length > 0 && { movements },
  };
}

/** The flight as `receiver` would have heard it, with far fewer points, and without reference data. */
export function recordOf(planned: PlannedFlight, receiver: string): PackedFlight {
  const { flight, flight: { pathStartUs, hasAdsb, station, weather }, endUs } = planned;
  flight.stretches.push({ firstUs: pathStartUs, lastUs: pathStartUs, frameCount: 0 });
  flight.countFrames(pathStartUs, 1);
  flight.countFrames(endUs, Math.round((endUs - pathStartUs) / US_PER_SECOND * MODE_S_FRAMES_PER_SECOND));

  const timesUs = pointTimesUs(planned);
  const coverage = newCoverage(station);
  const [positions, velocities]: number[][] = [[], []];
  for (const timeUs of timesUs) {
    const state = flight.stateAt(timeUs);
    const { latitude, longitude, altitudeFt, onGround } = state;
    const signalDbfs = meanSignalDbfs(distanceNm(station, state), altitudeFt, flight.avionics.isEnhanced);
    noteSignal(coverage, signalDbfs);
    // MLAT needs several stations to hear the aircraft, and they do not on the ground.
    if (!hasAdsb && onGround) continue;
    if (hasAdsb) noteRange(coverage, state, onGround ? NaN : altitudeFt, signalDbfs);
    const reportedFt = onGround ? ON_GROUND_FT : Math.round(altitudeFt / 25) * 25;
    const mslFt = onGround || !hasAdsb ? NaN : Math.round(weather.heightMslFt(altitudeFt));
    positions.push(timeUs, latitude, longitude, reportedFt, mslFt, hasAdsb ? NaN : Source.MLAT);
    const verticalFpm = onGround ? NaN : Math.round(state.verticalFpm / 64) * 64;
    velocities.push(timeUs, Math.round(state.speedKt), Math.round(state.trackDeg) % 360, verticalFpm);
  }
  const tracks = tracksOf({
    positions: Float64Array.from(positions),
    velocities: Float64Array.from(velocities),
    readings: packReadings(readingsOf(flight, timesUs)),
  }, true);
  return finishFlight(summaryOf(flight, receiver, receptionOf(receiver, coverage)), rawTracksOf([tracks]));
}

/** A flight in progress, in the public formats. */
import { formatSquawk } from "../decode/report.ts";
import { SIGNAL_STEPS_PER_DB } from "../protocol/batch.ts";
import {
  EMERGENCIES,
  type EndReason,
  FLIGHT_FORMAT_VERSION,
  type FlightSummary,
  type LiveFlight,
  type Segment,
} from "../protocol/flight.ts";
import { SOURCE_TAGS } from "../protocol/frame.ts";
import { type InstrumentValues, POSITION_SOURCES } from "../protocol/radio.ts";
import { Quantity, READINGS } from "../protocol/series.ts";
import { formatTime } from "../protocol/time.ts";
import { ON_GROUND_FT, rounded, unpackValue } from "../protocol/tracks.ts";
import { receptionOf } from "./coverage.ts";
import { advisoriesOf, squawkChangesOf } from "./events.ts";
import type { Flight, Hearing } from "./flight.ts";
import { stretchesOf } from "./presence.ts";
import { joinReception } from "./reception.ts";
import { clockName } from "./station_clocks.ts";
import { provisionalIdOf, uuidOf } from "../protocol/flight_id.ts";

function summarize(flight: Flight, id: string, segments: Segment[], reason: EndReason | null): FlightSummary {
  const { state } = flight;
  const events = state.hearings.map((hearing) => hearing.events);
  return {
    _id: id,
    format_version: FLIGHT_FORMAT_VERSION,
    first_message: formatTime(state.firstUs),
    last_message: formatTime(state.lastUs),
    total_messages: state.frameCount,
    receiver_sources: SOURCE_TAGS.filter((_, index) => state.sourceMask & 1 << index),
    receivers: state.hearings.map(({ receiver }) => receiver).sort(),
    force_archive: state.forceArchive,
    aircraft: { ...state.aircraft },
    ident: flight.ident,
    operator: state.operator,
    squawk: flight.squawk,
    squawks: state.identity.squawks.toSorted((a, b) => a[1] - b[1]).map(([code]) => formatSquawk(code)),
    emergency: EMERGENCIES[state.identity.declaredEmergency - 1] ?? null,
    origin: null,
    destination: null,
    matched_rules: [...state.matchedRules],
    segments,
    end_reason: reason,
    squawk_changes: squawkChangesOf(events, state.identity),
    advisories: advisoriesOf(events),
  };
}

export function closedSummaryOf(flight: Flight, reason: EndReason, ttlUs: number): FlightSummary {
  const { firstUs, lastUs, frameCount, notBeforeUs, notAfterUs } = flight.state;
  const frames = Object.fromEntries(Object.entries(flight.state.frames).sort(([a], [b]) => a < b ? -1 : 1));
  const segment: Segment = {
    id: uuidOf(firstUs, [flight.icaoHex, firstUs, lastUs, frameCount, frames]),
    first_message: formatTime(firstUs),
    last_message: formatTime(lastUs),
    total_messages: frameCount,
    frames,
    ttl_seconds: ttlUs / 1e6,
    ground_ident: flight.state.groundIdent ?? null,
  };
  const { hearings } = flight.state;
  if (hearings.length > 1 || hearings[0].presence.length > 2) {
    segment.heard_us = Object.fromEntries(
      hearings.map(({ receiver, presence }) => [receiver, stretchesOf(presence, firstUs)]),
    );
  }
  if (hearings.length > 1) {
    const stationOf = (stream: string): Hearing | undefined =>
      hearings.find(({ receiver, clocks }) => clockName(receiver, stream) in clocks);
    segment.heard_by = Object.fromEntries(
      Object.keys(frames).flatMap((stream) =>
        stationOf(stream) ? [[stream, stationOf(stream)!.receiver]] : []
      ),
    );
  }
  if (firstUs - notBeforeUs <= ttlUs) segment.not_before = formatTime(notBeforeUs);
  if (notAfterUs - lastUs <= ttlUs) segment.not_after = formatTime(notAfterUs);
  const summary = summarize(flight, segment.id, [segment], reason);
  // A station that heard only an earlier segment is among the hearings too.
  const reception = hearings.filter(({ presence }) => presence.length > 0)
    .map(({ receiver, coverage }) => receptionOf(receiver, coverage));
  summary.reception = joinReception([{ ...segment, summary: { receivers: summary.receivers, reception } }]);
  if (flight.state.station === null && flight.motion.finder.holdsSurfaceFrames) summary.needs_station = true;
  return summary;
}

/** A live flight shows no older value. */
const CURRENT_US = 60e6;

/** The latest confirmed value of each instrument, from whichever station has it. */
function instrumentValuesOf({ instruments, lastUs }: Flight): InstrumentValues {
  const values: Record<string, unknown> = {};
  READINGS.columns.forEach((column, quantity) => {
    let latestUs = lastUs - CURRENT_US;
    if (quantity === Quantity.altitude) return;
    instruments.forEach(({ gauges }) => {
      if (!(gauges.confirmedUs(quantity) >= latestUs)) return;
      latestUs = gauges.confirmedUs(quantity);
      values[column.name] = unpackValue(column, gauges.valueAt(quantity, latestUs, 0), column.steps);
    });
  });
  return values;
}

/** The level of the latest frame at the station that hears the flight best. */
function signalOf({ state: { hearings }, lastUs }: Flight): Pick<LiveFlight, "signal"> {
  const levels = hearings.filter(({ coverage, presence }) =>
    coverage.samples > 0 && lastUs - presence.at(-1)! <= CURRENT_US
  )
    .map(({ coverage }) => coverage.lastSteps / SIGNAL_STEPS_PER_DB);
  return levels.length > 0 ? { signal: Math.max(...levels) } : {};
}

/** A height above sea level comes with a position, while replies keep the barometric altitude beside it up to date. */
const HEIGHT_HOLDS_US = 10e6;

const provisionalIds = new WeakMap<Flight, string>();

export function openSummaryOf(flight: Flight): FlightSummary {
  if (!provisionalIds.has(flight)) {
    provisionalIds.set(flight, provisionalIdOf(flight.icaoHex, flight.firstUs));
  }
  return summarize(flight, provisionalIds.get(flight)!, [], null);
}

export function liveFlightOf(flight: Flight): LiveFlight {
  const { latest } = flight.motion;
  const onGround = flight.motion.onGround || latest.altitudeFt === ON_GROUND_FT;
  const hasHeight = !onGround && !Number.isNaN(latest.altitudeMslFt) &&
    flight.lastUs - latest.positionUs <= HEIGHT_HOLDS_US;
  return Object.assign(openSummaryOf(flight), {
    emergency: flight.emergency,
    icao_hex: flight.icaoHex,
    latitude: rounded(latest.latitude, 1e6),
    longitude: rounded(latest.longitude, 1e6),
    position_at: latest.positionUs >= 0 ? formatTime(latest.positionUs) : null,
    altitude: onGround ? null : rounded(latest.altitudeFt, 1),
    on_ground: onGround,
    velocity: rounded(latest.speedKt, 10),
    heading: rounded(latest.trackDeg, 100),
    vertical_speed: rounded(latest.verticalFpm, 1),
    ...flight.motion.isGnssRate && !Number.isNaN(latest.verticalFpm) &&
      { vertical_speed_source: "gnss" as const },
    ...hasHeight && { altitude_msl: latest.altitudeMslFt + 0 },
    ...latest.source >= 0 && { source: POSITION_SOURCES[latest.source] },
    ...signalOf(flight),
    ...instrumentValuesOf(flight),
  });
}

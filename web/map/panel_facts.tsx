/** What the map's panel says of an aircraft, in groups. A value that is not known is left out. */
import type { ComponentChildren } from "preact";
import { CATEGORY_NAMES } from "../../lib/protocol/categories.ts";
import type { FlightSummary, LiveFlight, LiveRecord } from "../../lib/protocol/flight.ts";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import type { Measure } from "../../lib/protocol/units.ts";
import { units } from "../app/display.ts";
import { capital, clock, count, duration, measure, words } from "../app/format.ts";
import { secondsOf } from "../app/local_time.ts";
import { AirframeLink } from "../history/flight_links.tsx";
import { extremeHeightsOf } from "../history/height_ranges.ts";
import { notedHeight } from "../history/heights.tsx";
import { Tags } from "../ui/basics.tsx";
import { altitudeText, FRESH_SECONDS, heightsOf, type Plane, sightOf } from "./plane.ts";
import { MODE_NAMES, signalText, SOURCE_MEANINGS, SOURCE_NAMES } from "./radio_words.ts";

/** A replayed flight has only its summary and its path, without the latest values that a live flight has. */
export type PanelFlight = Omit<FlightSummary, "segments"> & Partial<LiveRecord>;
type Group = Record<string, ComponentChildren>;

/** By NACp: the aircraft is within this distance of its reported position 95% of the time. */
const ACCURACY_M = [null, 18_520, 7_408, 3_704, 1_852, 926, 556, 185, 93, 30, 10, 3];
const LEVEL_WINGS_DEG = 0.5;
const STRAIGHT_DEG_PER_SECOND = 0.05;

function known(what: Measure | "angle", value: number | null | undefined): string | null {
  if (value === null || value === undefined) return null;
  return what === "angle" ? measure(value, "°") : units().text(what, value);
}

function tags(names: string[] | undefined): ComponentChildren {
  return names?.length ? <Tags names={names} /> : null;
}

function side(value: number): string {
  return value < 0 ? "left" : "right";
}

export function mainFacts(plane: Plane, flight: PanelFlight | null, nowSeconds: number): Group {
  const velocity = flight?.velocities?.at(-1);
  const speedAgeSeconds = velocity ? nowSeconds - secondsOf(velocity.timestamp) : 0;
  return {
    [plane.altitude === "ground" ? "Altitude" : "Barometric altitude"]: plane.altitude !== null &&
      altitudeText(plane.altitude),
    "Above sea level": known("height", plane.altitudeMslFt),
    "Vertical": known("climb", plane.verticalFtPerMinute),
    "Ground speed": known("speed", plane.speedKt),
    "Track": known("angle", plane.trackDegrees),
    "Speed and track heard": speedAgeSeconds > FRESH_SECONDS && `${duration(speedAgeSeconds)} ago`,
    "Squawk": plane.squawk,
    "Earlier squawks": flight?.squawk_changes?.filter(({ timestamp }) => secondsOf(timestamp) <= nowSeconds)
      .slice(0, -1).map(({ squawk }) => squawk).join(", "),
    // A past flight says only that it had an emergency, which may have begun after the moment that is shown.
    [plane.mark === "emergency" ? "Emergency" : "Emergency in this flight"]: flight?.emergency &&
      capital(words(flight.emergency)),
    "Rules": tags(flight?.matched_rules),
  };
}

export function airframeFacts(plane: Plane, flight: PanelFlight | null): Group {
  const { emitterCategory: category, engineCount, engineType } = plane;
  const { aircraft, operator } = flight ?? {};
  return {
    "Address": <AirframeLink hex={plane.hex} />,
    "Registration": plane.registration,
    "Country": aircraft?.country,
    "Type": plane.type,
    "Model": aircraft?.manufacturer_model,
    "Engines": [engineCount, engineType].filter(Boolean).join(" × "),
    "Category": category && [category, CATEGORY_NAMES[category]?.toLowerCase()].filter(Boolean).join(", "),
    "Wake category": capital(aircraft?.wake_turbulence_category ?? ""),
    "Operator": operator && [operator.name, operator.country].filter(Boolean).join(", "),
    "Radio callsign": operator?.callsign,
    "Watch lists": tags(plane.watchlists),
    "Data from": aircraft?.data_sources?.join(", "),
  };
}

function heightFacts(plane: Plane, flight: PanelFlight): Group {
  // The flight is polled less often than the aircraft, which may have passed its lowest or highest altitude since.
  const positions = [...flight.positions ?? [], heightsOf(plane)];
  const { lowest, highest } = extremeHeightsOf({ ...flight, positions });
  return {
    "GNSS height": known("height", flight.gnss_altitude),
    "GNSS less barometric": known("height", flight.gnss_minus_baro),
    "Lowest": lowest && notedHeight(lowest),
    "Highest": highest && notedHeight(highest),
  };
}

export function positionFacts(
  plane: Plane,
  flight: PanelFlight | null,
  nowSeconds: number,
  station: Coordinates | null,
): Group {
  const { latitude, longitude, positionAtSeconds, source } = plane;
  const heights = flight && heightFacts(plane, flight);
  if (latitude === null || longitude === null) return { "Place": "Not known yet", ...heights };
  // The aircraft's claims of accuracy say nothing of a position that others have worked out.
  const { nic, nac_p, nac_v, sil }: Partial<LiveFlight> = source === "mlat" ? {} : flight ?? {};
  const sight = sightOf(plane, station);
  const accuracyM = ACCURACY_M[nac_p ?? 0];
  return {
    "Place": `${latitude.toFixed(4)}, ${longitude.toFixed(4)}`,
    "Age": positionAtSeconds !== null && duration(nowSeconds - positionAtSeconds),
    "Distance": sight && units().distance(sight.distanceM),
    "Bearing": known("angle", sight?.bearingDeg),
    ...heights,
    "Fastest": known("speed", flight?.max_velocity),
    "Source": source && `${SOURCE_NAMES[source]}, ${SOURCE_MEANINGS[source]}`,
    "Accuracy": accuracyM && `Within ${units().distance(accuracyM)}`,
    "Quality codes": Object.entries({ NIC: nic, NACp: nac_p, NACv: nac_v, SIL: sil })
      .filter(([, code]) => code !== undefined).map(([name, code]) => `${name}\u00a0${code}`).join(", "),
  };
}

export function instrumentGroups(flight: PanelFlight): Record<string, Group> {
  const { roll, track_rate: turn, nav_modes: modes, qnh } = flight;
  return {
    "Through the air": {
      "Indicated airspeed": known("speed", flight.indicated_airspeed),
      "True airspeed": known("speed", flight.true_airspeed),
      "Mach": flight.mach?.toFixed(2),
      "Magnetic heading": known("angle", flight.magnetic_heading),
      "Bank": roll !== undefined &&
        (Math.abs(roll) < LEVEL_WINGS_DEG ? "Level" : `${measure(Math.abs(roll), "°")} ${side(roll)}`),
      "Turn": turn !== undefined &&
        (Math.abs(turn) < STRAIGHT_DEG_PER_SECOND ? "None" : `${Math.abs(turn).toFixed(1)}°/s ${side(turn)}`),
    },
    "Autopilot": {
      "Selected altitude": known("height", flight.selected_altitude),
      "Selected heading": known("angle", flight.selected_heading),
      "Altimeter (QNH)": qnh !== undefined && `${qnh.toFixed(1)} hPa`,
      "Modes": modes && (modes.map((mode) => MODE_NAMES[mode] ?? mode).join(", ") || "None"),
    },
    "Weather at the aircraft": {
      "Wind": known("speed", flight.wind_speed),
      "Wind from": known("angle", flight.wind_direction),
      "Temperature": flight.temperature !== undefined && units().temperature(flight.temperature),
    },
  };
}

export function receptionFacts(
  plane: Plane,
  flight: PanelFlight | null,
  nowSeconds: number,
  zone: string,
): Group {
  return {
    "First heard": flight && clock(Date.parse(flight.first_message), zone),
    "Last heard": `${duration(nowSeconds - plane.heardAtSeconds)} ago`,
    "Signal": flight?.signal !== undefined && signalText(flight.signal),
    "Frames": flight && count(flight.total_messages),
    "Received as": flight?.receiver_sources.join(", "),
    "ADS-B version": flight?.aircraft.adsb_version?.toString(),
    "Heard by": plane.stations.join(", "),
  };
}

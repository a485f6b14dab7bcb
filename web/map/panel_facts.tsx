/** What the map's panel says of an aircraft, in groups. A value that is not known is left out. */
import type { ComponentChildren } from "preact";
import type { FlightRecord, FlightSummary, LiveFlight } from "../../lib/protocol/flight.ts";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { distanceNm } from "../../lib/protocol/sphere.ts";
import { count, duration, measure } from "../app/format.ts";
import { AirframeLink, routeOf } from "../history/flight_table.tsx";
import { Tags } from "../ui/basics.tsx";
import { altitudeText, FRESH_SECONDS, type Plane, secondsOf } from "./plane.ts";
import { MODE_NAMES, signalText, SOURCE_MEANINGS, SOURCE_NAMES } from "./radio_words.ts";

export type LiveRecord = LiveFlight & FlightRecord;
/** A flight of the past has its summary, and none of the latest values. */
export type PanelFlight = Omit<FlightSummary, "segments"> & Partial<LiveRecord>;
type Group = Record<string, ComponentChildren>;

/** By NACp: the aircraft is within this distance of its reported position 95% of the time. */
const ACCURACY_M = [null, 18_520, 7_408, 3_704, 1_852, 926, 556, 185, 93, 30, 10, 3];
const LEVEL_WINGS_DEG = 0.5;
const STRAIGHT_DEG_PER_SECOND = 0.05;

function known(value: number | null | undefined, unit: string): string | null {
  return value === null || value === undefined ? null : measure(value, unit);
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
    "Above sea level": known(plane.altitudeMslFt, "ft"),
    "Vertical": known(plane.verticalFtPerMinute, "ft/min"),
    "Ground speed": known(plane.speedKt, "kt"),
    "Track": known(plane.trackDegrees, "°"),
    "Speed and track heard": speedAgeSeconds > FRESH_SECONDS && `${duration(speedAgeSeconds)} ago`,
    "Squawk": plane.squawk,
    "Address": <AirframeLink hex={plane.hex} />,
    "Registration": plane.registration,
    "Aircraft": flight?.aircraft.manufacturer_model ?? plane.type,
    "Operator": flight?.operator?.name,
    "Route": flight && routeOf(flight),
    "Country": flight?.aircraft.country,
    "Rules": Boolean(flight?.matched_rules.length) && <Tags names={flight!.matched_rules} />,
  };
}

export function positionFacts(
  { latitude, longitude, positionAt, source }: Plane,
  flight: PanelFlight | null,
  nowSeconds: number,
  station: Coordinates | null,
): Group {
  if (latitude === null || longitude === null) return { "Place": "Not known yet" };
  // The aircraft's claims of accuracy say nothing of a position that others have worked out.
  const { nic, nac_p, nac_v, sil }: Partial<LiveFlight> = source === "mlat" ? {} : flight ?? {};
  const accuracyM = ACCURACY_M[nac_p ?? 0];
  return {
    "Place": `${latitude.toFixed(2)}, ${longitude.toFixed(2)}`,
    "Age": positionAt !== null && duration(nowSeconds - positionAt),
    "Distance": station && measure(distanceNm(station, { latitude, longitude }), "NM"),
    "Source": source && `${SOURCE_NAMES[source]}, ${SOURCE_MEANINGS[source]}`,
    "Accuracy": accuracyM && `Within ${measure(accuracyM, "m")}`,
    "Quality codes": Object.entries({ NIC: nic, NACp: nac_p, NACv: nac_v, SIL: sil })
      .filter(([, code]) => code !== undefined).map(([name, code]) => `${name}\u00a0${code}`).join(", "),
  };
}

export function instrumentGroups(flight: PanelFlight): Record<string, Group> {
  const { roll, track_rate: turn, nav_modes: modes, qnh } = flight;
  return {
    "Through the air": {
      "Indicated airspeed": known(flight.indicated_airspeed, "kt"),
      "True airspeed": known(flight.true_airspeed, "kt"),
      "Mach": flight.mach?.toFixed(2),
      "Magnetic heading": known(flight.magnetic_heading, "°"),
      "Bank": roll !== undefined &&
        (Math.abs(roll) < LEVEL_WINGS_DEG ? "Level" : `${measure(Math.abs(roll), "°")} ${side(roll)}`),
      "Turn": turn !== undefined &&
        (Math.abs(turn) < STRAIGHT_DEG_PER_SECOND ? "None" : `${Math.abs(turn).toFixed(1)}°/s ${side(turn)}`),
    },
    "Autopilot": {
      "Selected altitude": known(flight.selected_altitude, "ft"),
      "Selected heading": known(flight.selected_heading, "°"),
      "Altimeter (QNH)": qnh !== undefined && `${qnh.toFixed(1)} hPa`,
      "Modes": modes && (modes.map((mode) => MODE_NAMES[mode] ?? mode).join(", ") || "None"),
    },
    "Weather at the aircraft": {
      "Wind": known(flight.wind_speed, "kt"),
      "Wind from": known(flight.wind_direction, "°"),
      "Temperature": known(flight.temperature, "°C"),
    },
  };
}

export function receptionFacts(plane: Plane, flight: PanelFlight | null, nowSeconds: number): Group {
  return {
    "Last heard": `${duration(nowSeconds - plane.heardAt)} ago`,
    "Signal": flight?.signal !== undefined && signalText(flight.signal),
    "Frames": flight && count(flight.total_messages),
    "Heard by": plane.stations.join(", "),
  };
}

/** A flight in progress as an entry of readsb's aircraft.json. What is not known is undefined, and JSON leaves it out. */
import type { Emergency, LiveFlight } from "./flight.ts";
import type { Coordinates } from "./frame.ts";
import type { PositionSource } from "./radio.ts";
import type { ReadsbAircraft } from "./schemas/readsb.ts";
import { bearingDeg, distanceNm } from "./sphere.ts";
import { rounded } from "./tracks.ts";
import { ZERO_CELSIUS_K } from "./units.ts";

/** readsb lists an aircraft while it has a position or a message that is younger than these. */
const POSITION_HOLDS_SECONDS = 60;
const MESSAGE_HOLDS_SECONDS = 30;
const MILITARY_FLAG = 1;
const CALLSIGN_LENGTH = 8;

const EMERGENCY_NAMES: Record<Emergency, string> = {
  general: "general",
  medical: "lifeguard",
  minimum_fuel: "minfuel",
  no_communications: "nordo",
  unlawful_interference: "unlawful",
  downed: "downed",
};

/** The radius of containment for each NIC (DO-260B, table 2-69). NIC 6 stands for any of three radii. */
const CONTAINMENT_M = [undefined, 37_040, 14_816, 7_408, 3_704, 1_852, undefined, 371, 186, 75, 25, 8];

/** The keys that come with a position, and so from wherever the position came. */
const MOTION_KEYS = ["gs", "track", "baro_rate", "geom_rate", "lat", "lon", "nic", "rc"] as const;

function toSteps(value: number | null | undefined, steps: number): number | undefined {
  return rounded(value ?? NaN, steps) ?? undefined;
}

/** readsb names an aircraft after its position's source, and calls one with no position Mode S. */
function typeOf(icaoHex: string, source: PositionSource | undefined): string {
  const isIcao = !icaoHex.startsWith("~");
  if (source === undefined) return isIcao ? "mode_s" : "other";
  return source === "mlat" || source === "other" ? source : `${source}_${isIcao ? "icao" : "other"}`;
}

function airDataOf(flight: LiveFlight): Partial<ReadsbAircraft> {
  const { mach = NaN, temperature = NaN } = flight;
  return {
    ias: flight.indicated_airspeed,
    tas: flight.true_airspeed,
    mach: flight.mach,
    wd: flight.wind_direction,
    ws: flight.wind_speed,
    oat: flight.temperature,
    // Air that is brought to rest warms by a fifth of the Mach number's square.
    tat: toSteps((temperature + ZERO_CELSIUS_K) * (1 + mach * mach / 5) - ZERO_CELSIUS_K, 1),
    track_rate: flight.track_rate,
    roll: flight.roll,
    mag_heading: flight.magnetic_heading,
    nav_qnh: flight.qnh,
    nav_altitude_mcp: flight.selected_altitude,
    nav_heading: flight.selected_heading,
    nav_modes: flight.nav_modes,
  };
}

function placeOf(
  flight: LiveFlight,
  place: Coordinates,
  station: Coordinates | null,
): Partial<ReadsbAircraft> {
  return {
    lat: place.latitude,
    lon: place.longitude,
    nic: flight.nic,
    rc: CONTAINMENT_M[flight.nic ?? 0],
    ...station && {
      r_dst: toSteps(distanceNm(station, place), 1_000),
      r_dir: Math.round((bearingDeg(station, place) + 360) * 10) % 3_600 / 10,
    },
  };
}

/** Null for an aircraft that has been silent too long. A flight from the first release lacks the newer fields. */
export function readsbAircraftOf(
  flight: LiveFlight,
  nowMs: number,
  station: Coordinates | null,
): ReadsbAircraft | null {
  const { aircraft, latitude, longitude, position_at, altitude, gnss_minus_baro = NaN } = flight;
  const secondsSince = (time: string): number => Math.max(0, nowMs - Date.parse(time)) / 1_000;
  const seenSeconds = secondsSince(flight.last_message);
  const place = latitude !== null && longitude !== null && position_at !== null
    ? { latitude, longitude, seen_pos: secondsSince(position_at) }
    : null;
  const isStale = place !== null && place.seen_pos > POSITION_HOLDS_SECONDS;
  const isPlaced = place !== null && !isStale;
  if (!isPlaced && seenSeconds > MESSAGE_HOLDS_SECONDS) return null;

  const source = isPlaced ? flight.source ?? "adsb" : undefined;
  const entry: ReadsbAircraft = {
    hex: flight.icao_hex.toLowerCase(),
    type: typeOf(flight.icao_hex, source),
    flight: flight.ident?.padEnd(CALLSIGN_LENGTH),
    r: aircraft.registration,
    t: aircraft.type_designator,
    dbFlags: aircraft.military ? MILITARY_FLAG : undefined,
    desc: aircraft.manufacturer_model,
    alt_baro: flight.on_ground ? "ground" : altitude ?? undefined,
    alt_geom: toSteps((altitude ?? NaN) + gnss_minus_baro, 1) ?? flight.gnss_altitude,
    // Velocities are sent as often as positions, so a stale position means a stale velocity.
    ...!isStale && {
      gs: flight.velocity ?? undefined,
      track: flight.heading ?? undefined,
      [flight.vertical_speed_source === "gnss" ? "geom_rate" : "baro_rate"]: flight.vertical_speed ??
        undefined,
    },
    ...airDataOf(flight),
    squawk: flight.squawk ?? undefined,
    emergency: flight.emergency ? EMERGENCY_NAMES[flight.emergency] : undefined,
    category: aircraft.emitter_category,
    ...isPlaced && { ...placeOf(flight, place, station), seen_pos: place.seen_pos },
    ...isStale && { lastPosition: { lat: place.latitude, lon: place.longitude, seen_pos: place.seen_pos } },
    version: aircraft.adsb_version,
    nac_p: flight.nac_p,
    nac_v: flight.nac_v,
    sil: flight.sil,
    mlat: [],
    tisb: [],
    messages: flight.total_messages,
    seen: toSteps(seenSeconds, 10)!,
    rssi: toSteps(flight.signal, 10),
  };
  if (source === "mlat" || source === "tisb") {
    entry[source] = MOTION_KEYS.filter((key) => entry[key] !== undefined);
  }
  return entry;
}

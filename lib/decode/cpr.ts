/** Compact position reporting (ICAO Doc 9871, C.2.6). Stateless; results go into `out`, to allocate nothing. */
import type { Coordinates } from "../protocol/frame.ts";

const STEPS = 2 ** 17;

/** `ZONE_EDGES[n]` is the latitude beyond which there are fewer than n longitude zones. */
const ZONE_EDGES = Float64Array.from({ length: 60 }, (_, zones) => {
  if (zones < 2) return Infinity;
  if (zones === 2) return 87;
  return Math.acos(Math.sqrt((1 - Math.cos(Math.PI / 30)) / (1 - Math.cos(2 * Math.PI / zones)))) * 180 /
    Math.PI;
});
const ZONES_AT_DEGREE = Uint8Array.from(
  { length: 91 },
  (_, degree) => ZONE_EDGES.findLastIndex((edge) => degree <= edge),
);

/** The standard's NL function. */
export function longitudeZones(latitude: number): number {
  const magnitude = Math.abs(latitude);
  let zones = ZONES_AT_DEGREE[magnitude | 0];
  while (magnitude > ZONE_EDGES[zones]) zones--;
  return zones;
}

function modulo(value: number, divisor: number): number {
  return value - divisor * Math.floor(value / divisor);
}

export function wrapLongitude(degrees: number): number {
  return degrees >= -180 && degrees < 180 ? degrees : modulo(degrees + 180, 360) - 180;
}

/** Of the values that repeat every `zoneDeg`, the one nearest to the reference. */
function nearest(fraction: number, zoneDeg: number, referenceDeg: number): number {
  // One rounding, where the standard has two that disagree when the reference lies on a zone's edge.
  return zoneDeg * (Math.round(referenceDeg / zoneDeg - fraction) + fraction);
}

export interface CprFrame {
  /** 0 even, 1 odd. */
  encoding: number;
  encodedLatitude: number;
  encodedLongitude: number;
  onGround: boolean;
}

/** Right only when the aircraft is within half a zone of `reference`: 180 NM, or 45 NM on the ground. */
export function decodeLocal(frame: CprFrame, reference: Coordinates, out: Coordinates): boolean {
  const spanDeg = frame.onGround ? 90 : 360;
  const latitude = nearest(
    frame.encodedLatitude / STEPS,
    spanDeg / (60 - frame.encoding),
    reference.latitude,
  );
  if (Math.abs(latitude) > 90) return false;
  const zones = Math.max(longitudeZones(latitude) - frame.encoding, 1);
  out.longitude = wrapLongitude(
    nearest(frame.encodedLongitude / STEPS, spanDeg / zones, reference.longitude),
  );
  out.latitude = latitude;
  return true;
}

/**
 * The position of `frame`, from it and one of the other parity. A surface pair repeats every 90 degrees, so
 * it needs `quadrant`: any point within 45 degrees. False when the two lie in different longitude zones.
 */
export function decodePair(
  frame: CprFrame,
  other: CprFrame,
  quadrant: Coordinates | null,
  out: Coordinates,
): boolean {
  const [even, odd] = frame.encoding === 0 ? [frame, other] : [other, frame];
  if (frame.onGround && !quadrant) return false;
  const spanDeg = frame.onGround ? 90 : 360;
  const centre = frame.onGround && quadrant ? quadrant : { latitude: 0, longitude: 0 };

  const row = Math.round((59 * even.encodedLatitude - 60 * odd.encodedLatitude) / STEPS);
  const latitudeOf = ({ encoding, encodedLatitude }: CprFrame): number => {
    const zones = 60 - encoding;
    return nearest((modulo(row, zones) + encodedLatitude / STEPS) / zones, spanDeg, centre.latitude);
  };
  const latitude = latitudeOf(frame);
  const otherLatitude = latitudeOf(other);
  if (Math.abs(latitude) > 90 || Math.abs(otherLatitude) > 90) return false;
  const evenZones = longitudeZones(latitude);
  if (evenZones !== longitudeZones(otherLatitude)) return false;

  const column = Math.round(
    (even.encodedLongitude * (evenZones - 1) - odd.encodedLongitude * evenZones) / STEPS,
  );
  const zones = Math.max(evenZones - frame.encoding, 1);
  const fraction = (modulo(column, zones) + frame.encodedLongitude / STEPS) / zones;
  out.longitude = wrapLongitude(nearest(fraction, spanDeg, centre.longitude));
  out.latitude = latitude;
  return true;
}

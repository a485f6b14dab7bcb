/** The lines behind aircraft: the whole track of one flight, and the short trail of every aircraft. */
import {
  type Trail,
  TRAIL_GAP_SECONDS,
  TRAIL_SECONDS,
  TRAIL_STEP_SECONDS,
} from "../../lib/protocol/console.ts";
import type { Position } from "../../lib/protocol/flight.ts";
import { secondsOf } from "../app/local_time.ts";
import { unwrapped, worldX, worldY } from "./geometry.ts";
import { type Altitude, isRelayed, type Plane, shownAltitude, shownAltitudeAt } from "./plane.ts";

/** A point of a line, in world coordinates. */
export interface TrackPoint {
  x: number;
  y: number;
  altitude: Altitude;
  /**
   * How the leg that leads to this point is known: "relayed" by others, or "unheard" across a gap. Absent when the
   * aircraft itself reported the point.
   */
  leg?: "relayed" | "unheard";
}

export function trackOf(positions: Position[]): TrackPoint[] {
  let previous = positions[0]?.longitude;
  let previousSeconds = Infinity;
  return positions.map((position): TrackPoint => {
    const { timestamp, latitude, longitude, source } = position;
    previous = unwrapped(longitude, previous);
    const seconds = secondsOf(timestamp);
    const leg = seconds - previousSeconds > TRAIL_GAP_SECONDS ? "unheard" : source && "relayed";
    previousSeconds = seconds;
    return { x: worldX(previous), y: worldY(latitude), altitude: shownAltitudeAt(position), leg };
  });
}

/** The track, continued to where the aircraft is now. A track is loaded less often than the aircraft's position. */
export function extended(track: TrackPoint[], plane: Plane | undefined): TrackPoint[] {
  if (!plane || plane.latitude === null || plane.longitude === null) return track;
  const [x, y] = [worldX(plane.longitude), worldY(plane.latitude)];
  return [...track, { x, y, altitude: shownAltitude(plane), leg: isRelayed(plane) ? "relayed" : undefined }];
}

type TrailPoint = TrackPoint & { atSeconds: number };

function extend(trail: TrailPoint[], point: TrailPoint): void {
  const sinceSeconds = point.atSeconds - (trail.at(-1)?.atSeconds ?? -Infinity);
  if (sinceSeconds < TRAIL_STEP_SECONDS) return;
  // After a pause, as when the tab was hidden or the positions stopped, a straight line would be a guess.
  if (sinceSeconds > TRAIL_GAP_SECONDS) trail.length = 0;
  trail.push(point);
  while (point.atSeconds - trail[0].atSeconds > TRAIL_SECONDS) trail.shift();
}

/** The last four minutes of each aircraft: what the server had when the map opened, and each position since. */
export class Trails {
  #trails = new Map<string, TrailPoint[]>();

  of(hex: string): TrackPoint[] {
    return this.#trails.get(hex) ?? [];
  }

  /** Puts the server's trails before the points that have been gathered since. */
  fill(trails: Trail[]): void {
    for (const { icao_hex: hex, points } of trails) {
      const trail = points.map(([atSeconds, latitude, longitude, altitude]): TrailPoint => (
        { x: worldX(longitude), y: worldY(latitude), altitude, atSeconds }
      ));
      for (const point of this.#trails.get(hex) ?? []) extend(trail, point);
      this.#trails.set(hex, trail);
    }
  }

  /** Aircraft that are no longer listed are forgotten. */
  update(planes: Plane[]): void {
    const old = this.#trails;
    this.#trails = new Map();
    for (const plane of planes) {
      const { hex, latitude, longitude, heardAtSeconds, positionAtSeconds } = plane;
      if (latitude === null || longitude === null) continue;
      const trail = old.get(hex) ?? [];
      this.#trails.set(hex, trail);
      extend(trail, {
        x: worldX(longitude),
        y: worldY(latitude),
        altitude: shownAltitude(plane),
        atSeconds: positionAtSeconds ?? heardAtSeconds,
      });
    }
  }
}

import type { Position } from "../../lib/protocol/flight.ts";
import { unwrapped, worldX, worldY } from "./geometry.ts";
import { type Altitude, isRelayed, type Plane, secondsOf } from "./plane.ts";

const STEP_SECONDS = 4;
const MAX_POINTS = 60;
const LONGEST_GAP_SECONDS = 60;

/** In world coordinates. */
export interface TrackPoint {
  x: number;
  y: number;
  altitude: Altitude;
  /** The way to this point, unless the aircraft itself reported it: others did, or nobody did. */
  leg?: "relayed" | "unheard";
}

export function trackOf(positions: Position[]): TrackPoint[] {
  let previous = positions[0]?.longitude;
  let previousSeconds = Infinity;
  return positions.map(({ timestamp, latitude, longitude, altitude, on_ground, source }): TrackPoint => {
    previous = unwrapped(longitude, previous);
    const seconds = secondsOf(timestamp);
    const leg = seconds - previousSeconds > LONGEST_GAP_SECONDS ? "unheard" : source && "relayed";
    previousSeconds = seconds;
    return { x: worldX(previous), y: worldY(latitude), altitude: on_ground ? "ground" : altitude, leg };
  });
}

/** A track has fewer points than an aircraft has places, so it is drawn on to where the aircraft is now. */
export function extended(track: TrackPoint[], plane: Plane | undefined): TrackPoint[] {
  if (!plane || plane.latitude === null || plane.longitude === null) return track;
  const [x, y] = [worldX(plane.longitude), worldY(plane.latitude)];
  return [...track, { x, y, altitude: plane.altitude, leg: isRelayed(plane) ? "relayed" : undefined }];
}

/** The last four minutes of each aircraft, gathered while the map is open. */
export class Trails {
  #trails = new Map<string, { placedAt: number; points: TrackPoint[] }>();

  of(hex: string): TrackPoint[] {
    return this.#trails.get(hex)?.points ?? [];
  }

  /** Aircraft that are no longer listed are forgotten. */
  update(planes: Plane[]): void {
    const old = this.#trails;
    this.#trails = new Map();
    for (const { hex, latitude, longitude, altitude, heardAt, positionAt } of planes) {
      if (latitude === null || longitude === null) continue;
      const placedAt = positionAt ?? heardAt;
      const trail = old.get(hex) ?? { placedAt: -Infinity, points: [] };
      this.#trails.set(hex, trail);
      if (placedAt - trail.placedAt < STEP_SECONDS) continue;
      // After a pause, as when the tab was hidden or the positions stopped, a straight line would be a guess.
      if (placedAt - trail.placedAt > LONGEST_GAP_SECONDS) trail.points = [];
      trail.placedAt = placedAt;
      if (trail.points.push({ x: worldX(longitude), y: worldY(latitude), altitude }) > MAX_POINTS) {
        trail.points.shift();
      }
    }
  }
}

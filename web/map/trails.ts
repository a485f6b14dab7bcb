import type { Position } from "../../lib/protocol/flight.ts";
import { unwrapped, worldX, worldY } from "./geometry.ts";
import type { Altitude, Plane } from "./plane.ts";

const STEP_SECONDS = 4;
const MAX_POINTS = 60;
const LONGEST_GAP_SECONDS = 60;

/** In world coordinates. */
export interface TrackPoint {
  x: number;
  y: number;
  altitude: Altitude;
}

export function trackOf(positions: Position[]): TrackPoint[] {
  let previous = positions[0]?.longitude;
  return positions.map(({ latitude, longitude, altitude, on_ground }) => {
    previous = unwrapped(longitude, previous);
    return { x: worldX(previous), y: worldY(latitude), altitude: on_ground ? "ground" : altitude };
  });
}

/** The last four minutes of each aircraft, gathered while the map is open. */
export class Trails {
  #trails = new Map<string, { heardAt: number; points: TrackPoint[] }>();

  of(hex: string): TrackPoint[] {
    return this.#trails.get(hex)?.points ?? [];
  }

  /** Aircraft that are no longer listed are forgotten. */
  update(planes: Plane[]): void {
    const old = this.#trails;
    this.#trails = new Map();
    for (const { hex, latitude, longitude, altitude, heardAt } of planes) {
      if (latitude === null || longitude === null) continue;
      const trail = old.get(hex) ?? { heardAt: -Infinity, points: [] };
      this.#trails.set(hex, trail);
      if (heardAt - trail.heardAt < STEP_SECONDS) continue;
      // After a pause, as when the tab was hidden, a straight line would be a guess.
      if (heardAt - trail.heardAt > LONGEST_GAP_SECONDS) trail.points = [];
      trail.heardAt = heardAt;
      if (trail.points.push({ x: worldX(longitude), y: worldY(latitude), altitude }) > MAX_POINTS) {
        trail.points.shift();
      }
    }
  }
}

import { formatAddress } from "../protocol/frame.ts";
import { formatTime, US_PER_SECOND } from "../protocol/time.ts";
import type { FlightKind } from "./airspace.ts";
import type { Identity } from "./identity.ts";
import { interpolate, type State, type Waypoint } from "./path.ts";

/** What really happened to one simulated flight. The times and counts grow with each frame that it sends. */
export class TrueFlight {
  readonly address: number;
  readonly icaoHex: string;
  readonly callsign: string;
  readonly squawk: string;
  readonly category: string;
  firstUs = NaN;
  lastUs = NaN;
  frameCount = 0;
  positionCount = 0;
  /** When its squawk changes to 7700. */
  emergencyUs = Infinity;

  /** `pathStartUs` is the time of the first waypoint, which may lie before the first frame. */
  constructor(
    identity: Identity,
    readonly kind: FlightKind,
    readonly path: readonly Waypoint[],
    readonly pathStartUs: number,
  ) {
    this.address = identity.address;
    this.icaoHex = formatAddress(identity.address);
    this.callsign = identity.callsign;
    this.squawk = identity.squawk;
    this.category = identity.category;
  }

  /** Where it was, exactly as a position or velocity frame of that time says. */
  stateAt(timeUs: number): State {
    const seconds = (timeUs - this.pathStartUs) / US_PER_SECOND;
    const next = this.path.findIndex((waypoint) => waypoint.seconds > seconds);
    const to = next < 0 ? this.path.length - 1 : Math.max(1, next);
    return interpolate(this.path[to - 1], this.path[to], seconds);
  }

  /** One line of a truth file, with the flight record's names. The track is straight between its points. */
  toJSON(): Record<string, unknown> {
    const turnsUs = this.path.map(({ seconds }) => Math.round(this.pathStartUs + seconds * US_PER_SECOND))
      .filter((timeUs) => timeUs > this.firstUs && timeUs < this.lastUs);
    return {
      icao_hex: this.icaoHex,
      ident: this.callsign,
      squawk: this.squawk,
      category: this.category,
      kind: this.kind,
      first_message: formatTime(this.firstUs),
      last_message: formatTime(this.lastUs),
      total_messages: this.frameCount,
      position_messages: this.positionCount,
      emergency_at: this.emergencyUs <= this.lastUs ? formatTime(this.emergencyUs) : null,
      track: [this.firstUs, ...turnsUs, this.lastUs].map((timeUs) => {
        const state = this.stateAt(timeUs);
        return {
          timestamp: formatTime(timeUs),
          latitude: Number(state.latitude.toFixed(6)),
          longitude: Number(state.longitude.toFixed(6)),
          altitude: Math.round(state.altitudeFt),
          velocity: Math.round(state.speedKt),
          heading: Math.round(state.trackDeg) % 360,
          on_ground: state.onGround,
        };
      }),
    };
  }
}

/** What an aircraft's instruments show. All of it follows from the path and the weather, and nothing from chance. */
import type { NavMode } from "../protocol/radio.ts";
import { METRES_PER_FOOT, METRES_PER_NM, RADIANS, wrapDeg } from "../protocol/sphere.ts";
import { geoidFt } from "../tracking/geoid.ts";
import { declinationDeg } from "../tracking/wind.ts";
import { interpolate, type State, type Waypoint } from "./path.ts";
import { pressureFall, STANDARD_K, type Weather } from "./weather.ts";

/** The speed of sound at the standard temperature of sea level. */
const SOUND_KT = 661.4786;
const GRAVITY_KT_PER_SECOND = 9.80665 * 3_600 / METRES_PER_NM;
const FPM_PER_KT = METRES_PER_NM / METRES_PER_FOOT / 60;
/** A great circle bends the track far more slowly than this, and any turn of a path far faster. */
const TURNING_DEG_PER_SECOND = 0.5;

/** The airspeeds are null on the ground, and the heading where a compass is of no use. */
export interface AirData {
  trueAirspeedKt: number | null;
  indicatedAirspeedKt: number | null;
  mach: number | null;
  magneticHeadingDeg: number | null;
  rollDeg: number;
  trackRateDegPerSecond: number;
}

/** What is set on the autopilot. Without an autopilot there is only an altitude, for an alerter. */
export interface Panel {
  selectedAltitudeFt: number;
  selectedHeadingDeg: number | null;
  modes: NavMode[] | null;
}

/** A leg is named by the index of the waypoint at which it ends. */
export class Avionics {
  #panel: Panel | null = null;
  #panelLeg = 0;

  /** `isEnhanced`: the aircraft has an autopilot, and fills the registers of enhanced surveillance. */
  constructor(
    private readonly path: readonly Waypoint[],
    private readonly weather: Weather,
    private readonly dateUs: number,
    readonly isEnhanced: boolean,
  ) {}

  /** The height above the WGS 84 ellipsoid. */
  gnssHeightFt(state: State): number {
    return this.weather.heightMslFt(state.altitudeFt) + geoidFt(state);
  }

  airData(state: State, leg: number): AirData {
    const { weather } = this;
    const { altitudeFt, speedKt, onGround } = state;
    const trackRateDegPerSecond = this.#trackRate(leg);
    if (onGround) {
      return {
        trueAirspeedKt: null,
        indicatedAirspeedKt: null,
        mach: null,
        magneticHeadingDeg: this.#magneticDeg(state, state.trackDeg),
        rollDeg: 0,
        trackRateDegPerSecond,
      };
    }
    // The aircraft's motion through the air, along its track and to the right of it.
    const windKt = weather.windKt(altitudeFt);
    const windAngle = (weather.windFromDeg(altitudeFt) - state.trackDeg) * RADIANS;
    const aheadKt = speedKt + windKt * Math.cos(windAngle);
    const rightKt = windKt * Math.sin(windAngle);
    const trueAirspeedKt = Math.sqrt(aheadKt ** 2 + rightKt ** 2 + (state.verticalFpm / FPM_PER_KT) ** 2);
    const mach = trueAirspeedKt / SOUND_KT / Math.sqrt(weather.temperatureK(altitudeFt) / STANDARD_K);
    // The pitot tube's pressure as a share of sea level's, and the speed that would give it at sea level.
    const pitotShare = ((1 + mach * mach / 5) ** 3.5 - 1) / Math.exp(pressureFall(altitudeFt));
    return {
      trueAirspeedKt,
      indicatedAirspeedKt: SOUND_KT * Math.sqrt(5 * (1 + pitotShare) ** (1 / 3.5) - 5),
      mach,
      magneticHeadingDeg: this.#magneticDeg(state, state.trackDeg + Math.atan2(rightKt, aheadKt) / RADIANS),
      rollDeg: Math.atan(speedKt * trackRateDegPerSecond * RADIANS / GRAVITY_KT_PER_SECOND) / RADIANS,
      trackRateDegPerSecond,
    };
  }

  panel(leg: number): Panel {
    if (this.#panel !== null && leg === this.#panelLeg) return this.#panel;
    const { path } = this;
    let target = this.#levelOff(leg);
    const isLanding = this.#isDown(target) || path[target].movement?.kind === "go_around";
    // A crew does not select the runway: the altitude from which the approach began stays set.
    if (isLanding) {
      while (target > 0 && (this.#isDown(target) || this.#slope(target) < 0)) target--;
    }
    const altitudeFt = this.weather.altimeterFt(path[target].altitudeFt);
    this.#panelLeg = leg;
    return this.#panel = {
      selectedAltitudeFt: Math.max(0, Math.round(altitudeFt / 100) * 100),
      selectedHeadingDeg: this.isEnhanced ? this.#rollOutDeg(leg) : null,
      modes: this.isEnhanced ? this.#modes(leg, isLanding) : null,
    };
  }

  #modes(leg: number, isLanding: boolean): NavMode[] {
    if (this.path[leg - 1].onGround && this.path[leg].onGround) return ["tcas"];
    if (isLanding) return ["autopilot", "approach", "tcas"];
    return ["autopilot", this.#slope(leg) === 0 ? "althold" : "vnav", "lnav", "tcas"];
  }

  /** The waypoint at which the leg's climb or descent ends. Before a take-off, that of the first climb. */
  #levelOff(leg: number): number {
    const last = this.path.length - 1;
    let end = leg;
    while (end < last && this.#isDown(end) && this.#slope(end) === 0) end++;
    const slope = this.#slope(end);
    while (slope !== 0 && end < last && this.#slope(end + 1) === slope) end++;
    return end;
  }

  /** The magnetic heading, in whole degrees, at the end of the leg or of the turn that the leg is part of. */
  #rollOutDeg(leg: number): number | null {
    const { path } = this;
    const isTurning = (at: number): boolean => Math.abs(this.#trackRate(at)) > TURNING_DEG_PER_SECOND;
    let end = leg;
    while (end < path.length - 1 && isTurning(end) && isTurning(end + 1)) end++;
    const { magneticHeadingDeg } = this.airData(
      interpolate(path[end - 1], path[end], path[end].seconds),
      end,
    );
    return magneticHeadingDeg === null ? null : Math.round(magneticHeadingDeg) % 360;
  }

  #isDown(at: number): boolean {
    return this.path[at].onGround || this.path[at].hidesGround === true;
  }

  #slope(leg: number): number {
    return Math.sign(this.path[leg].altitudeFt - this.path[leg - 1].altitudeFt);
  }

  #trackRate(leg: number): number {
    const [from, to] = [this.path[leg - 1], this.path[leg]];
    return wrapDeg(to.trackDeg - from.trackDeg) / (to.seconds - from.seconds);
  }

  #magneticDeg(state: State, trueDeg: number): number | null {
    const degrees = (trueDeg - declinationDeg(state, this.dateUs) + 720) % 360;
    return Number.isNaN(degrees) ? null : degrees;
  }
}

/** How a report gives its position. */
export const Encoding = { NONE: -1, EVEN: 0, ODD: 1, DEGREES: 2 } as const;

/**
 * What one frame says. An unknown measure is NaN and an unknown code -1. One object is cleared and
 * filled for frame after frame, so that decoding allocates nothing.
 */
export class Report {
  /** The frame's parity is the address, so damage can pass unnoticed: DF0/4/5/16/20/21. */
  isReply = false;
  ident: string | null = null;
  /** Four octal digits, as a 12-bit number. */
  squawk = -1;
  /** Barometric. */
  altitudeFt = NaN;
  encoding: number = Encoding.NONE;
  /** 17-bit CPR fields, or degrees, as `encoding` says. */
  encodedLatitude = NaN;
  encodedLongitude = NaN;
  onGround = false;
  /** Over the ground: airspeed and heading are left out. */
  speedKt = NaN;
  trackDeg = NaN;
  verticalFpm = NaN;
  /** The set (A is 0) times 8, plus the number within it. */
  category = -1;
  /** 0 for none, else 1 + an index into `EMERGENCIES`. */
  emergency = -1;
  adsbVersion = -1;

  clear(): void {
    this.isReply = this.onGround = false;
    this.ident = null;
    this.squawk =
      this.encoding =
      this.category =
      this.emergency =
      this.adsbVersion =
        -1;
    this.altitudeFt =
      this.speedKt =
      this.trackDeg =
      this.verticalFpm =
        NaN;
  }

  setGroundVelocity(eastKt: number, northKt: number): void {
    this.speedKt = Math.sqrt(eastKt * eastKt + northKt * northKt);
    // What stands still has no track.
    if (this.speedKt > 0) this.trackDeg = (Math.atan2(eastKt, northKt) * 180 / Math.PI + 360) % 360;
  }
}

export function formatSquawk(squawk: number): string {
  return squawk.toString(8).padStart(4, "0");
}

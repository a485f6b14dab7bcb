import * as fromRadio from "../protocol/radio.ts";
import type { ResolutionAdvisory } from "../protocol/radio.ts";
import { READINGS } from "../protocol/series.ts";
import { compassDeg } from "../protocol/sphere.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { Source } = fromRadio;

/** How a report gives its position. */
export const Encoding = { NONE: -1, EVEN: 0, ODD: 1, DEGREES: 2 } as const;

/** The bits of `Report.nicSupplements`. */
export const Supplement = { A: 1, B: 2, C: 4 } as const;

/**
 * What one frame says. An unknown measure is NaN and an unknown code -1. One object is cleared and
 * filled for frame after frame, so that decoding allocates nothing.
 */
export class Report {
  /** The frame's parity is the address, so damage can pass unnoticed: DF0/4/5/16/20/21. */
  isReply = false;
  /** The frame gives nothing but its address, as a third of all frames do: DF11. */
  isBare = false;
  ident: string | null = null;
  /** Four octal digits, as a 12-bit number. */
  squawk = -1;
  /** Barometric. */
  altitudeFt = NaN;
  encoding: number = Encoding.NONE;
  /** 17-bit CPR fields, or degrees, as `encoding` says. */
  encodedLatitude = NaN;
  encodedLongitude = NaN;
  /** The frame is a surface position. */
  onGround = false;
  /** The frame is a reply whose status says that its altitude was measured on the ground. */
  isGroundReply = false;
  /** Over the ground: airspeed and heading are left out. */
  speedKt = NaN;
  trackDeg = NaN;
  verticalFpm = NaN;
  /** The vertical rate is measured by GNSS, and not by air pressure. */
  isGnssRate = false;
  /** The set (A is 0) times 8, plus the number within it. */
  category = -1;
  /** 0 for none, else 1 + an index into `EMERGENCIES`. */
  emergency = -1;
  adsbVersion = -1;
  /** An index into `POSITION_SOURCES`: who sent the frame. */
  source: number = Source.ADSB;
  /** As in `Frame`. */
  signalDbfs = NaN;
  /** A bit for each `Quantity` that the frame gives. */
  given = 0;
  /** By `Quantity`. Only the given ones mean anything. */
  readonly values: Float64Array = new Float64Array(READINGS.columns.length);
  advisory: ResolutionAdvisory | null = null;
  /** A position's type code, from which its integrity follows. */
  positionType = -1;
  /** A bit for each NIC supplement that the frame has set. */
  nicSupplements = 0;
  /** From an operational status: the aircraft's headings are from true north. */
  hasTrueHeadings = false;
  /** Where in `commBBytes` the frame has a Comm-B field whose register is still to be inferred, or -1. */
  commBAt = -1;
  commBBytes: Uint8Array = new Uint8Array(0);

  give(quantity: number, value: number): void {
    this.given |= 1 << quantity;
    this.values[quantity] = value;
  }

  /** NaN unless the frame gives it. */
  valueFor(quantity: number): number {
    return this.given & 1 << quantity ? this.values[quantity] : NaN;
  }

  clear(): void {
    this.isReply =
      this.isBare =
      this.onGround =
      this.isGroundReply =
      this.isGnssRate =
        false;
    this.ident = this.advisory = null;
    this.source = Source.ADSB;
    this.given = this.nicSupplements = 0;
    this.positionType = this.commBAt = -1;
    this.squawk =
      this.encoding =
      this.category =
      this.emergency =
      this.adsbVersion =
        -1;
    this.signalDbfs =
      this.altitudeFt =
      this.speedKt =
      this.trackDeg =
      this.verticalFpm =
        NaN;
  }

  setGroundVelocity(eastKt: number, northKt: number): void {
    this.speedKt = Math.sqrt(eastKt * eastKt + northKt * northKt);
    // What stands still has no track.
    if (this.speedKt > 0) this.trackDeg = compassDeg(Math.atan2(eastKt, northKt) * 180 / Math.PI);
  }
}

export function formatSquawk(squawk: number): string {
  return squawk.toString(8).padStart(4, "0");
}

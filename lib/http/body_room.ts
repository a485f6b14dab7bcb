/**
 * The memory that a role's request bodies share.
 *
 * Invariant: every byte that has been read counts until its request is answered or refused, and the total never
 * exceeds `sharedBytes` plus `reserveBytes`. Only bytes that have arrived count, so a declared length takes no room.
 */
import { log } from "../runtime/log.ts";
import { HttpError } from "./http_error.ts";

export interface BodyLimits {
  /** The room that bodies of any size may fill. */
  sharedBytes: number;
  /** Further room that only small bodies may fill, so that large uploads cannot shut them out. */
  reserveBytes: number;
  smallBodyBytes: number;
  /** The slowest pace at which a body may keep arriving. */
  minBytesPerSecond: number;
  /** How far an upload may fall behind that pace. A fast start earns no credit for later. */
  maxLagMs: number;
  /** An upload that is this far behind is ended as soon as another body needs its room. */
  crowdedLagMs: number;
}

export const BODY_LIMITS: BodyLimits = {
  sharedBytes: 48 * 1024 * 1024,
  reserveBytes: 16 * 1024 * 1024,
  // Twice the largest post of a remote station.
  smallBodyBytes: 512 * 1024,
  minBytesPerSecond: 1024,
  maxLagMs: 20_000,
  crowdedLagMs: 2_000,
};

/** What a request costs besides its body. Counting it bounds the number of uploads too. */
export const REQUEST_BYTES = 32 * 1024;

export const RETRY_SOON = { "retry-after": "1" };

/** One body's part of the room. */
export interface Claim {
  /** How much of the body has arrived. */
  bytes: number;
  lagMs: number;
  /** Ends the upload with this error. Null once the body is whole, when it can no longer be late. */
  interrupt: ((error: HttpError) => void) | null;
}

export class BodyRoom {
  readonly #claims = new Set<Claim>();
  #sharedBytes: number;
  #usedBytes = 0;
  #clock: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly limits: BodyLimits = BODY_LIMITS) {
    this.#sharedBytes = limits.sharedBytes;
  }

  /** For a role whose settings allow bodies that the usual room is too small for. */
  widenTo(sharedBytes: number): void {
    this.#sharedBytes = Math.max(this.#sharedBytes, sharedBytes);
  }

  /** Admits an upload, or throws a 503. */
  enter(claim: Claim): void {
    this.#take(claim, REQUEST_BYTES, true);
    this.#claims.add(claim);
    const tickMs = this.limits.crowdedLagMs / 2;
    this.#clock ??= setInterval(() => this.#tick(tickMs), tickMs);
  }

  /** Counts bytes that have arrived, or throws a 503. */
  grow(claim: Claim, bytes: number): void {
    claim.lagMs = Math.max(0, claim.lagMs - 1000 * bytes / this.limits.minBytesPerSecond);
    this.#take(claim, bytes, claim.bytes + bytes <= this.limits.smallBodyBytes);
    claim.bytes += bytes;
  }

  /** Gives the claim's room back, if it still has any. */
  leave(claim: Claim): void {
    if (!this.#claims.delete(claim)) return;
    this.#usedBytes -= REQUEST_BYTES + claim.bytes;
    if (this.#claims.size > 0) return;
    clearInterval(this.#clock);
    this.#clock = undefined;
  }

  #take(claim: Claim, bytes: number, isSmall: boolean): void {
    const maxBytes = this.#sharedBytes + (isSmall ? this.limits.reserveBytes : 0);
    while (this.#usedBytes + bytes > maxBytes) {
      const slowest = this.#slowestBesides(claim);
      if (!slowest || slowest.lagMs < this.limits.crowdedLagMs) {
        const detail = `the request bodies in flight are at their limit of ${maxBytes} bytes`;
        log.warnRarely(`a request was refused: ${detail}`, "no room for a body");
        throw new HttpError(503, `${detail}; try again shortly`, RETRY_SOON);
      }
      this.#timeOut(slowest, "while other requests needed its room");
    }
    this.#usedBytes += bytes;
  }

  #slowestBesides(asking: Claim): Claim | undefined {
    let slowest: Claim | undefined;
    for (const claim of this.#claims) {
      if (claim !== asking && claim.interrupt && claim.lagMs > (slowest?.lagMs ?? 0)) slowest = claim;
    }
    return slowest;
  }

  /**
   * Lag is counted in timer ticks, so that the sender is not blamed for time in which this process was too busy to
   * read.
   */
  #tick(tickMs: number): void {
    const { maxLagMs } = this.limits;
    for (const claim of this.#claims) {
      if (!claim.interrupt) continue;
      claim.lagMs += tickMs;
      if (claim.lagMs >= maxLagMs) this.#timeOut(claim, `for ${maxLagMs / 1000} s`);
    }
  }

  #timeOut(claim: Claim, when: string): void {
    const detail =
      `the body stalled, or came at under ${this.limits.minBytesPerSecond} bytes a second, ${when}`;
    log.warnRarely(`an upload was ended: ${detail}`, "stalled body");
    this.leave(claim);
    claim.interrupt?.(new HttpError(408, detail, { connection: "close" }));
  }
}

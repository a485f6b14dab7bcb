/**
 * Decides which matches become alerts. It goes by the time of the frames, so a dry run decides as a live one does.
 * Pure.
 */
import type { Restraints } from "../protocol/alert.ts";
import { MS_PER_HOUR } from "../protocol/time.ts";
import { parseDailyHours, placeInDay, type Zone } from "../protocol/zone.ts";

/** A station hears new aircraft for months, and more than a few alerts about them in an hour would be a flood. */
const MAX_FIRSTS_PER_HOUR = 10;

export interface Match {
  rule: Restraints & { identifier: string };
  /** True when the rule has the condition `first_seen`. */
  usesFirstSeen: boolean;
  icaoHex: string;
  /** Tells one flight of the aircraft from another. */
  flightKey: string;
  isEmergency: boolean;
  timeMs: number;
}

/** An alert that is remembered, because it can hold later alerts back. */
export interface SentAlert {
  rule: string;
  /**
   * Names the aircraft. An emergency is a separate subject, so that an earlier, ordinary alert does not hold it
   * back.
   */
  subject: string;
  flightKey: string;
  atMs: number;
  /** From this time on, the alert holds no other back. */
  untilMs: number;
}

export class Restraint {
  /** By rule, and then by subject. */
  readonly #sent = new Map<string, Map<string, SentAlert>>();

  /** `onSent` is told of each alert that must be remembered. */
  constructor(earlier: Iterable<SentAlert> = [], private readonly onSent?: (sent: SentAlert) => void) {
    for (const sent of earlier) this.#ofRule(sent.rule).set(sent.subject, sent);
  }

  /** Whether the match becomes an alert. A match that does is remembered as sent. */
  admits({ rule, usesFirstSeen, icaoHex, flightKey, isEmergency, timeMs }: Match, zone: Zone): boolean {
    const quietHours = rule.quiet_hours && parseDailyHours(rule.quiet_hours);
    const keepsQuiet = !isEmergency || rule.quiet_emergencies;
    if (quietHours && keepsQuiet && placeInDay(quietHours, zone, timeMs).isWithin) return false;
    const cooldownMs = (rule.cooldown_seconds ?? 0) * 1_000;
    if (cooldownMs === 0 && !usesFirstSeen) return true;

    const ofRule = this.#ofRule(rule.identifier);
    const subject = isEmergency ? `${icaoHex} in an emergency` : icaoHex;
    const last = ofRule.get(subject);
    // A crash can undo a match after its alert was remembered. The match then comes again, and must pass again.
    if (last?.flightKey === flightKey) return true;
    const isWithin = (spanMs: number, { atMs }: SentAlert): boolean => Math.abs(timeMs - atMs) < spanMs;
    if (last && isWithin(cooldownMs, last)) return false;
    const isFlood = usesFirstSeen && !isEmergency &&
      [...ofRule.values()].filter((sent) => isWithin(MS_PER_HOUR, sent)).length >= MAX_FIRSTS_PER_HOUR;
    if (isFlood) return false;
    const untilMs = timeMs + Math.max(cooldownMs, MS_PER_HOUR);
    const sent = { rule: rule.identifier, subject, flightKey, atMs: timeMs, untilMs };
    ofRule.set(subject, sent);
    this.onSent?.(sent);
    return true;
  }

  forgetEndedBy(timeMs: number): void {
    for (const ofRule of this.#sent.values()) {
      for (const [subject, { untilMs }] of ofRule) if (untilMs <= timeMs) ofRule.delete(subject);
    }
  }

  #ofRule(identifier: string): Map<string, SentAlert> {
    return this.#sent.getOrInsertComputed(identifier, () => new Map());
  }
}

/** What a web destination's refusal means, in words that say what to do about it. Pure. */
import { Failure, Unusable } from "../base/errors.ts";
import type { DestinationKind } from "../protocol/alert.ts";
import { parseOrUndefined } from "../protocol/json.ts";
import { duration } from "../protocol/phrases.ts";
import { MS_PER_DAY, MS_PER_HOUR } from "../protocol/time.ts";
import type { Zone } from "../protocol/zone.ts";
import { RateLimited } from "./destination.ts";
import { minuteWords } from "./sight_words.ts";

/** With these statuses the fault is in the alert itself. After any other refusal the alert is tried again. */
const REFUSES_MESSAGE = [400, 413, 415, 422];
/** ntfy answers 429 for each of its limits, and tells them apart by the `code` of its JSON body. */
const NTFY_CODES = { dailyMessages: 42908, failedLogins: 42909 };
/** A limit can be lifted early, so one alert is tried after this long, however long a pause was asked for. */
const LONGEST_PAUSE_MS = MS_PER_HOUR;
const LONGEST_OUTAGE_PAUSE_MS = 300_000;
/** ntfy needs a moment at midnight to reset its counts. */
const RESET_MARGIN_MS = 5_000;

const SEND_FEWER = "give busy rules a cool-down or another destination";

export interface Answer {
  status: number;
  headers: Headers;
  /** The body of a 429, unless that is long. Blank for any other status. */
  text: string;
}

export interface Circumstances {
  kind: DestinationKind;
  hostname: string;
  zone: Zone;
  nowMs: number;
  /** The pause for a refusal that names none. */
  backoffMs: number;
}

/** The time on the server's clock, which is the clock that ends a limit. */
function serverTimeMs({ headers }: Answer, nowMs: number): number {
  return Date.parse(headers.get("date") ?? "") || nowMs;
}

/** Retry-After is in seconds, or a date. Null when the answer asks for no pause. */
export function askedPauseMs(answer: Answer, nowMs: number): number | null {
  const asked = answer.headers.get("retry-after") ?? "";
  const pauseMs = Number.isNaN(Number(asked))
    ? Date.parse(asked) - serverTimeMs(answer, nowMs)
    : Number(asked) * 1_000;
  return pauseMs > 0 && Number.isFinite(pauseMs) ? pauseMs : null;
}

function dailyLimit(answer: Answer, { hostname, zone, nowMs }: Circumstances): RateLimited {
  const serverMs = serverTimeMs(answer, nowMs);
  const midnightMs = (Math.floor(serverMs / MS_PER_DAY) + 1) * MS_PER_DAY;
  const localTime = minuteWords(new Date(midnightMs).toISOString(), zone);
  const local = localTime === "00:00" ? "" : `, which is ${localTime} in ${zone.name}`;
  const [size, remedy] = hostname === "ntfy.sh"
    ? [" (250 for each address, without a paid plan)", "set NTFY_TOKEN to that of a paid plan"]
    : ["", "raise visitor-message-daily-limit on the ntfy server"];
  const leftMs = midnightMs - serverMs + RESET_MARGIN_MS;
  return new RateLimited(
    Math.min(leftMs, LONGEST_PAUSE_MS),
    `the daily limit of messages is used up${size}`,
    `The limit ends at midnight UTC${local}. To stay within the limit, ${SEND_FEWER}, or ${remedy}`,
    leftMs,
  );
}

function rateLimit(answer: Answer, { nowMs, backoffMs }: Circumstances): RateLimited {
  const askedMs = askedPauseMs(answer, nowMs);
  const pause = duration(Math.ceil((askedMs ?? backoffMs) / 1_000));
  const lead = askedMs ? "The destination asks for" : "Alerts go on after";
  return new RateLimited(
    Math.min(askedMs ?? backoffMs, LONGEST_PAUSE_MS),
    "the destination limits the rate of messages",
    `${lead} a pause of ${pause}. If this happens often, ${SEND_FEWER}`,
    askedMs ?? Infinity,
  );
}

/** ntfy.sh bans an address that keeps getting errors, so a refused token is a reason to pause too. */
function ntfyRefusal(answer: Answer, circumstances: Circumstances): RateLimited | null {
  const code = (parseOrUndefined(answer.text) as { code?: unknown } | null | undefined)?.code;
  const { backoffMs } = circumstances;
  if (code === NTFY_CODES.dailyMessages) return dailyLimit(answer, circumstances);
  if (answer.status === 401 || code === NTFY_CODES.failedLogins) {
    const cause = `ntfy does not accept the token or password (HTTP ${answer.status})`;
    return new RateLimited(backoffMs, cause, "Check NTFY_TOKEN, or the account in the URL");
  }
  if (answer.status !== 403) return null;
  const advice = "Set NTFY_TOKEN to a token that may write to the topic";
  return new RateLimited(backoffMs, "ntfy does not allow posts to this topic (HTTP 403)", advice);
}

/** Discord restricts an address that keeps calling a webhook which is gone. */
function discordRefusal({ status }: Answer): RateLimited | null {
  if (status !== 401 && status !== 404) return null;
  const advice = "Make a new webhook in the channel's settings, and put its URL in DISCORD_WEBHOOK_URLS";
  return new RateLimited(
    LONGEST_PAUSE_MS,
    `the webhook was deleted, or its URL is wrong (HTTP ${status})`,
    advice,
  );
}

function adviceFor(status: number): string {
  if (status < 400) return "; use the URL that it redirects to";
  return status < 429 ? "; check its URL and token" : "";
}

/** The refusals that mean something special at one kind of destination. */
function serviceRefusal(answer: Answer, circumstances: Circumstances): RateLimited | null {
  if (circumstances.kind === "ntfy") return ntfyRefusal(answer, circumstances);
  return circumstances.kind === "discord" ? discordRefusal(answer) : null;
}

/** The error for an answer that is not a success. */
export function refusalOf(answer: Answer, circumstances: Circumstances): Failure {
  const { status } = answer;
  if (REFUSES_MESSAGE.includes(status)) {
    return new Unusable(`the destination refused an alert with HTTP ${status}`);
  }
  const special = serviceRefusal(answer, circumstances);
  if (special) return special;
  if (status === 429) return rateLimit(answer, circumstances);
  const reason = `the destination answered HTTP ${status}`;
  const askedMs = status === 503 ? askedPauseMs(answer, circumstances.nowMs) : null;
  if (askedMs === null) return new Failure(reason + adviceFor(status));
  const advice = `The destination asks for a pause of ${duration(Math.ceil(askedMs / 1_000))}`;
  return new RateLimited(Math.min(askedMs, LONGEST_OUTAGE_PAUSE_MS), reason, advice);
}

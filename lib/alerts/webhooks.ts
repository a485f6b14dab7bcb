import { Buffer } from "node:buffer";
import { Failure, messageOf } from "../base/errors.ts";
import { shownHost } from "../http/address.ts";
import { readBounded } from "../http/bounded_body.ts";
import type { Alert, DestinationKind } from "../protocol/alert.ts";
import type { Zone } from "../protocol/zone.ts";
import { Health } from "../runtime/health.ts";
import { log } from "../runtime/log.ts";
import { Backoff } from "../runtime/retry.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { VERSION } from "../runtime/version.ts";
import { alertIdOf } from "./body.ts";
import { type Destination, RateLimited } from "./destination.ts";
import { type Answer, askedPauseMs, refusalOf } from "./refusals.ts";
import { styleOf } from "./style.ts";
import { discord, type Format, ntfy, plainJson, type Post } from "./webhook_formats.ts";

const TIMEOUT_MS = 10_000;
const MAX_PAUSE_MS = 300_000;
const FIRST_BACKOFF_MS = 15_000;
/** The pace after a 429 that names no pause. By default ntfy takes one message in 5 s once a burst is used up. */
const SLOW_PACE = { gapMs: 10_000, lastsMs: 600_000 };
const MAX_ERROR_BYTES = 4_096;

/** Every webhook that the settings name. */
export function webhooksOf(settings: Settings, timeoutMs = TIMEOUT_MS): Destination[] {
  const kinds: [string, string[] | undefined, Format][] = [
    ["Webhook", settings.WEBHOOK_URLS, plainJson],
    ["ntfy", settings.NTFY_URLS, ntfy(settings.NTFY_TOKEN, styleOf(settings))],
    ["Discord", settings.DISCORD_WEBHOOK_URLS, discord(styleOf(settings))],
  ];
  return kinds.flatMap(([kind, urls = [], format]) =>
    [...new Set(urls)].map((url, index, all) => {
      const name = `${kind}${all.length > 1 ? ` ${index + 1}` : ""} at ${shownHost(new URL(url))}`;
      const target = kind === "Discord" ? discordUrl(url) : new URL(url);
      return new Webhook(
        name,
        kind.toLowerCase() as DestinationKind,
        alertIdOf(kind, url),
        target,
        format,
        timeoutMs,
        styleOf(settings).zone,
      );
    })
  );
}

function discordUrl(given: string): URL {
  const url = new URL(given);
  // Discord gives out URLs with no version, and answers those as version 6, whose Retry-After is in milliseconds.
  url.pathname = url.pathname.replace(/^\/api(\/v\d)?\/webhooks\//, "/api/v10/webhooks/");
  // Without `wait`, Discord answers 204 even when it fails to save the message.
  url.searchParams.set("wait", "true");
  return url;
}

async function errorTextOf(response: Response): Promise<string> {
  try {
    if (response.status === 429) {
      return new TextDecoder().decode(await readBounded(response.body, MAX_ERROR_BYTES));
    }
    await response.body?.cancel();
  } catch (error) {
    log.debug(`a destination's answer is judged by its status alone: ${messageOf(error)}`);
  }
  return "";
}

class Webhook implements Destination {
  readonly health: Health;
  readonly #url: URL;
  readonly #headers: Record<string, string> = { "user-agent": `SkyFollower/${VERSION}` };
  /** Nothing is sent before this time of `performance.now()`. */
  #pausedUntilMs = 0;
  /** Until this time, a gap follows each alert. Otherwise a backlog would run into the limit again at once. */
  #slowUntilMs = 0;
  readonly #backoff = new Backoff(FIRST_BACKOFF_MS, MAX_PAUSE_MS);

  constructor(
    name: string,
    readonly kind: DestinationKind,
    readonly key: string,
    url: URL,
    private readonly format: Format,
    private readonly timeoutMs: number,
    private readonly zone: Zone,
  ) {
    this.health = new Health(name, true);
    this.#url = url;
    const { username, password } = this.#url;
    if (username || password) {
      const account = Buffer.from(unescape(`${username}:${password}`), "latin1");
      this.#headers.authorization = `Basic ${account.toString("base64")}`;
      this.#url.username = this.#url.password = "";
    }
  }

  pauseMs(): number {
    return this.#pausedUntilMs - performance.now();
  }

  async send(alert: Alert, body: Uint8Array, signal: AbortSignal): Promise<void> {
    const answer = await this.#post(this.format(alert, body), signal);
    const { status, headers } = answer;
    // Discord says when it will take no more, and for how many seconds. Waiting that out avoids a 429.
    const resetMs = Number(headers.get("x-ratelimit-reset-after")) * 1_000;
    if (headers.get("x-ratelimit-remaining") === "0" && resetMs > 0) {
      this.#pausedUntilMs = performance.now() + Math.min(resetMs, MAX_PAUSE_MS);
    }
    if (status < 200 || status >= 300) throw this.#refusalOf(answer);
    this.#backoff.reset();
    if (performance.now() < this.#slowUntilMs) {
      this.#pausedUntilMs = Math.max(this.#pausedUntilMs, performance.now() + SLOW_PACE.gapMs);
    }
  }

  #refusalOf(answer: Answer): Failure {
    const { kind, zone } = this;
    const nowMs = Date.now();
    if (answer.status === 429 && askedPauseMs(answer, nowMs) === null) {
      this.#slowUntilMs = performance.now() + SLOW_PACE.lastsMs;
    }
    const backoffMs = this.#backoff.nextMs();
    const refusal = refusalOf(answer, { kind, hostname: this.#url.hostname, zone, nowMs, backoffMs });
    // Only rate limits in a row lengthen the pause. Any other failure starts the backoff again.
    if (!(refusal instanceof RateLimited)) this.#backoff.reset();
    return refusal;
  }

  async #post({ headers, body }: Post, signal: AbortSignal): Promise<Answer> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), this.timeoutMs);
    try {
      const response = await fetch(this.#url, {
        method: "POST",
        headers: { ...headers, ...this.#headers },
        body,
        // A redirect would turn the POST into a GET that succeeds and delivers nothing.
        redirect: "manual",
        signal: AbortSignal.any([signal, late.signal]),
      });
      return { status: response.status, headers: response.headers, text: await errorTextOf(response) };
    } catch (error) {
      if (late.signal.aborted) {
        throw new Failure(`the destination did not answer within ${this.timeoutMs / 1000} s`);
      }
      throw new Failure(`the destination cannot be reached: ${this.#withoutUrl(error)}`);
    } finally {
      clearTimeout(timer);
    }
  }

  /** The message of a failed request quotes its URL, which is a secret. */
  #withoutUrl(error: unknown): string {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return messageOf(cause).replace(/^.*https?:\/\/\S+(?: \S*\):)?\s*/, "").replaceAll(
      this.#url.hostname,
      "its host",
    );
  }
}

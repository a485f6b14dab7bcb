/** The replay's clock, and the spans of the past sky that it needs. */
import type { SkyFlight } from "../../lib/protocol/history.ts";
import { MS_PER_MINUTE } from "../../lib/protocol/time.ts";
import { errorText } from "../app/api.ts";
import { skyPages } from "../history/sky_pages.ts";
import { PastPaths } from "./past_paths.ts";

const SPAN_MS = 10 * MS_PER_MINUTE;
/** From this speed on, a span plays in a few seconds, and two are fetched ahead. */
const FAST_SPEED = 60;
/**
 * The longest step of the clock. A hidden tab gets no animation frames, and the replay must not jump when the tab is
 * shown again.
 */
const LONGEST_STEP_MS = 1_000;

interface Span {
  flights: SkyFlight[];
  /** How far the span is known. This is before the span's end if the span was fetched while it was still under way. */
  untilMs: number;
  warning?: string;
}

function spanNumberOf(timeMs: number): number {
  return Math.floor(timeMs / SPAN_MS);
}

export class Player {
  paths: PastPaths = new PastPaths([]);
  timeMs = 0;
  speed = 1;
  /** The latest moment that can be shown. */
  endMs = 0;
  /** Why a fetch failed. After a failure, nothing more is fetched until `retry` or `seek`. */
  error: string | null = null;
  readonly #spans = new Map<number, Span>();
  #isFetching = false;
  /** When `step` last ran, by `performance.now()`. Null while the replay is paused. */
  #steppedAtMs: number | null = null;

  /** `onChange` is called for every change but the passing of time. */
  constructor(private readonly onChange: () => void) {}

  get isPlaying(): boolean {
    return this.#steppedAtMs !== null;
  }

  /** Whether the sky of this moment has been fetched. */
  get isReady(): boolean {
    return this.#has(this.timeMs);
  }

  get warning(): string | undefined {
    return this.#spans.get(spanNumberOf(this.timeMs))?.warning;
  }

  seek(timeMs: number): void {
    this.timeMs = Math.max(0, Math.min(timeMs, this.endMs));
    this.retry();
  }

  retry(): void {
    this.error = null;
    this.#fetchNext(this.timeMs);
    this.onChange();
  }

  play(isPlaying: boolean): void {
    this.#steppedAtMs = isPlaying ? performance.now() : null;
    this.onChange();
  }

  /** Moves the clock on. The clock waits for a span that has not arrived, and stops at the present. */
  step(): void {
    if (this.#steppedAtMs === null) return;
    const nowMs = performance.now();
    const passedMs = Math.min(LONGEST_STEP_MS, nowMs - this.#steppedAtMs);
    const nextMs = Math.min(this.endMs, this.timeMs + passedMs * this.speed);
    this.#steppedAtMs = nowMs;
    if (this.#has(nextMs)) this.timeMs = nextMs;
    if (this.timeMs >= this.endMs) this.play(false);
    this.#fetchNext(nextMs);
  }

  #has(timeMs: number): boolean {
    return timeMs <= (this.#spans.get(spanNumberOf(timeMs))?.untilMs ?? -Infinity);
  }

  /**
   * The numbers of the spans to hold, with the most urgent first. The span before the current one is needed for the
   * trails.
   */
  #wanted(): number[] {
    const ahead = this.speed >= FAST_SPEED ? [1, 2] : [1];
    return [0, -1, ...ahead].map((away) => spanNumberOf(this.timeMs) + away)
      .filter((number) => number >= 0 && number * SPAN_MS <= this.endMs);
  }

  /** Fetches one span at a time, so that dragging the slider does not queue up searches on the server. */
  #fetchNext(neededMs: number): void {
    if (this.#isFetching || this.error) return;
    const isLacking = (number: number): boolean =>
      !this.#has(number < spanNumberOf(neededMs) ? (number + 1) * SPAN_MS - 1 : number * SPAN_MS);
    const number = this.#has(neededMs) ? this.#wanted().find(isLacking) : spanNumberOf(neededMs);
    if (number === undefined) return;
    this.#isFetching = true;
    this.#fetch(number).catch((error) => this.error = errorText(error)).then(() => {
      this.#isFetching = false;
      this.#fetchNext(this.timeMs);
      this.onChange();
    });
  }

  async #fetch(number: number): Promise<void> {
    // The server's clock may have been set back to before the moment that is shown.
    const presentMs = Math.max(this.endMs, this.timeMs);
    const span: Span = { flights: [], untilMs: Math.min(presentMs, (number + 1) * SPAN_MS) };
    const [from, to] = [number, number + 1].map((edge) => new Date(edge * SPAN_MS).toISOString());
    for await (const { flights, warning } of skyPages({ from, to })) {
      span.flights.push(...flights);
      span.warning ??= warning;
    }
    this.#spans.set(number, span);
    const wanted = this.#wanted();
    for (const held of this.#spans.keys()) if (!wanted.includes(held)) this.#spans.delete(held);
    this.paths = new PastPaths([...this.#spans.values()].flatMap(({ flights }) => flights));
  }
}

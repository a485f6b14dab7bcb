import { Failure, messageOf } from "../base/errors.ts";
import { type FrameSink, SOURCE_TAGS } from "../protocol/frame.ts";
import type { FeedStatus } from "../protocol/status.ts";
import { log } from "../runtime/log.ts";
import { Backoff, keepRunning } from "../runtime/retry.ts";
import type { SourceAddress } from "../runtime/settings/core.ts";
import { sleep } from "../runtime/wait.ts";
import type { Foreign } from "./detect.ts";
import { describeConnectError, describeForeign, describeNoFrames, probe } from "./diagnosis.ts";
import { FeedReader } from "./feed_reader.ts";
import type { Gatherer } from "./gatherer.ts";
import type { FeedFormat } from "./parser.ts";
import { openSocket, readSocket } from "./socket.ts";

interface FeedLimits {
  /** The silence after which a 1090 feed is dead: its decoder sends a heartbeat every minute. */
  deadAfterMs: number;
  /** How long a new connection may bring no frame before the reason is looked for. */
  suspectAfterMs: number;
  connectTimeoutMs: number;
}

const LIMITS: FeedLimits = { deadAfterMs: 180_000, suspectAfterMs: 3_000, connectTimeoutMs: 10_000 };
const NO_TIMES = "RECEIVER_CLOCK is feed, but this feed sends no times; its frames get the system's time";
const CLOSED_AT_ONCE =
  "it sent no frame, so check that this is the decoder's output port, and that a proxy before it reaches the decoder";

/** One TCP source of frames, kept connected. */
export class Feed {
  readonly #address: string;
  readonly #limits: FeedLimits;
  readonly #backoff = new Backoff();
  #state: FeedStatus["state"] = "connecting";
  #sinceMs = Date.now();
  #format: FeedFormat | null = null;
  #frames = 0;
  #lastFrameMs: number | null = null;
  #detail: string | null = null;
  /** The last connection was accepted but useless, so the next must prove itself before it counts. */
  #distrusted = false;

  constructor(
    private readonly source: SourceAddress,
    private readonly clock: "system" | "feed",
    private readonly sink: FrameSink,
    limits: Partial<FeedLimits> = {},
    /** Without a gatherer, each frame is read as soon as it arrives. */
    private readonly gatherer?: Gatherer,
  ) {
    this.#address = `${source.host.includes(":") ? `[${source.host}]` : source.host}:${source.port}`;
    this.#limits = { ...LIMITS, ...limits };
  }

  /** Reads until `signal` aborts, and then what the socket had already received. It can be run again. */
  async run(signal: AbortSignal): Promise<void> {
    this.#enter("connecting", null);
    await keepRunning(() => this.#connectAndRead(signal), {
      signal,
      backoff: this.#backoff,
      onError: (error) => {
        if (signal.aborted && error instanceof Failure) return;
        this.#enter("down", messageOf(error));
        log.warnRarely(`feed ${this.#address}: ${this.#detail}`);
      },
    });
    this.#enter("down", "stopped");
  }

  status(): FeedStatus {
    return {
      address: this.#address,
      tag: this.source.tag,
      state: this.#state,
      since: new Date(this.#sinceMs).toISOString(),
      format: this.#format,
      frames: this.#frames,
      last_frame_at: this.#lastFrameMs === null ? null : new Date(this.#lastFrameMs).toISOString(),
      detail: this.#detail,
    };
  }

  /** Always ends by throwing why the connection is over. */
  async #connectAndRead(signal: AbortSignal): Promise<never> {
    const socket = await openSocket(this.source, this.#limits.connectTimeoutMs, signal, {
      reusesBuffer: true,
    }).catch((error) => {
      throw new Failure(describeConnectError(error, this.source));
    });
    if (!this.#distrusted) this.#enter("connected", null);
    const reader = new FeedReader(SOURCE_TAGS.indexOf(this.source.tag), this.clock === "feed", this.sink);
    const over = new AbortController();
    const giveUp = (reason: string): void => over.abort(new Failure(reason));
    const watching = Promise.all([
      this.#watchForWrongPort(reader, giveUp, over.signal),
      this.#watchForSilence(reader, giveUp, over.signal),
    ]);
    try {
      await readSocket(socket, { stop: signal, abandon: over.signal }, (chunk) => {
        this.#take(reader, chunk);
        if (reader.foreign) giveUp(describeForeign(reader.foreign, this.source));
        if (!signal.aborted) this.gatherer?.afterRead(chunk.length);
      });
      const advice = reader.records > 0 ? "reconnecting" : CLOSED_AT_ONCE;
      throw new Failure(`the other end closed the connection; ${advice}`);
    } finally {
      this.#distrusted = !signal.aborted && (over.signal.aborted || reader.records === 0);
      over.abort();
      this.#take(reader, null);
      await watching;
    }
  }

  /** Parses a chunk, or with null what is left, and brings the status up to date. */
  #take(reader: FeedReader, chunk: Uint8Array | null): void {
    const { frames, format, lacksTimes } = reader;
    if (chunk) reader.push(chunk);
    else reader.end();
    if (reader.format !== format) {
      this.#format = reader.format;
      this.#enter("connected", null);
      log.info(`feed ${this.#address} is connected, and sends ${reader.format}`);
    }
    if (reader.frames === frames) return;
    this.#frames += reader.frames - frames;
    this.#lastFrameMs = Date.now();
    this.#backoff.reset();
    this.#detail = reader.lacksTimes ? NO_TIMES : null;
    if (reader.lacksTimes && !lacksTimes) log.warnRarely(`feed ${this.#address}: ${NO_TIMES}`);
  }

  async #watchForWrongPort(
    reader: FeedReader,
    giveUp: (reason: string) => void,
    over: AbortSignal,
  ): Promise<void> {
    await sleep(this.#limits.suspectAfterMs, over);
    let foreign: Foreign | null = null;
    if (!over.aborted && reader.bytesReceived === 0) {
      if (!this.#distrusted) this.#detail = describeNoFrames(reader, this.source);
      foreign = await probe(this.source, over);
    }
    if (over.aborted || reader.frames > 0) return;
    if (foreign && reader.format === null) return giveUp(describeForeign(foreign, this.source));
    const detail = describeNoFrames(reader, this.source);
    // Silence is normal for dump978, so it cannot be asked to prove itself.
    if (this.#state === "connected" || this.source.tag === "978") this.#enter("connected", detail);
    if (detail) log.warnRarely(`feed ${this.#address}: ${detail}`);
  }

  async #watchForSilence(
    reader: FeedReader,
    giveUp: (reason: string) => void,
    over: AbortSignal,
  ): Promise<void> {
    const { deadAfterMs } = this.#limits;
    const checks = 36;
    for (let silentChecks = 0, records = 0; silentChecks < checks; records = reader.records) {
      await sleep(deadAfterMs / checks, over);
      if (over.aborted) return;
      // dump978 has no heartbeat: TCP keepalive finds out whether it has gone.
      const maySaySoLittle = this.#format ? this.#format === "dump978" : this.source.tag === "978";
      silentChecks = maySaySoLittle || reader.records !== records ? 0 : silentChecks + 1;
    }
    const hint = describeNoFrames(reader, this.source) ?? "check that the decoder still runs";
    giveUp(`dead: no frame or heartbeat for ${deadAfterMs / 1000} s, reconnecting; ${hint}`);
  }

  #enter(state: FeedStatus["state"], detail: string | null): void {
    if (state !== this.#state) this.#sinceMs = Date.now();
    this.#state = state;
    this.#detail = detail;
  }
}

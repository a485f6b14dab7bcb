import { Buffer } from "node:buffer";
import type { FrameSink } from "../protocol/frame.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { AIRSPY_LINE, AirspyParser } from "./airspy.ts";
import { detectForeign, detectFormat, type Foreign, parserFor } from "./detect.ts";
import { ABSENT, type FeedFormat, type FrameClock, IGNORING_SINK, type Parser } from "./parser.ts";
import { Survey } from "./survey.ts";

/** While the format is unknown, twice this is held at most: room for any line and any three records. */
const HELD_BYTES = 4_096;

/** Reads the bytes of one connection: finds their format, parses them, and times the frames. */
export class FeedReader implements FrameClock {
  declare private readonly source: number;
  declare private readonly usesFeedClock: boolean;
  declare private readonly sink: FrameSink;
  format: FeedFormat | null = null;
  foreign: Foreign | null = null;
  bytesReceived = 0;
  /** The feed's clock was asked for, and the latest frame had to take the system's. */
  lacksTimes = false;
  #parser: Parser | null = null;
  #head: Uint8Array = new Uint8Array(0);
  #nowUs = 0;
  #stampUs = ABSENT;

  constructor(source: number, usesFeedClock: boolean, sink: FrameSink) {
    this.source = source;
    this.usesFeedClock = usesFeedClock;
    this.sink = sink;
  }

  get frames(): number {
    return this.#parser?.frames ?? 0;
  }

  /** Grows with everything valid that arrives. */
  get records(): number {
    return this.frames + (this.#parser?.signsOfLife ?? 0);
  }

  push(chunk: Uint8Array): void {
    this.bytesReceived += chunk.length;
    this.#nowUs = Date.now() * US_PER_MS;
    if (this.#parser) this.#parser.push(chunk);
    else this.#detect(new Uint8Array(Buffer.concat([this.#head, chunk])));
  }

  end(): void {
    this.#parser?.end();
    if (this.#head.length > 0) this.sink.reject(this.foreign ? "wrong_format" : "noise");
  }

  timeUs(stampUs: number): number {
    if (!this.usesFeedClock) return this.#nowUs;
    if (stampUs !== ABSENT) this.#stampUs = stampUs;
    this.lacksTimes = this.#stampUs === ABSENT;
    return this.lacksTimes ? this.#nowUs : this.#stampUs;
  }

  #detect(head: Uint8Array): void {
    this.#head = head;
    this.format = detectFormat(head);
    if (this.format === null) {
      this.foreign = detectForeign(head);
      if (this.foreign || head.length <= 2 * HELD_BYTES) return;
      this.sink.reject("noise");
      this.#head = head.slice(-HELD_BYTES);
      return;
    }
    if (this.usesFeedClock) {
      // Joining a feed between two time records must not give the first frames the system's time.
      const survey = new Survey();
      parserFor(this.format, IGNORING_SINK, survey).push(head);
      this.#stampUs = survey.firstStampUs;
    }
    this.#head = new Uint8Array(0);
    const isAirspy = this.format === "avr" && AIRSPY_LINE.test(new TextDecoder().decode(head));
    this.#parser = isAirspy ? new AirspyParser(this.sink, this) : parserFor(this.format, this.sink, this);
    this.#parser.source = this.source;
    this.#parser.push(head);
  }
}

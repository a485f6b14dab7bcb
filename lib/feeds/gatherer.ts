/**
 * Some sources send each frame in a TCP segment of its own, and waking for each costs more than all the work on the
 * frames. Pausing the socket saves only half of that, because Deno's event loop wakes for every segment of a paused
 * socket too, and Deno cannot set SO_RCVLOWAT. So the whole thread sleeps for a moment while the kernel gathers bytes.
 *
 * Invariant: the thread sleeps only while small reads follow each other closely, and only after it has been idle for
 * as long as it has worked since its last sleep. So other work starts one sleep late at most, and then runs on.
 */
import process from "node:process";
import { US_PER_MS } from "../protocol/time.ts";

/** A few frames. A decoder that gathers frames by itself sends more at a time, or less often. */
const SMALL_READ_BYTES = 256;
const CLOSE_READS_MS = 5;
const READS_OF_A_TRICKLE = 3;
/** Time for the timers and requests that came during a sleep to start their work. */
const LEAST_AWAKE_MS = 2;

/** What a gatherer needs of its thread. */
export interface Thread {
  nowMs(): number;
  /** The CPU time so far, with that of the threads which work for this one. */
  workedMs(): number;
  sleep(ms: number): void;
}

const NEVER_SET = new Int32Array(new SharedArrayBuffer(4));
const THIS_THREAD: Thread = {
  nowMs: () => performance.now(),
  workedMs(): number {
    const { user, system } = process.cpuUsage();
    return (user + system) / US_PER_MS;
  },
  sleep: (ms) => void Atomics.wait(NEVER_SET, 0, 0, ms),
};

/** Lets a trickle of frames gather in the kernel. All the feeds of a process share one gatherer. */
export class Gatherer {
  #closeReads = 0;
  #readAtMs = -Infinity;
  #wokeAtMs: number;
  #workedAtWakingMs: number;

  /** `sleepMs` is the most by which a frame is read late. */
  constructor(private readonly sleepMs: number, private readonly thread: Thread = THIS_THREAD) {
    this.#wokeAtMs = thread.nowMs();
    this.#workedAtWakingMs = thread.workedMs();
  }

  /** Call after the bytes of each read are parsed. */
  afterRead(bytes: number): void {
    const { thread } = this;
    const nowMs = thread.nowMs();
    if (nowMs - this.#readAtMs > CLOSE_READS_MS) this.#closeReads = 0;
    this.#closeReads = bytes <= SMALL_READ_BYTES ? this.#closeReads + 1 : 0;
    this.#readAtMs = nowMs;
    const awakeMs = nowMs - this.#wokeAtMs;
    if (this.#closeReads < READS_OF_A_TRICKLE || awakeMs < LEAST_AWAKE_MS) return;
    const workedMs = thread.workedMs();
    if (workedMs - this.#workedAtWakingMs > awakeMs / 2) return;
    thread.sleep(this.sleepMs);
    this.#closeReads = 0;
    this.#wokeAtMs = thread.nowMs();
    this.#workedAtWakingMs = thread.workedMs();
  }
}

import type { FeedServer } from "../feeds/server.ts";
import type { FrameWriter } from "../feeds/writers.ts";
import { Frame } from "../protocol/frame.ts";
import { US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import { sleep, yieldToEventLoop } from "../runtime/wait.ts";
import type { Traffic } from "./traffic.ts";

/** How often a decoder flushes its output, roughly. */
const TICK_MS = 50;
const CHUNK_BYTES = 60_000;
/** A station that hears nothing never fills a chunk. After this many frames, a signal to stop gets its turn anyway. */
const MOST_FRAMES_AT_ONCE = 200_000;

/**
 * Hands the traffic to `send` at `speed` times real time (Infinity: as fast as `send` takes it), until it
 * ends or `signal` aborts. Returns the number of frames.
 */
export async function playTraffic(
  traffic: Traffic,
  writer: FrameWriter,
  speed: number,
  send: (bytes: Uint8Array) => Promise<void> | void,
  signal: AbortSignal,
): Promise<number> {
  const beganMs = performance.now();
  const frame = new Frame();
  let frames = 0;
  while (!traffic.ended && !signal.aborted) {
    const dueUs = speed === Infinity
      ? speed
      : traffic.startUs + (performance.now() - beganMs) * speed * US_PER_MS;
    const longestUs = MOST_FRAMES_AT_ONCE / traffic.framesPerSecond * US_PER_SECOND;
    const untilUs = Math.min(dueUs, traffic.nowUs + longestUs);
    for (; writer.size < CHUNK_BYTES && traffic.next(untilUs, frame); frames++) writer.write(frame);
    const behind = writer.size >= CHUNK_BYTES || untilUs < dueUs;
    await send(writer.take());
    await (behind ? yieldToEventLoop() : sleep(TICK_MS, signal));
  }
  traffic.stop();
  // The truth has counted all the frames of a result of MLAT, so a result that was begun is finished.
  for (; traffic.next(Infinity, frame); frames++) writer.write(frame);
  if (writer.size > 0) await send(writer.take());
  return frames;
}

/**
 * Plays a sky to a server's clients, and closes the server. The sky begins when the first client connects, so
 * that this client hears all of it.
 */
export async function serveTraffic(
  server: FeedServer,
  begin: () => Traffic,
  writer: FrameWriter,
  speed: number,
  signal: AbortSignal,
): Promise<number> {
  // Closing ends a send that a stalled client holds up.
  const close = (): void => void server.close();
  signal.addEventListener("abort", close);
  try {
    await server.waitForClient(signal);
    return await playTraffic(begin(), writer, speed, async (bytes) => {
      // A radio goes on when nobody listens, but a feed with no pace would only burn a core.
      if (speed === Infinity) await server.waitForClient(signal);
      await server.send(bytes);
    }, signal);
  } finally {
    signal.removeEventListener("abort", close);
    await server.close();
  }
}

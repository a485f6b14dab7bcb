import { connect, type Socket } from "node:net";
import { Failure, messageOf } from "../base/errors.ts";
import type { SourceAddress } from "../runtime/settings/core.ts";

/** Deno's own sockets leave this to the system, which waits two hours; hence node:net. */
const KEEPALIVE_MS = 60_000;
const FULL_READ_BYTES = 65_536;
/** The most parsing that is done before timers and other sockets get their turn. */
const SLICE_MS = 15;
/** After a stop, a socket that brings nothing in two checks this far apart is empty. */
const QUIET_CHECK_MS = 25;
/** After a stop, a feed that keeps sending is left at the first read past this that empties the socket. */
const DRAIN_MS = 250;
/** More than a kernel buffers, so a feed that outruns the reader cannot hold up a stop. */
const MAX_DRAIN_BYTES = 16 * 2 ** 20;

interface ReadSignals {
  /** Ends the reading once what has been received is read. */
  stop: AbortSignal;
  /** Ends it at once, and throws its reason. */
  abandon: AbortSignal;
}

/**
 * With `reusesBuffer`, each chunk holds its bytes only during its "data" event, and the socket is paused until
 * `readSocket` listens. Without `reusesBuffer`, every read, however small, leaves 64 KiB of garbage.
 */
export function openSocket(
  { host, port }: SourceAddress,
  timeoutMs: number,
  signal: AbortSignal,
  { reusesBuffer = false }: { reusesBuffer?: boolean } = {},
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const callback = (length: number, buffer: Uint8Array): boolean => {
      socket.emit("data", buffer.subarray(0, length));
      return !socket.isPaused();
    };
    const onread = reusesBuffer ? { buffer: new Uint8Array(FULL_READ_BYTES), callback } : undefined;
    const socket: Socket = connect({ host, port, onread });
    // The first read can come before the caller has its socket, and nothing would keep those bytes.
    if (reusesBuffer) socket.pause();
    const settle = (error?: Error): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
      if (!error) return resolve(socket.setKeepAlive(true, KEEPALIVE_MS));
      socket.destroy();
      reject(error);
    };
    const cancel = (): void => settle(new Error("stopped"));
    const timer = setTimeout(() => settle(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
    signal.addEventListener("abort", cancel);
    socket.once("connect", () => settle()).once("error", settle);
  });
}

/** Hands each chunk to `take` until the peer closes. Closes the socket. */
export async function readSocket(
  socket: Socket,
  { stop, abandon }: ReadSignals,
  take: (chunk: Uint8Array) => void,
): Promise<void> {
  const ended = Promise.withResolvers<void>();
  const end = (): void => ended.resolve();
  let stoppedAtMs = Infinity, drainedBytes = 0, quietChecks = 0, busyMs = 0;
  let quietTimer: ReturnType<typeof setInterval> | undefined;
  let resumeTimer: ReturnType<typeof setTimeout> | undefined;
  const drain = (): void => {
    stoppedAtMs = performance.now();
    quietTimer = setInterval(() => ++quietChecks > 2 && end(), QUIET_CHECK_MS);
  };

  socket.on("data", (data: Uint8Array) => {
    const startMs = performance.now();
    try {
      // The parsers stay fast when they see only one kind of array.
      take(new Uint8Array(data.buffer, data.byteOffset, data.length));
    } catch (error) {
      ended.reject(error);
    }
    if (stop.aborted) {
      quietChecks = 0;
      drainedBytes += data.length;
      const emptied = data.length < FULL_READ_BYTES && socket.readableLength === 0;
      if (drainedBytes > MAX_DRAIN_BYTES || (emptied && startMs - stoppedAtMs > DRAIN_MS)) end();
    }
    busyMs += performance.now() - startMs;
    if (busyMs > SLICE_MS) {
      busyMs = 0;
      socket.pause();
      resumeTimer = setTimeout(() => socket.resume(), 0);
    }
  });
  socket.on("close", end).resume();
  socket.prependListener("error", (error) => {
    ended.reject(new Failure(`the connection broke (${messageOf(error)}); reconnecting`));
  });
  abandon.addEventListener("abort", end);
  if (abandon.aborted) end();
  if (stop.aborted) drain();
  else stop.addEventListener("abort", drain);
  try {
    await ended.promise;
    abandon.throwIfAborted();
  } finally {
    clearInterval(quietTimer);
    clearTimeout(resumeTimer);
    stop.removeEventListener("abort", drain);
    abandon.removeEventListener("abort", end);
    socket.destroy();
  }
}

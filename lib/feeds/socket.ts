import { Failure, messageOf } from "../runtime/errors.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";

const READ_BYTES = 65_536;
/** The most parsing that is done before timers and other sockets get their turn. */
const SLICE_MS = 15;
/** After a stop, a socket that brings nothing in two checks this far apart is empty. */
const QUIET_CHECK_MS = 25;
/** After a stop, a feed that keeps sending is left at the first read past this that empties the socket. */
const DRAIN_MS = 250;
/** More than a kernel buffers, so a feed that outruns the reader cannot hold up a stop. */
const MAX_DRAIN_BYTES = 16 * 2 ** 20;

export interface ReadSignals {
  /** Ends the reading once what has been received is read. */
  stop: AbortSignal;
  /** Ends it at once, and throws its reason. */
  abandon: AbortSignal;
}

/** Hands each chunk to `take`, which must not keep it, until the peer closes. Closes the connection. */
export async function readSocket(
  connection: Deno.TcpConn,
  { stop, abandon }: ReadSignals,
  take: (chunk: Uint8Array) => void,
): Promise<void> {
  let open = true;
  const close = (): void => {
    if (open) connection.close();
    open = false;
  };
  let stoppedAtMs = Infinity, drainedBytes = 0, quietChecks = 0;
  let quietTimer: ReturnType<typeof setInterval> | undefined;
  const drain = (): void => {
    stoppedAtMs = performance.now();
    quietTimer = setInterval(() => ++quietChecks > 2 && close(), QUIET_CHECK_MS);
  };
  const buffer = new Uint8Array(READ_BYTES);
  const read = (): Promise<number | null> =>
    connection.read(buffer).catch((error) => {
      if (open) throw new Failure(`the connection broke (${messageOf(error)}); reconnecting`);
      return null;
    });

  abandon.addEventListener("abort", close);
  if (stop.aborted) drain();
  else stop.addEventListener("abort", drain);
  try {
    connection.setKeepAlive(true);
    for (let busyMs = 0, length; open && (length = await read()) !== null;) {
      const startMs = performance.now();
      take(buffer.subarray(0, length));
      if (stop.aborted) {
        quietChecks = 0;
        drainedBytes += length;
        if (drainedBytes > MAX_DRAIN_BYTES || (length < READ_BYTES && startMs - stoppedAtMs > DRAIN_MS)) {
          break;
        }
      }
      busyMs += performance.now() - startMs;
      // A read that finds data waiting resolves without a turn of the event loop.
      if (busyMs > SLICE_MS) {
        busyMs = 0;
        await yieldToEventLoop();
      }
    }
    abandon.throwIfAborted();
  } finally {
    clearInterval(quietTimer);
    stop.removeEventListener("abort", drain);
    abandon.removeEventListener("abort", close);
    close();
  }
}

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/**
 * While `work` runs, a signal aborts `signal` with `reason`, so that the work can stop at a good place. A second signal
 * ends work that is stuck. Rejects with `reason` if a signal came, also when the work went on to its end.
 */
export async function whileStoppable<Result>(
  reason: Error,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const stopping = new AbortController();
  const stop = (): void => stopping.signal.aborted ? Deno.exit(1) : stopping.abort(reason);
  for (const signal of SIGNALS) Deno.addSignalListener(signal, stop);
  try {
    const result = await work(stopping.signal);
    stopping.signal.throwIfAborted();
    return result;
  } finally {
    for (const signal of SIGNALS) Deno.removeSignalListener(signal, stop);
  }
}

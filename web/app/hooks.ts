/** The hooks that load data and call the server, and the small hooks that many pages share. */
import { useEffect, useRef, useState } from "preact/hooks";
import { api, errorText } from "./api.ts";

export interface Polled<Data> {
  /** The latest good answer, which is kept while later calls fail. */
  data: Data | null;
  error: string | null;
  /** When `data` came, on the browser's clock. */
  atMs: number;
  refresh(): void;
}

interface Answer<Data> extends Omit<Polled<Data>, "refresh"> {
  key: string | null;
}

/**
 * Calls `load` once, or every `intervalMs` while the page is visible. A new `key` drops the answer and starts again,
 * and a null key loads nothing.
 */
export function useLoad<Data>(key: string | null, load: () => Promise<Data>, intervalMs = 0): Polled<Data> {
  const blank: Answer<Data> = { key, data: null, error: null, atMs: 0 };
  const [answer, setAnswer] = useState(blank);
  const [round, setRound] = useState(0);
  const latest = useLatest({ load, intervalMs });
  useEffect(() => {
    if (key === null) return;
    const ended = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const step = async (): Promise<void> => {
      const change = await latest.current.load().then(
        (data) => ({ data, error: null, atMs: Date.now() }),
        (error) => ({ error: errorText(error) }),
      );
      if (ended.signal.aborted) return;
      setAnswer((old) => ({ ...(old.key === key ? old : blank), ...change }));
      if (latest.current.intervalMs > 0) timer = setTimeout(whenVisible, latest.current.intervalMs);
    };
    const whenVisible = (): void => {
      if (!document.hidden) step();
      else document.addEventListener("visibilitychange", whenVisible, { once: true, signal: ended.signal });
    };
    step();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [key, round]);
  return { ...(answer.key === key ? answer : blank), refresh: () => setRound((old) => old + 1) };
}

export function useApi<Data>(path: string | null, intervalMs = 0): Polled<Data> {
  return useLoad(path, () => api<Data>(path!), intervalMs);
}

/** Keeps the last answer while the next one loads, so that the layout does not jump when a list is paged. */
export function useLingering<Data>(polled: Polled<Data>): Polled<Data> {
  const last = useRef(polled.data);
  if (polled.data !== null || polled.error !== null) last.current = polled.data;
  return { ...polled, data: last.current };
}

/** Debounces a value: the result changes only after the value has stayed the same for `afterMs`. */
export function useSettled<Value>(value: Value, afterMs: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), afterMs);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export interface Action {
  busy: boolean;
  error: string | null;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of a button that calls the server. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false, error: null });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ busy: true, error: null });
    setState({ busy: false, error: await work().then(() => null, errorText) });
  };
  return { ...state, run };
}

/** A ref that always holds the value of the latest render, for a listener or a timer that outlives a render. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

/** Listens to an event of the window for as long as the component is mounted. */
export function useWindowEvent<Fired extends Event>(name: string, listener: (event: Fired) => void): void {
  const latest = useLatest(listener);
  useEffect(() => {
    const listen = (event: Event): void => latest.current(event as Fired);
    addEventListener(name, listen);
    return () => removeEventListener(name, listen);
  }, [name]);
}

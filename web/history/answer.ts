/** Queries the archive, and keeps a refused query, which the user can correct, apart from a failure of the server. */
import { api, hasStatus } from "../app/api.ts";
import { type Polled, useLoad } from "../app/hooks.ts";

export interface Refusal {
  /** The parameter that was refused, or null when the query as a whole is at fault. */
  field: string | null;
  problem: string;
}

export interface Answer<Data> extends Polled<Data> {
  refusal: Refusal | null;
}

/** The refusal in an answer with status 422. Any other error is thrown again. */
export function refusalOf(error: unknown): Refusal {
  if (!hasStatus(error, 422)) throw error;
  const [, field = null, problem = error.message] = /^(\w+): (.*)$/s.exec(error.message) ?? [];
  return { field, problem };
}

export function useAnswer<Data>(path: string | null, intervalMs = 0): Answer<Data> {
  const loaded = useLoad<Pick<Answer<Data>, "data" | "refusal">>(path, () =>
    api<Data>(path!).then(
      (data) => ({ data, refusal: null }),
      (error) => ({ data: null, refusal: refusalOf(error) }),
    ), intervalMs);
  return { ...loaded, data: null, refusal: null, ...loaded.data };
}

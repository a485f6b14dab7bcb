import type { PastSky } from "../../lib/protocol/history.ts";
import { api, apiPath } from "../app/api.ts";
import type { Filters } from "./search.ts";

/** The replies of /api/sky, one after another, until the last or until the caller stops. */
export async function* skyPages(query: Filters): AsyncGenerator<PastSky> {
  for (let cursor: string | null = query.cursor ?? ""; cursor !== null;) {
    const page: PastSky = await api<PastSky>(apiPath("sky", { ...query, cursor }));
    yield page;
    cursor = page.next;
  }
}

/** Reads, saves and deletes a rule or an area on the server. */
import { api, hasStatus, request } from "../app/api.ts";
import { type Polled, useLoad } from "../app/hooks.ts";

export type Kind = "rules" | "areas";

/** A rule or an area as it was read. Its ETag lets the server refuse to overwrite someone else's change. */
export interface Stored<Item> {
  item: Item;
  etag: string | null;
}

function pathOf(kind: Kind, identifier: string): string {
  return `${kind}/${encodeURIComponent(identifier)}`;
}

export async function read<Item>(kind: Kind, identifier: string): Promise<Stored<Item>> {
  const response = await request(pathOf(kind, identifier));
  return { item: await response.json(), etag: response.headers.get("etag") };
}

/** As `read`, but gives null when the item does not exist. */
export function readIfPresent<Item>(kind: Kind, identifier: string): Promise<Stored<Item> | null> {
  return read<Item>(kind, identifier).catch((error) => {
    if (hasStatus(error, 404)) return null;
    throw error;
  });
}

/** Whether a save failed because someone else has changed or deleted what was read. */
export function isOvertaken(error: unknown): boolean {
  return hasStatus(error, 412, 404);
}

export function useStored<Item>(kind: Kind, identifier: string): Polled<Stored<Item>> {
  return useLoad(pathOf(kind, identifier), () => read<Item>(kind, identifier));
}

/** Creates the item, or replaces the version that was read as `stored`. */
export function save(
  kind: Kind,
  item: { identifier: string },
  stored: Stored<unknown> | null,
): Promise<void> {
  if (!stored) return api(kind, { method: "POST", body: item });
  return api(pathOf(kind, item.identifier), { method: "PUT", body: item, ifMatch: stored.etag });
}

export function remove(kind: Kind, identifier: string, stored: Stored<unknown>): Promise<void> {
  return api(pathOf(kind, identifier), { method: "DELETE", ifMatch: stored.etag });
}

/** "Low over town" → "low-over-town". */
export function identifierFrom(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 64);
}

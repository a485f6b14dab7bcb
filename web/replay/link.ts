import { href } from "../app/router.ts";

/** The replay at a moment, to the nearest second, with an aircraft selected or none. */
export function replayHref(hex: string | null, atMs: number, more: Record<string, string> = {}): string {
  const at = new Date(Math.round(atMs / 1000) * 1000).toISOString().replace(".000", "");
  return href("replay", hex, { at, ...more });
}

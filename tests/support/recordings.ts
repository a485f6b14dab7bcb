import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

/** Real recordings are other people's work, so they are kept outside the repository. */
export const RECORDINGS: string = Deno.env.get("SKYFOLLOWER_RECORDINGS") ??
  resolve(import.meta.dirname!, "../../../shared/recordings");

export const HAVE_RECORDINGS: boolean = existsSync(RECORDINGS);

export function recordingPath(...names: string[]): string {
  return join(RECORDINGS, ...names);
}

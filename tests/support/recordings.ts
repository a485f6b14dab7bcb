import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

/** Real recordings are other people's work, so they are kept outside the repository. */
export const RECORDINGS: string = Deno.env.get("SKYFOLLOWER_RECORDINGS") ??
  resolve(import.meta.dirname!, "../../../shared/recordings");

export const HAVE_RECORDINGS: boolean = existsSync(RECORDINGS);

export function recordingPath(...names: string[]): string {
  return join(RECORDINGS, ...names);
}

/** A file that shows one fault. These are kept beside the recordings. */
export function casePath(name: string): string {
  return join(RECORDINGS, "..", "cases", name);
}

/**
 * The command that imports a recording. A recording without wall-clock times is otherwise dated by its file, which
 * differs between machines, and its readings would fall into other steps of the clock.
 */
export function importOf(name: string): string[] {
  return ["import", recordingPath(name), "--start", "2026-03-01T12:00:00Z"];
}

/** How far an import has come, so that the same command goes on from there after a stop. A finished import leaves none. */
import { resolve } from "node:path";
import { crc32 } from "node:zlib";
import { z } from "zod";
import { sha256Hex } from "../base/hash.ts";
import { parseOrUndefined } from "../protocol/json.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { ListedFile } from "./files.ts";

const KEY_PREFIX = "import:bookmark:";
const LASTS_MS = 90 * 86_400_000;

const MARK = z.object({
  version: z.literal(1),
  /** How many of the first files are in the archive. */
  files: z.int(),
  /** The digest of those files' names, sizes and times. The mark holds only while the digest is the same. */
  digest: z.int(),
  /** The files and flights that had to be left out up to then. */
  faults: z.int(),
});
export type Mark = z.infer<typeof MARK>;

/** Extends the digest of a list of files by one more file. A pipe gets a random digest, so no mark ever covers a pipe. */
export function digestWith(digest: number, { path, bytes, modifiedMs }: ListedFile): number {
  return crc32(`${path} ${bytes} ${modifiedMs ?? crypto.randomUUID()}\n`, digest);
}

export class Bookmark {
  readonly #key: string;

  /** `circumstances` are the flags and settings that affect the result. An import with other ones starts afresh. */
  constructor(private readonly state: SharedState, paths: readonly string[], circumstances: unknown) {
    this.#key = KEY_PREFIX +
      sha256Hex(JSON.stringify([paths.map((path) => resolve(path)), circumstances])).slice(0, 16);
  }

  async read(): Promise<Mark | undefined> {
    return MARK.safeParse(parseOrUndefined(await this.state.get(this.#key) ?? "")).data;
  }

  save(mark: Omit<Mark, "version">): Promise<void> {
    return this.state.set(this.#key, JSON.stringify({ version: 1, ...mark } satisfies Mark), LASTS_MS);
  }

  remove(): Promise<void> {
    return this.state.delete(this.#key);
  }
}

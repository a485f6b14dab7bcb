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
  /** So many of the first files are in the archive, */
  files: z.int(),
  /** as long as their names, sizes and times still have this digest. */
  digest: z.int(),
  /** The files and flights that had to be left out up to then. */
  faults: z.int(),
});
export type Mark = z.infer<typeof MARK>;

/** The digest of a list of files, from that of the list without its last. A pipe never matches. */
export function digestWith(digest: number, { path, bytes, modifiedMs }: ListedFile): number {
  return crc32(`${path} ${bytes} ${modifiedMs ?? crypto.randomUUID()}\n`, digest);
}

export class Bookmark {
  readonly #key: string;

  /** `circumstances` are whatever else decides what the files become. */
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

import { Failure, reasonOf } from "../../base/errors.ts";

export const READ_BYTES = 65_536;

export function unreadable(name: string, cause: unknown): Failure {
  return new Failure(`cannot read ${name}: ${reasonOf(cause)}`, { cause });
}

/** The whole chunks that `storedChunks` has made, and one of them that its reader has handed back. */
const madeChunks = new WeakSet<Uint8Array>();
let spareChunk: Uint8Array | null = null;

function emptyChunk(): Uint8Array {
  const chunk = spareChunk ?? new Uint8Array(READ_BYTES);
  spareChunk = null;
  madeChunks.add(chunk);
  return chunk;
}

/**
 * For a chunk that nothing will read again. If the chunk came straight from `storedChunks`, the next read fills it,
 * which spares the system fresh memory for every read of a large file.
 */
export function handBack(chunk: Uint8Array): void {
  if (madeChunks.has(chunk)) spareChunk = chunk;
}

/** The bytes of a file or a pipe, up to `maxBytes`; "-" is standard input. Each chunk is the caller's to keep. */
export async function* storedChunks(
  path: string,
  name: string = path,
  maxBytes = Infinity,
): AsyncGenerator<Uint8Array, void> {
  try {
    using file = path === "-" ? null : await Deno.open(path);
    const source = file ?? Deno.stdin;
    // Only a pipe can keep a read waiting. A file is read synchronously, which costs less than a hop to another thread.
    const mayWait = !file?.statSync().isFile;
    for (let left = maxBytes; left > 0;) {
      const buffer = left < READ_BYTES ? new Uint8Array(left) : emptyChunk();
      const length = mayWait ? await source.read(buffer) : source.readSync(buffer);
      if (length === null) return;
      left -= length;
      yield length < buffer.length ? buffer.slice(0, length) : buffer;
    }
  } catch (cause) {
    throw unreadable(name, cause);
  }
}

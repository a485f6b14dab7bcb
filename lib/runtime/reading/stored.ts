import { Failure, reasonOf } from "../../base/errors.ts";

export const READ_BYTES = 65_536;

export function unreadable(name: string, cause: unknown): Failure {
  return new Failure(`cannot read ${name}: ${reasonOf(cause)}`, { cause });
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
      const buffer = new Uint8Array(Math.min(READ_BYTES, left));
      const length = mayWait ? await source.read(buffer) : source.readSync(buffer);
      if (length === null) return;
      left -= length;
      yield length < buffer.length ? buffer.slice(0, length) : buffer;
    }
  } catch (cause) {
    throw unreadable(name, cause);
  }
}

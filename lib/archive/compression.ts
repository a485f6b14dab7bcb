/** How the index compresses its blobs. */
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { messageOf } from "../base/errors.ts";
import { release } from "../runtime/release.ts";

const ZSTD = { params: { [constants.ZSTD_c_checksumFlag]: 1, [constants.ZSTD_c_compressionLevel]: 7 } };

export function compressed(data: Uint8Array | string): Uint8Array {
  return zstdCompressSync(data, ZSTD);
}

/** Throws `SyntaxError` for damaged bytes. The index takes that error for damage, as it does from JSON.parse. */
export function decompressed(data: Uint8Array): Uint8Array {
  try {
    const bytes = zstdDecompressSync(data);
    const own = new Uint8Array(bytes);
    release(bytes);
    return own;
  } catch (cause) {
    throw new SyntaxError(`a part of the index cannot be unpacked: ${messageOf(cause)}`, { cause });
  }
}

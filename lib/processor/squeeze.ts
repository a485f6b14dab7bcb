/** Compression of the journal and the saved tracks, which are nearly all that a processor writes to an SD card. */
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";

/** A higher level takes a third more time to save 4%. */
const ZSTD = { params: { [constants.ZSTD_c_checksumFlag]: 1, [constants.ZSTD_c_compressionLevel]: 1 } };
const ZSTD_MAGIC = [0x28, 0xb5, 0x2f, 0xfd];

/** Anything shorter takes about one page of the file, compressed or not. */
export const WORTH_SQUEEZING_BYTES = 4_096;

export function squeezed(bytes: Uint8Array): Uint8Array {
  return zstdCompressSync(bytes, ZSTD);
}

export function looksSqueezed(bytes: Uint8Array): boolean {
  return ZSTD_MAGIC.every((byte, at) => bytes[at] === byte);
}

/** Throws for damaged bytes. The result is a plain array, whose `slice` copies as a Buffer's does not. */
export function unsqueezed(bytes: Uint8Array): Uint8Array {
  const { buffer, byteOffset, length } = zstdDecompressSync(bytes);
  return new Uint8Array(buffer, byteOffset, length);
}

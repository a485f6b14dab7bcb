import { Buffer } from "node:buffer";

/**
 * Frees the memory behind arrays that nothing will read again. The garbage collector would let such arrays pile up, and
 * the process never gives that memory back. A small buffer is left alone, since it may be Node's shared pool.
 */
export function release(...arrays: ArrayBufferView[]): void {
  for (const { buffer } of arrays) {
    if (buffer.byteLength > Buffer.poolSize) (buffer as ArrayBuffer).transfer(0);
  }
}

import { Buffer } from "node:buffer";

/**
 * Frees the memory behind arrays that nothing will read again. Left to the collector it piles up first, and the process
 * keeps the room that the pile took. A small buffer is left alone, since it may be one that Node shares out.
 */
export function release(...arrays: ArrayBufferView[]): void {
  for (const { buffer } of arrays) {
    if (buffer.byteLength > Buffer.poolSize) (buffer as ArrayBuffer).transfer(0);
  }
}

/** These functions have moved. The file stays only for programs that import them. */
export { type Chunks, peek, peekBytes } from "../runtime/reading/chunks.ts";
export { decodeChunks } from "../runtime/text.ts";

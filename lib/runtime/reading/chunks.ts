import { Buffer } from "node:buffer";

export type Chunks = AsyncIterable<Uint8Array>;

export interface InputFile {
  /** The name by which messages call the file. */
  name: string;
  chunks: Chunks;
}

export function* piecesOf(bytes: Uint8Array, pieceBytes: number): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += pieceBytes) yield bytes.subarray(at, at + pieceBytes);
}

/** The parsers stay fast when they see only one kind of array, and a Buffer is another kind. */
export function plain(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function join(chunks: readonly Uint8Array[]): Uint8Array {
  return chunks.length === 1 ? chunks[0] : plain(Buffer.concat(chunks));
}

/** `head`, and then the rest. Unlike a generator, the result closes `rest` even when it is closed before its first read. */
export function resumed<Chunk>(head: readonly Chunk[], rest: AsyncIterator<Chunk>): AsyncIterable<Chunk> {
  const waiting = [...head];
  const iterator: AsyncIterator<Chunk> = {
    next: () => waiting.length > 0 ? Promise.resolve({ value: waiting.shift()! }) : rest.next(),
    return: async () => await rest.return?.() ?? { done: true, value: undefined },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}

/** At least the first `size` units of a stream, if it has as many, and the whole stream again. */
export async function peek<Chunk extends { length: number }>(
  stream: AsyncIterable<Chunk>,
  size: number,
): Promise<[head: Chunk[], whole: AsyncIterable<Chunk>]> {
  const iterator = stream[Symbol.asyncIterator]();
  const head: Chunk[] = [];
  for (let held = 0; held < size;) {
    const { done, value } = await iterator.next();
    if (done) break;
    head.push(value);
    held += value.length;
  }
  return [head, resumed(head, iterator)];
}

export async function peekBytes(chunks: Chunks, size: number): Promise<[head: Uint8Array, whole: Chunks]> {
  const [head, whole] = await peek(chunks, size);
  return [join(head), whole];
}

/** Reads to the end, and keeps nothing. */
export async function drain(chunks: Chunks): Promise<void> {
  for await (const _ of chunks);
}

import { type Chunks, type InputFile, piecesOf } from "../runtime/reading/chunks.ts";
import { unpackedFiles } from "../runtime/reading/unpack.ts";
import { Allowance } from "./allowance.ts";

export type { InputFile };

/** The limits on rows are checked between chunks, so a chunk must be small. */
const CHUNK_BYTES = 16 * 1024;

/**
 * The file itself, without its compression, or the `wanted` members if it is a zip or tar archive.
 * Each file must be read to its end before the next is asked for.
 */
export async function* unpack(
  file: InputFile,
  wanted: (path: string) => boolean,
  allowance: Allowance = new Allowance(),
): AsyncGenerator<InputFile> {
  for await (const { name, chunks } of unpackedFiles(file, { wanted, limits: allowance })) {
    yield { name, chunks: inSmallChunks(chunks) };
  }
}

async function* inSmallChunks(chunks: Chunks): Chunks {
  for await (const chunk of chunks) yield* piecesOf(chunk, CHUNK_BYTES);
}

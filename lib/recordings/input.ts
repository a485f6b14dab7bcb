import { Failure } from "../base/errors.ts";
import { US_PER_MS } from "../protocol/time.ts";
import { type Chunks as Stream, drain, join, peekBytes } from "../runtime/reading/chunks.ts";
import type { Packing } from "../runtime/reading/packing.ts";
import { READ_BYTES, storedChunks, unreadable } from "../runtime/reading/stored.ts";
import { isArchive, listFiles, unpackedFiles, UnpackLimits } from "../runtime/reading/unpack.ts";
import { decodeChunks, isUtf16 } from "../runtime/text.ts";
import { EXPECTED, explainForeign, sniffFormat } from "./formats.ts";

export { join };

export type Chunks = AsyncGenerator<Uint8Array, void>;

/** Limits the files that an archive holds beside its recording. The recording may be of any size. */
const MAX_OTHER_BYTES = 2 ** 30;

/** A recording in a file or on standard input, as plain bytes: it is unpacked, and UTF-16 becomes UTF-8. */
export class Input {
  /** How many bytes the latest pass has read, as they are stored. */
  bytesRead = 0;
  /** The latest pass ended inside compressed data. */
  cutOff = false;
  /** The message for `cutOff`, as in "roof.gz: the gzip data is cut off". */
  cutOffProblem = "";
  gzipped = false;
  /** What the recording was in, outermost first. */
  packings: readonly Packing[] = [];
  wasUtf16 = false;

  private constructor(
    readonly name: string,
    /** A path, or bytes that can be read once. */
    private readonly source: string | Stream,
    /** Null for a pipe, which can be read only once. A file that grows is read to this size. */
    readonly totalBytes: number | null,
    readonly modifiedUs: number | null,
  ) {}

  static async open(path: string, name: string = path): Promise<Input> {
    if (path === "-" || path === "/dev/stdin") return new Input("standard input", "-", null, null);
    const info = await Deno.stat(path).catch((error) => {
      throw error instanceof Deno.errors.NotFound
        ? new Failure(`${name}: no such file`)
        : unreadable(name, error);
    });
    if (info.isDirectory) throw new Failure(`${name} is a folder; name the recordings in it`);
    if (!info.isFile) return new Input(name, path, null, null);
    return new Input(name, path, info.size, info.mtime && info.mtime.getTime() * US_PER_MS);
  }

  /** The input for a file that is being read already, such as one in an archive. */
  static ofStream(name: string, chunks: Stream, modifiedUs: number | null): Input {
    return new Input(name, chunks, null, modifiedUs);
  }

  /**
   * One pass. Each chunk is the caller's to keep. Of an archive it gives the first recording, and throws at the end
   * if there is another.
   */
  async *chunks(): Chunks {
    this.bytesRead = 0;
    this.cutOff = false;
    const limits = new UnpackLimits(MAX_OTHER_BYTES, "what an archive may hold beside its recording");
    const files = unpackedFiles({ name: this.name, chunks: this.stored() }, {
      limits,
      isLive: this.totalBytes === null,
      onCutOff: (problem) => {
        this.cutOff = true;
        this.cutOffProblem = problem;
      },
    });
    const recordings: string[] = [];
    let foreign: string | null = null;
    for await (const { name, chunks: unpacked, packings } of files) {
      const isMember = packings.some(isArchive);
      const [first, whole] = await peekBytes(unpacked, 4);
      const utf8 = isUtf16(first) ? asUtf8(whole) : whole;
      const [head, chunks] = await peekBytes(utf8, isMember ? READ_BYTES : 0);
      const isRecording = !isMember || sniffFormat(head, head.length < READ_BYTES) !== null;
      if (!isRecording) {
        foreign ??= explainForeign(head);
        await drain(chunks);
        continue;
      }
      recordings.push(name);
      if (recordings.length > 1) {
        const examples = listFiles(this.name, recordings);
        throw new Failure(
          `${this.name} holds several recordings, such as ${examples}; unpack it, and name them`,
        );
      }
      this.packings = packings;
      this.gzipped = packings.includes("gzip");
      this.wasUtf16 = utf8 !== whole;
      limits.isCounting = false;
      yield* chunks;
      limits.isCounting = true;
    }
    if (recordings.length === 0) {
      throw new Failure(`${this.name} is an archive with no recording in it: ${foreign ?? EXPECTED}`);
    }
  }

  /** The bytes as they are stored. */
  async *stored(): Chunks {
    const { source } = this;
    const chunks = typeof source === "string"
      ? storedChunks(source, this.name, this.totalBytes ?? Infinity)
      : source;
    for await (const chunk of chunks) {
      this.bytesRead += chunk.length;
      yield chunk;
    }
  }
}

export async function* prepend(first: Uint8Array, rest: Chunks): Chunks {
  try {
    yield first;
    yield* rest;
  } finally {
    await rest.return();
  }
}

async function* asUtf8(chunks: Stream): Chunks {
  const encoder = new TextEncoder();
  for await (const text of decodeChunks(chunks)) yield encoder.encode(text);
}

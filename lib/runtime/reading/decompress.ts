import { Buffer } from "node:buffer";
import type { Transform } from "node:stream";
import { createGunzip, createZstdDecompress, type Zlib, zstdCompressSync } from "node:zlib";
import { Unusable } from "../../base/errors.ts";
import { release } from "../release.ts";
import { type Chunks, type InputFile } from "./chunks.ts";
import type { Compression } from "./packing.ts";
import { READ_BYTES } from "./stored.ts";

/** Each zstd frame costs a new decompressor, so a file may have only this many frames that hold next to nothing. */
const FREE_ZSTD_FRAMES = 10_000;
const MIN_BYTES_PER_ZSTD_FRAME = 64;

const FORMATS = {
  gzip: { create: createGunzip, rescuer: "zcat" },
  zstd: { create: createZstdDecompress, rescuer: "zstdcat" },
};

/**
 * A zlib stream that is driven by hand, because a piped one discards what it has unpacked when it meets an error.
 * Data is unpacked only as fast as it is read, so a file that expands enormously costs no memory.
 */
class Decompressor {
  readonly #stream: Transform & Zlib;
  #failure: Error | null = null;
  #wake = (): void => {};
  #lastOutput: Buffer | null = null;
  unpackedBytes = 0;

  constructor(private readonly compression: Compression) {
    this.#stream = FORMATS[compression].create({ chunkSize: READ_BYTES });
    this.#stream.on("readable", () => this.#wake()).on("error", (error) => {
      this.#failure = error;
      this.#wake();
    });
  }

  /** Yields what `packed` unpacks to, and returns the part of `packed` that follows the end of the data. */
  async *take(packed: Uint8Array): AsyncGenerator<Uint8Array, Uint8Array> {
    const takenBefore = this.#stream.bytesWritten;
    yield* this.#until((done) => this.#stream.write(packed, done));
    return packed.subarray(this.#stream.bytesWritten - takenBefore);
  }

  /** After the last input: whether the data ended where it may. */
  async isWhole(): Promise<boolean> {
    // The zstd stream reports no error for data that is cut off. So one more frame is fed in, which unpacks only if the
    // last was whole.
    const probe = Buffer.from("whole");
    const isZstd = this.compression === "zstd";
    const last = isZstd
      ? this.take(zstdCompressSync(probe))
      : this.#until((done) => this.#stream.once("end", done).end());
    const unpacked = await Array.fromAsync(last).catch(() => null);
    // A closed stream keeps its buffer until a full collection, and a folder of traces has thousands of streams.
    if (unpacked && this.#lastOutput) release(this.#lastOutput);
    return unpacked !== null && (!isZstd || probe.equals(Buffer.concat(unpacked)));
  }

  close(): void {
    this.#stream.destroy();
  }

  async *#until(start: (done: (error?: Error | null) => void) => void): AsyncGenerator<Uint8Array> {
    let isDone = false;
    start((error) => {
      this.#failure ??= error ?? null;
      isDone = true;
      this.#wake();
    });
    while (!this.#failure) {
      const unpacked: Buffer | null = this.#stream.read();
      if (unpacked) {
        this.unpackedBytes += unpacked.length;
        this.#lastOutput = unpacked;
        yield new Uint8Array(unpacked);
      } else if (isDone) return;
      else await new Promise<void>((resolve) => this.#wake = resolve);
    }
    throw new DamagedData("damaged", { cause: this.#failure });
  }
}

class DamagedData extends Error {}

/** Streams that follow one another read as one. `onCutOff` is called after the last bytes of a file that is cut off. */
export async function* decompressed(
  { name, chunks }: InputFile,
  compression: Compression,
  onCutOff: () => void,
): Chunks {
  let decompressor = new Decompressor(compression);
  let spareFrames = FREE_ZSTD_FRAMES;
  let isPadding = false;
  try {
    for await (const chunk of chunks) {
      for (let rest = chunk; rest.length > 0 && !isPadding;) {
        rest = yield* decompressor.take(rest);
        if (rest.length === 0) break;
        // The gzip stream goes on to the next member by itself, and stops only at zeros. zstd stops after each frame.
        isPadding = compression === "gzip";
        spareFrames += decompressor.unpackedBytes / MIN_BYTES_PER_ZSTD_FRAME - 1;
        if (spareFrames < 0) {
          throw new Unusable(`${name}: the zstd data has too many frames that hold nothing`);
        }
        decompressor.close();
        decompressor = new Decompressor(compression);
      }
    }
    if (!isPadding && !await decompressor.isWhole()) onCutOff();
  } catch (error) {
    if (!(error instanceof DamagedData)) throw error;
    const problem = /too much memory/i.test(String(error.cause))
      ? "needs over 128 MiB of memory; unpack it with `zstd -d --long=31`"
      : `is damaged; \`${FORMATS[compression].rescuer}\` may save part of it`;
    throw new Unusable(`${name}: the ${compression} data ${problem}`, { cause: error.cause });
  } finally {
    decompressor.close();
  }
}

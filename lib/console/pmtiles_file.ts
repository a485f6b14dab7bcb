import { Buffer } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { messageOf, Unusable } from "../base/errors.ts";
import type { MapFile } from "../protocol/base_map.ts";
import { HEADER_BYTES, type PmtilesHeader, readPmtilesHeader } from "../protocol/pmtiles.ts";

const CHUNK_BYTES = 256 * 1024;
const MAX_METADATA_BYTES = 4 * 1024 * 1024;
const MAX_CREDIT_LETTERS = 200;
/** Layers of the Protomaps basemap that the other common schemas do not have. */
const BASEMAP_LAYERS = ["earth", "roads"];

const METADATA = z.object({
  attribution: z.string().nullish(),
  vector_layers: z.array(z.object({ id: z.string() })).nullish(),
});

/** A file's credit is HTML, of which the console shows only the words. */
function plainCredit(html: string): string | null {
  const text = html.slice(0, 10 * MAX_CREDIT_LETTERS).replace(/<[^>]*>/g, "").replaceAll("&copy;", "©")
    .replaceAll("&amp;", "&");
  return text.trim().slice(0, MAX_CREDIT_LETTERS) || null;
}

/**
 * An open PMTiles file, which stays readable while an upload replaces it. The caller must dispose of it or stream
 * it.
 */
export class PmtilesFile implements Disposable {
  private constructor(
    private readonly file: Deno.FsFile,
    private readonly header: PmtilesHeader,
    readonly bytes: number,
    readonly version: string,
  ) {}

  /** Throws `Unusable` for a file that is not PMTiles. Each `Unusable` of this class completes "the file ...". */
  static async open(path: string): Promise<PmtilesFile> {
    if (!(await Deno.stat(path)).isFile) throw new Unusable("is not a file");
    const file = await Deno.open(path);
    try {
      const { size, mtime, ino } = await file.stat();
      const start = new Uint8Array(HEADER_BYTES);
      const header = readPmtilesHeader(start.subarray(0, await file.read(start) ?? 0), size);
      if (typeof header === "string") throw new Unusable(header);
      return new PmtilesFile(file, header, size, `${size}-${mtime?.getTime()}-${ino}`);
    } catch (error) {
      file.close();
      throw error;
    }
  }

  /** Throws `Unusable` for vector tiles that the console has no style for. */
  async describe(): Promise<MapFile> {
    const { metadata: _, ...header } = this.header;
    const { attribution, vector_layers } = await this.#metadata();
    const layers = vector_layers?.map(({ id }) => id) ?? BASEMAP_LAYERS;
    if (header.kind === "vector" && !layers.some((layer) => BASEMAP_LAYERS.includes(layer))) {
      throw new Unusable("is not in the Protomaps basemap schema: it has no layer named earth or roads");
    }
    return { ...header, bytes: this.bytes, credit: plainCredit(attribution ?? ""), version: this.version };
  }

  /** The bytes from `start` up to `end`. The file is closed when the stream ends. */
  stream(start: number, end: number): ReadableStream<Uint8Array> {
    const chunks = this.#chunks(start, end);
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await chunks.next().catch((error) => {
          this[Symbol.dispose]();
          throw error;
        });
        if (!done) return controller.enqueue(value);
        this[Symbol.dispose]();
        controller.close();
      },
      cancel: () => chunks.return().then(() => this[Symbol.dispose]()),
    });
  }

  [Symbol.dispose](): void {
    this.file[Symbol.dispose]();
  }

  async *#chunks(start: number, end: number): AsyncGenerator<Uint8Array, void> {
    await this.file.seek(start, Deno.SeekMode.Start);
    for (let at = start; at < end;) {
      const chunk = new Uint8Array(Math.min(CHUNK_BYTES, end - at));
      const length = await this.file.read(chunk);
      if (length === null) throw new Unusable("was cut short while it was read");
      at += length;
      yield chunk.subarray(0, length);
    }
  }

  async #metadata(): Promise<z.output<typeof METADATA>> {
    const { offset, length, isGzipped } = this.header.metadata;
    if (length === 0) return {};
    try {
      if (length > MAX_METADATA_BYTES) throw new Error(`the metadata is over ${MAX_METADATA_BYTES} bytes`);
      const stored = Buffer.concat(await Array.fromAsync(this.#chunks(offset, offset + length)));
      const json = isGzipped ? gunzipSync(stored, { maxOutputLength: MAX_METADATA_BYTES }) : stored;
      return METADATA.parse(JSON.parse(json.toString()));
    } catch (cause) {
      const reason = cause instanceof z.ZodError ? "a field has the wrong type" : messageOf(cause);
      throw new Unusable(`has metadata that cannot be read: ${reason}`, { cause });
    }
  }
}

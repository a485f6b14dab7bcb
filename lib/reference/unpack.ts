import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { Unzip, UnzipInflate } from "fflate";
import { type Chunks, peekBytes } from "./streams.ts";

const TAR_MAGIC_AT = 257;
/** Deflate expands up to a thousandfold, so a zip is fed in small pieces. */
const ZIP_PIECE_BYTES = 8 * 1024;
const ZIP_END_MAGIC = Buffer.from("PK\x05\x06");
const ZIP_END_MAX_BYTES = 22 + 0xffff;

export interface InputFile {
  /** For messages. */
  name: string;
  chunks: Chunks;
}

/**
 * The file itself, without its gzip, or the `wanted` members if it is a zip or tar archive.
 * Each must be read to its end before the next is asked for.
 */
export async function* unpack(file: InputFile, wanted: (path: string) => boolean): AsyncGenerator<InputFile> {
  const [head, chunks] = await peekBytes(await gunzipped(file.chunks), TAR_MAGIC_AT + 5);
  const hasAt = (at: number, magic: string): boolean =>
    String.fromCharCode(...head.subarray(at, at + magic.length)) === magic;
  const members = hasAt(0, "PK\x03\x04")
    ? zipMembers(chunks)
    : hasAt(TAR_MAGIC_AT, "ustar")
    ? tarMembers(chunks)
    : null;
  if (!members) return yield { name: file.name, chunks };
  for await (const member of members) {
    if (wanted(member.name)) {
      yield { name: `${file.name}/${member.name}`, chunks: await gunzipped(member.chunks) };
    } else for await (const _ of member.chunks);
  }
}

async function gunzipped(packed: Chunks): Promise<Chunks> {
  const [head, chunks] = await peekBytes(packed, 2);
  if (head[0] !== 0x1f || head[1] !== 0x8b) return chunks;
  return pipeInto(chunks, createGunzip());
}

/** Unlike `pipe` alone, this passes a failure on, and lets go of the source when the reader stops. */
function pipeInto<Target extends NodeJS.WritableStream & { destroy(error: Error): unknown }>(
  chunks: Chunks,
  target: Target,
): Target {
  const source = Readable.from(chunks, { objectMode: false }).on("error", (error) => target.destroy(error));
  return source.pipe(target.on("close", () => source.destroy()));
}

async function* tarMembers(chunks: Chunks): AsyncGenerator<InputFile> {
  const { extract } = await import("tar-stream");
  const archive = extract();
  pipeInto(chunks, archive as unknown as Parameters<typeof pipeInto>[1]);
  for await (const entry of archive) {
    if (entry.header.type === "file") yield { name: entry.header.name, chunks: entry as Chunks };
    else entry.resume();
  }
}

async function* zipMembers(chunks: Chunks): AsyncGenerator<InputFile> {
  const events = zipEvents(chunks);
  async function* contents(): AsyncGenerator<Uint8Array> {
    for (let next = await events.next(); next.value !== null; next = await events.next()) {
      if (!(next.value instanceof Uint8Array)) throw new Error("the zip archive is damaged");
      yield next.value;
    }
  }
  for await (const name of events) yield { name: name as string, chunks: contents() };
}

/** For each member its name, its bytes, and null. */
async function* zipEvents(chunks: Chunks): AsyncGenerator<string | Uint8Array | null> {
  const events: (string | Uint8Array | null)[] = [];
  const unzip = new Unzip((member) => {
    events.push(member.name);
    member.ondata = (error, bytes, final) => {
      if (error) throw error;
      events.push(bytes);
      if (final) events.push(null);
    };
    member.start();
  });
  unzip.register(UnzipInflate);
  let tail = Buffer.alloc(0);
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += ZIP_PIECE_BYTES) {
      unzip.push(chunk.subarray(at, at + ZIP_PIECE_BYTES));
      yield* events.splice(0);
    }
    tail = Buffer.concat([tail.subarray(-ZIP_END_MAX_BYTES), chunk]);
  }
  // Cut between two members, it would otherwise pass for whole.
  if (!tail.includes(ZIP_END_MAGIC)) throw new Error("the zip archive is cut short");
  unzip.push(new Uint8Array(0), true);
  yield* events;
}

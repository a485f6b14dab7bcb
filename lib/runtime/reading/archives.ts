import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { Unzip, UnzipInflate } from "fflate";
import { Failure, Unusable } from "../../base/errors.ts";
import { type Chunks, type InputFile, piecesOf, plain } from "./chunks.ts";
import type { Archive } from "./packing.ts";
import { READ_BYTES } from "./stored.ts";

/** Deflate expands up to a thousandfold, so a zip is fed in small pieces. */
const ZIP_PIECE_BYTES = 8 * 1024;
const ZIP_END_MAGIC = Buffer.from("PK\x05\x06");
const ZIP_END_MAX_BYTES = 22 + 0xffff;
/** The library keeps whatever follows the end of a member's packed data, until the member ends. */
const ZIP_MAX_IDLE_BYTES = 2 ** 20;

const UNREADABLE = {
  zip: "the zip archive is damaged, or packed by a method other than deflate; try `unzip` on it",
  tar: "the tar archive is damaged or cut short",
};

export interface Member {
  /** The path within the archive. */
  path: string;
  isFile: boolean;
  chunks: Chunks;
}

/** Each member must be read to its end before the next is asked for. */
export async function* membersOf(file: InputFile, archive: Archive): AsyncGenerator<Member> {
  async function* explained<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* items;
    } catch (cause) {
      throw cause instanceof Failure
        ? cause
        : new Unusable(`${file.name}: ${UNREADABLE[archive]}`, { cause });
    }
  }
  for await (const member of explained(archive === "zip" ? zipMembers(file) : tarMembers(file))) {
    yield { ...member, chunks: explained(inPieces(member.chunks)) };
  }
}

async function* inPieces(chunks: Chunks): Chunks {
  for await (const chunk of chunks) yield* piecesOf(plain(chunk), READ_BYTES);
}

async function* tarMembers({ chunks }: InputFile): AsyncGenerator<Member> {
  const { extract } = await import("tar-stream");
  const archive = extract();
  // `pipe` alone neither passes a failure on, nor lets go of the source when the reader stops.
  const source = Readable.from(chunks, { objectMode: false }).on("error", (error) => archive.destroy(error));
  source.pipe(archive.on("close", () => source.destroy()) as unknown as NodeJS.WritableStream);
  for await (const entry of archive) {
    yield { path: entry.header.name, isFile: entry.header.type === "file", chunks: entry as Chunks };
  }
}

async function* zipMembers(file: InputFile): AsyncGenerator<Member> {
  const events = zipEvents(file);
  async function* contents(): Chunks {
    for (let next = await events.next(); next.value !== null; next = await events.next()) {
      if (!(next.value instanceof Uint8Array)) throw new Error("a member has no end");
      yield next.value;
    }
  }
  for await (const path of events as AsyncIterable<string>) {
    yield { path, isFile: !/[/\\]$/.test(path), chunks: contents() };
  }
}

/** Yields three things for each member: its name, its bytes in pieces, and null. */
async function* zipEvents({ name, chunks }: InputFile): AsyncGenerator<string | Uint8Array | null> {
  const events: (string | Uint8Array | null)[] = [];
  /** How much the open member has taken in since it last gave anything. Null between members. */
  let idleBytes = null as number | null;
  const unzip = new Unzip((member) => {
    events.push(member.name);
    idleBytes = 0;
    member.ondata = (error, bytes, final) => {
      if (error) throw error;
      events.push(bytes);
      if (bytes.length > 0) idleBytes = 0;
      if (!final) return;
      events.push(null);
      idleBytes = null;
    };
    member.start();
  });
  unzip.register(UnzipInflate);
  let tail = Buffer.alloc(0);
  for await (const chunk of chunks) {
    for (const piece of piecesOf(chunk, ZIP_PIECE_BYTES)) {
      if (idleBytes !== null) idleBytes += piece.length;
      if (idleBytes !== null && idleBytes > ZIP_MAX_IDLE_BYTES) {
        const mebibytes = ZIP_MAX_IDLE_BYTES / 2 ** 20;
        throw new Unusable(
          `${name}: the zip archive is damaged: over ${mebibytes} MiB of it unpacks to nothing`,
        );
      }
      unzip.push(piece);
      yield* events.splice(0);
    }
    tail = Buffer.concat([tail.subarray(-ZIP_END_MAX_BYTES), chunk]);
  }
  // An archive that is cut between two members would otherwise pass for whole.
  if (!tail.includes(ZIP_END_MAGIC)) throw new Unusable(`${name}: the zip archive is cut short`);
  unzip.push(new Uint8Array(0), true);
  yield* events;
}

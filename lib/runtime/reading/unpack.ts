/** The one reader of the files that users hand over. It takes off gzip and zstd, and opens zip and tar archives. */
import { Unusable } from "../../base/errors.ts";
import { excerptOf, grouped } from "../text.ts";
import { type Chunks, drain, type InputFile, join, peekBytes } from "./chunks.ts";
import {
  type Archive,
  IS_SPREADSHEET,
  type Packing,
  packingOf,
  SIGNATURE_BYTES,
  whyUnsupported,
} from "./packing.ts";

/** A gzipped file in a tar.gz that a browser has gzipped again has four layers. */
const MAX_LAYERS = 5;
const MAX_FILES = 50_000;
const MAX_SHOWN_PATH_CHARACTERS = 1_000;
const MAX_SHOWN_FILES = 3;
/** What macOS and Windows add to an archive. */
const LITTER = /(^|\/)(__MACOSX\/|\._[^/]*$|\.DS_Store$|Thumbs\.db$|desktop\.ini$)/;
/** An .xlsx or .ods file is a zip archive with these in it. */
const SPREADSHEET_PART = /^(xl\/.*\.xml|mimetype)$/;

/** Counts what is read and unpacked, and refuses to go past a limit. */
export class UnpackLimits {
  #bytes = 0;
  #files = 0;
  /** While this is false, bytes pass uncounted. */
  isCounting = true;

  /** `purpose` ends each message, as in "the limit of a load". */
  constructor(
    private readonly maxBytes: number,
    private readonly purpose: string,
    private readonly maxFiles: number = MAX_FILES,
  ) {}

  /** The same chunks. Bytes that were packed are counted again as they are unpacked. */
  async *metered(name: string, chunks: Chunks): Chunks {
    for await (const chunk of chunks) {
      if (this.isCounting) this.#bytes += chunk.length;
      if (this.#bytes > this.maxBytes) {
        throw this.overLimit(name, `${sizeOf(this.maxBytes)} of unpacked data`);
      }
      yield chunk;
    }
  }

  countMember(archive: string): void {
    if (++this.#files > this.maxFiles) {
      throw this.overLimit(archive, `${grouped(this.maxFiles)} files and folders`);
    }
  }

  protected overLimit(name: string, limit: string): Unusable {
    return new Unusable(`${name} has over ${limit}, the limit of ${this.purpose}`);
  }
}

function sizeOf(bytes: number): string {
  return bytes >= 2 ** 30 ? `${bytes / 2 ** 30} GiB` : `${bytes / 2 ** 20} MiB`;
}

export interface UnpackOptions {
  limits: UnpackLimits;
  /** Which files of an archive to give, by their paths in it. All, if not given. */
  wanted?: (path: string) => boolean;
  /** If this is given, compressed data that is cut off is read up to the cut. Otherwise such data is refused. */
  onCutOff?: (problem: string) => void;
  /**
   * If this is given, a file in an archive that cannot be unpacked is reported and passed over, and a file need not be
   * read to its end. Otherwise such a file ends the reading of the archive.
   */
  onUnusable?: (error: Unusable) => void;
  /** A live pipe's first frame must not wait for more bytes, so a tar is known only if its header comes at once. */
  isLive?: boolean;
}

export interface UnpackedFile extends InputFile {
  /** What the file was in, outermost first. */
  packings: readonly Packing[];
}

export function isArchive(packing: Packing): packing is Archive {
  return packing === "zip" || packing === "tar";
}

/**
 * The file without its compression, or the files in it if it is an archive. Each must be read to its end before the
 * next is asked for. Throws `Unusable` with the name and the cause.
 */
export function unpackedFiles(file: InputFile, options: UnpackOptions): AsyncGenerator<UnpackedFile> {
  return unwrapped(
    { name: file.name, chunks: options.limits.metered(file.name, file.chunks), packings: [] },
    options,
  );
}

async function* unwrapped(outer: UnpackedFile, options: UnpackOptions): AsyncGenerator<UnpackedFile> {
  const { name } = outer;
  const [head, chunks] = await peekBytes(outer.chunks, options.isLive ? 4 : SIGNATURE_BYTES);
  try {
    const unsupported = whyUnsupported(head);
    if (unsupported) throw new Unusable(`${name} ${unsupported}`);
    const packing = packingOf(head);
    if (packing === null) return yield { ...outer, chunks };
    const packings = [...outer.packings, packing];
    if (packings.length > MAX_LAYERS) {
      throw new Unusable(`${name} is packed more than ${MAX_LAYERS} times over`);
    }
    if (isArchive(packing)) return yield* filesInArchive({ name, chunks, packings }, packing, options);
    const { decompressed } = await import("./decompress.ts");
    const inner = decompressed({ name, chunks }, packing, () => {
      const problem = `${name}: the ${packing} data is cut off`;
      if (!options.onCutOff) throw new Unusable(problem);
      options.onCutOff(problem);
    });
    yield* unwrapped({ name, chunks: options.limits.metered(name, inner), packings }, options);
  } finally {
    await chunks[Symbol.asyncIterator]().return?.();
  }
}

async function* filesInArchive(
  file: UnpackedFile,
  archive: Archive,
  options: UnpackOptions,
): AsyncGenerator<UnpackedFile> {
  const { limits, wanted = () => true } = options;
  const { membersOf } = await import("./archives.ts");
  for await (const member of membersOf(file, archive)) {
    limits.countMember(file.name);
    if (archive === "zip" && SPREADSHEET_PART.test(member.path)) {
      throw new Unusable(`${file.name} ${IS_SPREADSHEET}`);
    }
    // A tar's members are bytes that were counted already.
    const chunks = archive === "zip" ? limits.metered(file.name, member.chunks) : member.chunks;
    if (member.isFile && !LITTER.test(member.path) && wanted(member.path)) {
      const name = `${file.name}/${excerptOf(member.path.replace(/^\.\//, ""), MAX_SHOWN_PATH_CHARACTERS)}`;
      yield* (options.onUnusable ? unwrappedApart : unwrapped)({ ...file, name, chunks }, options);
    } else await drain(chunks);
  }
}

/** Unpacks a file of an archive, such that the rest of the archive can be read even if this file is unusable. */
async function* unwrappedApart(file: UnpackedFile, options: UnpackOptions): AsyncGenerator<UnpackedFile> {
  const source = file.chunks[Symbol.asyncIterator]();
  let archiveFault: unknown;
  const next = (): Promise<IteratorResult<Uint8Array>> =>
    source.next().catch((error) => {
      archiveFault = error;
      throw error;
    });
  const chunks = { [Symbol.asyncIterator]: () => ({ next }) };
  try {
    yield* unwrapped({ ...file, chunks }, options);
  } catch (error) {
    if (!(error instanceof Unusable) || archiveFault) throw error;
    options.onUnusable!(error);
  }
  if (archiveFault) throw archiveFault;
  await drain(chunks);
}

/** "a.csv, b.csv, c.csv and 2 more", for files of the archive `archiveName`. */
export function listFiles(archiveName: string, names: readonly string[]): string {
  const shown = names.slice(0, MAX_SHOWN_FILES).map((name) => name.slice(archiveName.length + 1)).join(", ");
  return names.length > MAX_SHOWN_FILES
    ? `${shown} and ${grouped(names.length - MAX_SHOWN_FILES)} more`
    : shown;
}

/** One small file, whole and unpacked. Of several files in an archive, the one whose path matches `usual` is taken. */
export async function unpackedWhole(
  file: InputFile,
  maxBytes: number,
  usual: RegExp,
): Promise<{ name: string; bytes: Uint8Array; isPacked: boolean }> {
  // Each layer counts, and an archive may hold other files too.
  const limits = new UnpackLimits(4 * maxBytes, "such a file");
  const names: string[] = [];
  const isUsual = (name: string): boolean => usual.test(name.slice(file.name.length));
  let kept = null;
  for await (const { name, chunks, packings } of unpackedFiles(file, { limits })) {
    names.push(name);
    if (kept && !isUsual(name)) await drain(chunks);
    else kept = { name, bytes: await bytesUpTo(maxBytes, chunks), isPacked: packings.length > 0 };
  }
  if (!kept) throw new Unusable(`${file.name} is an archive with no file in it`);
  if (names.length > 1 && names.filter(isUsual).length !== 1) {
    throw new Unusable(
      `${file.name} holds several files (${listFiles(file.name, names)}); unpack it, and give one`,
    );
  }
  if (!kept.bytes) throw new Unusable(`${kept.name} is over the limit of ${maxBytes} bytes`);
  return { ...kept, bytes: kept.bytes };
}

/**
 * All the bytes, or null when there are over `maxBytes`. Without `mayStop` the rest is read anyway, since another file
 * may follow.
 */
export async function bytesUpTo(
  maxBytes: number,
  chunks: Chunks,
  mayStop = false,
): Promise<Uint8Array | null> {
  const parts: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of chunks) {
    sizeBytes += chunk.length;
    if (sizeBytes <= maxBytes) parts.push(chunk);
    else if (mayStop) break;
  }
  return sizeBytes > maxBytes ? null : join(parts);
}

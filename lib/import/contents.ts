/** Opens a file, or each file in an archive, and tells what it holds. */
import { Unusable } from "../base/errors.ts";
import { sniffFormat } from "../recordings/formats.ts";
import { type Chunks, peekBytes } from "../runtime/reading/chunks.ts";
import { READ_BYTES, storedChunks } from "../runtime/reading/stored.ts";
import { isArchive, unpackedFiles, UnpackLimits } from "../runtime/reading/unpack.ts";
import { decodeText, isUtf16 } from "../runtime/text.ts";
import type { ListedFile } from "./files.ts";

/** readsb's other files are of no use here, and some could pass for Beast. */
const READSB_OTHER_FILE = /(^|\/)(heatmap|acas|internal_state)\//;
const TRACE_NAME = /(^|\/)trace_(full|recent)_~?[0-9a-f]{6}\.json(\.gz)?$/i;
const TRACE_START = /^\s*\{[^]*?"trace"\s*:\s*\[\s*[[\]]/;
const BASESTATION_LINE = /^\W{0,3}(MSG|MLAT)"?([,;\t]) ?"?\d"?\2(?:[^\r\n,;\t]*\2){2} ?"?~?[0-9a-f]{6}"?\2/im;

export type Kind = "trace" | "log" | "recording" | "other";

export interface Content {
  name: string;
  kind: Kind;
  chunks: Chunks;
  /** The file lies in a zip or tar archive. */
  isMember: boolean;
  /** A message for the user once the chunks have ended inside compressed data; else null. */
  cutOff(): string | null;
}

export interface ContentEvents {
  /** Hears how many bytes were read, as they are stored. */
  onRead?(byteCount: number): void;
  onReadsbFile?(): void;
  /** Hears of an archive's member that cannot be unpacked. */
  onUnusable?(error: Unusable): void;
}

export function isReadsbOtherFile({ relativePath }: ListedFile): boolean {
  return READSB_OTHER_FILE.test(relativePath);
}

export function hasTraceName(name: string): boolean {
  return TRACE_NAME.test(name);
}

/** A damaged trace is still known by its name. Any other file is known by what it holds. */
function kindOf(name: string, head: Uint8Array): Kind {
  if (hasTraceName(name)) return "trace";
  const text = isUtf16(head) ? decodeText(head) : new TextDecoder().decode(head);
  if (TRACE_START.test(text)) return "trace";
  if (BASESTATION_LINE.test(text)) return "log";
  const isWhole = head.length < READ_BYTES;
  return sniffFormat(isUtf16(head) ? new TextEncoder().encode(text) : head, isWhole) ? "recording" : "other";
}

/** Throws `Failure` when the file itself cannot be read or unpacked. */
export async function* contentsOf(file: ListedFile, events: ContentEvents = {}): AsyncGenerator<Content> {
  const name = file.path === "-" ? "standard input" : file.path;
  async function* stored(): Chunks {
    for await (const chunk of storedChunks(file.path, name, file.bytes ?? Infinity)) {
      events.onRead?.(chunk.length);
      yield chunk;
    }
  }
  let cutOff: string | null = null;
  const files = unpackedFiles({ name, chunks: stored() }, {
    limits: new UnpackLimits(Infinity, "an import", Infinity),
    wanted(path: string): boolean {
      if (READSB_OTHER_FILE.test(path)) events.onReadsbFile?.();
      return !READSB_OTHER_FILE.test(path);
    },
    onCutOff: (problem) => cutOff = problem,
    onUnusable: events.onUnusable ?? (() => {}),
  });
  for await (const { name, chunks: unpacked, packings } of files) {
    const peeked = await peekBytes(unpacked, hasTraceName(name) ? 0 : READ_BYTES).catch((error) =>
      error as Error
    );
    const isMember = packings.some(isArchive);
    if (peeked instanceof Error) {
      if (!isMember || !(peeked instanceof Unusable)) throw peeked;
      events.onUnusable?.(peeked);
    } else yield { name, kind: kindOf(name, peeked[0]), chunks: peeked[1], isMember, cutOff: () => cutOff };
    cutOff = null;
  }
}

/** What the user has asked an import to read, checked before anything is written. */
import { Failure } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { contentsOf, hasTraceName } from "./contents.ts";
import { type ListedFile, listFiles } from "./files.ts";
import { openForImport, type OpenRecording, type RecordingFlags } from "./recording_import.ts";

export interface ImportOrder {
  paths: readonly string[];
  flags: RecordingFlags;
  /** The recordings that the user named, by path. */
  opened: Map<string, OpenRecording[]>;
  /** From --threads. Without it, the size of the input and the machine decide. */
  threads?: number;
}

/** Whether the file is no archive, trace or log. It is then a recording, or `openRecording` says why it is none. */
async function isPlainRecording(file: ListedFile): Promise<boolean> {
  if (file.bytes === null || hasTraceName(file.path)) return false;
  try {
    for await (const { kind, isMember } of contentsOf(file)) {
      return !isMember && (kind === "recording" || kind === "other");
    }
    return false;
  } catch (error) {
    if (error instanceof Failure) return true;
    throw error;
  }
}

/** Opens the recordings that the user named, so that a wrong name or format is found before anything is written. */
export async function orderOf(
  paths: readonly string[],
  flags: RecordingFlags,
  dataDir: string,
): Promise<ImportOrder> {
  const opened: OpenRecording[] = [];
  for (const path of paths) {
    const [file] = listFiles([path], dataDir);
    if (file?.isNamed && await isPlainRecording(file)) opened.push(await openForImport(path, flags));
  }
  const unanchored = opened.filter(({ recording }) => recording.timing !== "recorded").length;
  if (flags.start !== undefined && unanchored > 1) {
    log.warn(
      `${unanchored} recordings all begin at --start; if they follow each other, import them one by one`,
    );
  }
  return { paths, flags, opened: Map.groupBy(opened, ({ name }) => name) };
}

import { join } from "node:path";
import { Failure, messageOf } from "../base/errors.ts";
import type { Chunks, InputFile } from "../runtime/reading/chunks.ts";
import { storedChunks, unreadable } from "../runtime/reading/stored.ts";
import { VERSION } from "../runtime/version.ts";
import { withTimeout } from "../runtime/wait.ts";
import { isUrl, shownLocation } from "./datasets.ts";

const STALL_MS = 60_000;
export const COMPRESSED_NAME = /\.(gz|zst)$/i;

/** The file at a path or URL ("-" is standard input), or the `wanted` files under a folder. */
export async function* filesAt(
  location: string,
  wanted: (path: string) => boolean,
  fetchUrl: (url: string) => Chunks = download,
): AsyncGenerator<InputFile> {
  if (isUrl(location)) yield { name: shownLocation(location), chunks: fetchUrl(location) };
  else if (location === "-") yield { name: "standard input", chunks: storedChunks("-", "standard input") };
  else if (isFolder(location)) {
    for (const path of pathsUnder(location)) {
      if (wanted(path)) yield { name: path, chunks: storedChunks(path) };
    }
  } else yield { name: location, chunks: storedChunks(location) };
}

function isFolder(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch (cause) {
    throw unreadable(path, cause);
  }
}

/** In order, so that the same folder always loads the same way. */
function* pathsUnder(folder: string): Generator<string> {
  const entries = [...Deno.readDirSync(folder)].sort((a, b) => a.name < b.name ? -1 : 1);
  const names = new Set(entries.map(({ name }) => name));
  for (const { name, isDirectory } of entries) {
    const isPackedCopy = COMPRESSED_NAME.test(name) && names.has(name.replace(COMPRESSED_NAME, ""));
    if (name.startsWith(".") || isPackedCopy) continue;
    if (isDirectory) yield* pathsUnder(join(folder, name));
    else yield join(folder, name);
  }
}

export async function* download(location: string, stopping?: AbortSignal): Chunks {
  const abandon = new AbortController();
  try {
    const url = new URL(location);
    const headers = new Headers({ "User-Agent": `SkyFollower/${VERSION}` });
    if (url.username) {
      headers.set("Authorization", `Basic ${btoa(unescape(`${url.username}:${url.password}`))}`);
    }
    url.username = url.password = "";
    const response = await withTimeout(
      fetch(url, { headers, signal: AbortSignal.any([abandon.signal, stopping ?? abandon.signal]) }),
      STALL_MS,
      "the answer",
    );
    if (!response.ok || !response.body) {
      throw new Error(`the server answered ${response.status} ${response.statusText}`);
    }
    const reader = response.body.getReader();
    for (;;) {
      const { done, value } = await withTimeout(reader.read(), STALL_MS, "the next part");
      if (done) return;
      yield value;
    }
  } catch (cause) {
    throw new Failure(`cannot download ${shownLocation(location)}: ${messageOf(cause)}`, { cause });
  } finally {
    abandon.abort();
  }
}

/** Reads a file whole, and gives the bytes as they are stored. */
export async function readSmallFile(location: string, maxBytes: number): Promise<Uint8Array> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  if (!isUrl(location) && location !== "-" && isFolder(location)) {
    throw new Failure(`${location} is a folder: name the file in it`);
  }
  let sizeBytes = 0;
  for await (const { name, chunks } of filesAt(location, () => true)) {
    for await (const chunk of chunks) {
      sizeBytes += chunk.length;
      if (sizeBytes > maxBytes) {
        throw new Failure(`${name} is over the limit of ${maxBytes} bytes`);
      }
      parts.push(chunk.slice());
    }
  }
  return await new Blob(parts).bytes();
}

/** Lists the files that an import is given, those in folders too. */
import { basename, join, resolve } from "node:path";
import { Failure } from "../base/errors.ts";
import { unreadable } from "../runtime/reading/stored.ts";

export interface ListedFile {
  path: string;
  /** The path from the folder that the user named, beginning with that folder's own name. */
  relativePath: string;
  /** The user named this very file. */
  isNamed: boolean;
  /** Null for a pipe. */
  bytes: number | null;
  modifiedMs: number | null;
  /** Why a file or a folder within a folder cannot be looked at. */
  fault?: Failure;
}

/** Sorts the numbers in a name by their values, so that log.9 comes before log.10. */
function sortKeyOf(name: string): string {
  return name.replace(/\d+/g, (digits) => digits.padStart(20, "0"));
}

function fileOf(path: string, relativePath: string, isNamed: boolean, info: Deno.FileInfo): ListedFile {
  const [bytes, modifiedMs] = info.isFile ? [info.size, info.mtime?.getTime() ?? null] : [null, null];
  return { path, relativePath, isNamed, bytes, modifiedMs };
}

/**
 * `leftOut` has the real paths of folders not to enter: the data folder, and this folder's parents, since links can
 * loop.
 */
function* filesIn(folder: string, relativePath: string, leftOut: readonly string[]): Generator<ListedFile> {
  const realPath = Deno.realPathSync(folder);
  if (leftOut.includes(realPath)) return;
  const names = [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) => !name.startsWith("."))
    .map((name) => [sortKeyOf(name), name]).sort(([one], [other]) => one < other ? -1 : 1);
  for (const [, name] of names) {
    const [path, inner] = [join(folder, name), `${relativePath}/${name}`];
    try {
      const info = Deno.statSync(path);
      if (info.isDirectory) yield* filesIn(path, inner, [...leftOut, realPath]);
      else if (info.isFile) yield fileOf(path, inner, false, info);
    } catch (cause) {
      yield {
        path,
        relativePath: inner,
        isNamed: false,
        bytes: 0,
        modifiedMs: null,
        fault: unreadable(path, cause),
      };
    }
  }
}

/** In the order given, and within a folder by name. Hidden files, and whatever lies in `dataDir`, are left out of a folder. */
export function* listFiles(paths: readonly string[], dataDir: string): Generator<ListedFile> {
  for (const path of paths) {
    if (path === "-" || path === "/dev/stdin") {
      yield { path: "-", relativePath: "", isNamed: true, bytes: null, modifiedMs: null };
      continue;
    }
    try {
      const info = Deno.statSync(path);
      const leftOut = resolve(path) === resolve(dataDir) ? [] : [resolve(dataDir)];
      if (info.isDirectory) yield* filesIn(path, basename(resolve(path)), leftOut);
      else yield fileOf(path, basename(path), true, info);
    } catch (cause) {
      throw cause instanceof Deno.errors.NotFound
        ? new Failure(`${path}: no such file`)
        : unreadable(path, cause);
    }
  }
}

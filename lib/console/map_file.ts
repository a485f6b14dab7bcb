/**
 * The PMTiles file of an instance: the one that MAP_FILE names, or else the one that was uploaded.
 *
 * Invariant: an upload is written beside the file, and takes its place only once it is whole and has been checked.
 */
import { rm, statfs } from "node:fs/promises";
import { join } from "node:path";
import { Failure, messageOf, reasonOf, Unusable } from "../base/errors.ts";
import { BODY_LIMITS } from "../http/body_room.ts";
import { HttpError } from "../http/http_error.ts";
import type { MapFileState } from "../protocol/base_map.ts";
import { bytes } from "../protocol/phrases.ts";
import type { Role } from "../runtime/role.ts";
import { PmtilesFile } from "./pmtiles_file.ts";

const MAX_UPLOAD_BYTES = 4e9;
/** An upload must leave this much of the disk free for flights. */
const SPARE_DISK_BYTES = 500e6;

/** A body's chunks. Throws a 400 if the body breaks off, and a 408 if it stalls. */
async function* chunksOf(body: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = body.getReader();
  for (;;) {
    const next = Promise.withResolvers<ReadableStreamReadResult<Uint8Array>>();
    const timer = setTimeout(
      () => next.reject(new HttpError(408, "the upload stalled", { connection: "close" })),
      BODY_LIMITS.maxLagMs,
    );
    reader.read().then(
      next.resolve,
      (error) => next.reject(new HttpError(400, `the upload broke off: ${messageOf(error)}`)),
    );
    const { done, value } = await next.promise.finally(() => clearTimeout(timer));
    if (done) return;
    yield value;
  }
}

export class MapFileKeeper {
  readonly #uploaded: string;
  readonly #draft: string;
  #isReceiving = false;

  constructor(private readonly role: Pick<Role, "settings" | "dataDir">) {
    this.#uploaded = join(role.dataDir, "map.pmtiles");
    this.#draft = `${this.#uploaded}.new`;
  }

  /** Removes the partial file that is left when an upload fails, or when the role is killed during one. */
  async removeDraft(): Promise<void> {
    await rm(this.#draft, { force: true });
  }

  /** Null where there is no file. Throws a `Failure` that names a file which cannot be used. */
  async open(): Promise<PmtilesFile | null> {
    const { MAP_FILE } = this.role.settings;
    try {
      return await PmtilesFile.open(MAP_FILE ?? this.#uploaded);
    } catch (cause) {
      if (cause instanceof Deno.errors.NotFound && !MAP_FILE) return null;
      throw new Failure(this.#problemOf(cause), { cause });
    }
  }

  async state(): Promise<MapFileState> {
    const state: MapFileState = {
      file: null,
      problem: null,
      is_fixed: this.role.settings.MAP_FILE !== undefined,
      max_upload_bytes: await this.#maxUploadBytes(),
    };
    try {
      using file = await this.open();
      return { ...state, file: await file?.describe() ?? null };
    } catch (error) {
      return { ...state, problem: error instanceof Unusable ? this.#problemOf(error) : messageOf(error) };
    }
  }

  async replace({ body, headers }: Request): Promise<void> {
    this.#refuseIfFixed();
    if (this.#isReceiving) throw new HttpError(409, "another map file is being uploaded");
    this.#isReceiving = true;
    try {
      await this.#receive(body ?? new Blob().stream(), Number(headers.get("content-length")));
      await this.#checkDraft();
      await Deno.rename(this.#draft, this.#uploaded);
    } catch (cause) {
      await this.removeDraft();
      if (cause instanceof HttpError) throw cause;
      if (cause instanceof Unusable) throw new HttpError(422, `the file ${cause.message}`);
      throw new Failure(`cannot write ${this.#uploaded}: ${reasonOf(cause)}`, { cause });
    } finally {
      this.#isReceiving = false;
    }
  }

  async remove(): Promise<void> {
    this.#refuseIfFixed();
    await rm(this.#uploaded, { force: true });
  }

  async #receive(body: ReadableStream<Uint8Array>, declaredBytes: number): Promise<void> {
    const maxBytes = await this.#maxUploadBytes();
    const limit = maxBytes < MAX_UPLOAD_BYTES ? "that the disk can spare" : "that an upload may have";
    const tooLarge = new HttpError(413, `the file is over the ${bytes(maxBytes)} ${limit}`);
    if (declaredBytes > maxBytes) throw tooLarge;
    using draft = await Deno.open(this.#draft, { write: true, create: true, truncate: true });
    let receivedBytes = 0;
    for await (const chunk of chunksOf(body)) {
      receivedBytes += chunk.length;
      if (receivedBytes > maxBytes) throw tooLarge;
      for (let at = 0; at < chunk.length;) at += await draft.write(chunk.subarray(at));
    }
    await draft.sync();
  }

  /** Throws `Unusable` for a file that the console cannot draw. */
  async #checkDraft(): Promise<void> {
    using file = await PmtilesFile.open(this.#draft);
    await file.describe();
  }

  async #maxUploadBytes(): Promise<number> {
    const { bavail, bsize } = await statfs(this.role.dataDir);
    return Math.max(0, Math.min(MAX_UPLOAD_BYTES, bavail * bsize - SPARE_DISK_BYTES));
  }

  #problemOf(cause: unknown): string {
    const { MAP_FILE } = this.role.settings;
    const reason = cause instanceof Unusable ? cause.message : `cannot be read: ${reasonOf(cause)}`;
    return `${MAP_FILE ? `MAP_FILE ${MAP_FILE}` : "the uploaded map file"} ${reason}`;
  }

  #refuseIfFixed(): void {
    if (this.role.settings.MAP_FILE) {
      throw new HttpError(409, "MAP_FILE names the map file, so the console cannot change it");
    }
  }
}

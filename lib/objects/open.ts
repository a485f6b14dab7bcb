import { join } from "node:path";
import type { Settings } from "../runtime/settings/table.ts";
import { FolderStore } from "./folder_store.ts";
import type { ObjectStore } from "./object_store.ts";

/** The bucket when one is configured, else a folder. It is not contacted yet: see `check`. */
export async function openObjectStore(settings: Settings, dataDir: string): Promise<ObjectStore> {
  if (settings.S3_BUCKET === undefined) return new FolderStore(join(dataDir, "archive"));
  return new (await import("./s3_store.ts")).S3Store(settings.S3_BUCKET, settings);
}

/** The disk that will hold an instance's archive, and the size limit that suits it. */
import { join, resolve } from "node:path";
import type { InstanceSpec } from "../agent/layout.ts";
import { diskOf } from "../archiver/compaction/disk.ts";
import { Failure, messageOf } from "../base/errors.ts";
import { isLoopback } from "../http/address.ts";
import { bytes, capital } from "../protocol/phrases.ts";
import { exists } from "../runtime/files.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { runsServers } from "./compose.ts";
import type { Draft } from "./draft.ts";
import type { Runner } from "./job.ts";

const GB = 1e9;
/** For the system's logs and upgrades, and the images of containers. */
const SYSTEM_BYTES = 3 * GB;
/** For what waits in the queues of a core on the same disk. */
const BROKER_BYTES = 2 * GB;
/** The rest is for the index, reference data and drafts of tables, none of which the limit counts. */
const ARCHIVE_SHARE = 0.8;
/** The records of today and yesterday always stay, and a busy station's would take most of a lower limit. */
const LEAST_LIMIT_GB = 2;
const MEASURING_MS = 5_000;

/** The archive's folder, or that of the bucket in this node's own MinIO. Null for a bucket elsewhere. */
export function archiveFolderOf(
  draft: Draft,
  spec: InstanceSpec,
  settings: Settings,
  runner: Runner,
): string | null {
  const { S3_BUCKET, AWS_ENDPOINT_URL = "" } = settings;
  if (S3_BUCKET === undefined) {
    const moved = runner === "systemd" ? draft.get(spec.envFile).DATA_DIR : undefined;
    return resolve(draft.layout.root, moved ?? spec.dataDir, "archive");
  }
  const { COMPOSE_PROFILES, SKYFOLLOWER_ADDRESS, SKYFOLLOWER_MINIO_PORT } = draft.get(draft.path(".env"));
  const endpoint = URL.parse(AWS_ENDPOINT_URL);
  const isOwn = endpoint && COMPOSE_PROFILES === "minio" && endpoint.port === SKYFOLLOWER_MINIO_PORT &&
    (isLoopback(endpoint.hostname) || endpoint.hostname === SKYFOLLOWER_ADDRESS);
  return isOwn ? draft.path("data", "minio", S3_BUCKET) : null;
}

/** The size of the files in a folder. Throws when there are too many to count before the deadline. */
function bytesIn(folder: string, deadlineMs: number): number {
  let total = 0;
  for (const { name, isDirectory } of Deno.readDirSync(folder)) {
    if (performance.now() > deadlineMs) throw new Failure("there are too many files to count");
    const path = join(folder, name);
    try {
      total += isDirectory ? bytesIn(path, deadlineMs) : Deno.lstatSync(path).size;
    } catch (error) {
      // A running archiver renames and removes files.
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }
  return total;
}

/** In whole gigabytes, for an archive that could take `roomBytes`. Null when that is too little for any limit. */
export function suitableLimitGb(roomBytes: number, spoolBytes: number, hasCore: boolean): number | null {
  // A small disk cannot keep that much free for an outage.
  const reserveBytes = Math.min(SYSTEM_BYTES + spoolBytes + (hasCore ? BROKER_BYTES : 0), roomBytes / 2);
  const limitGb = Math.floor((roomBytes - reserveBytes) * ARCHIVE_SHARE / GB);
  return limitGb >= LEAST_LIMIT_GB ? limitGb : null;
}

export interface ArchiveRoom {
  /** Nothing is archived there yet. */
  isEmpty: boolean;
  /** The proposed size limit, such as "15GB". Null when none can be proposed. */
  limit: string | null;
  /** A sentence on why that is the limit, or why there is none. */
  reason: string;
}

export function archiveRoomOf(draft: Draft, folder: string | null, spoolBytes: number): ArchiveRoom {
  const none = (why: string, isEmpty = false): ArchiveRoom => (
    { isEmpty, limit: null, reason: `No size limit is proposed, since ${why}.` }
  );
  if (folder === null) return none("the bucket's room cannot be seen from here");
  try {
    const heldBytes = exists(folder) ? bytesIn(folder, performance.now() + MEASURING_MS) : 0;
    const isEmpty = heldBytes === 0;
    const { freeBytes, totalBytes } = diskOf(folder);
    if (totalBytes === 0) return none("the archive's disk does not report its size", isEmpty);
    const limitGb = suitableLimitGb(freeBytes + heldBytes, spoolBytes, runsServers(draft));
    const free = `the archive's disk has ${bytes(freeBytes)} free`;
    if (limitGb === null) return none(`${free}, which is too little for one to help`, isEmpty);
    const limit = `${limitGb}GB`;
    const fit = `a limit of ${limit} leaves room for the system, the index and the spools`;
    return { isEmpty, limit, reason: `${capital(free)}, and ${fit}.` };
  } catch (error) {
    return none(`${folder} could not be measured (${messageOf(error)})`);
  }
}

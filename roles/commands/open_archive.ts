/** How a command that writes to the archive opens it. */
import { join, resolve } from "node:path";
import { FlightIndex } from "../../lib/archive/flight_index.ts";
import { becomeLastWriter, doubtUnlessLastWriter } from "../../lib/archive/last_writer.ts";
import type { ObjectStore } from "../../lib/objects/object_store.ts";
import { openObjectStore } from "../../lib/objects/open.ts";
import { amount } from "../../lib/protocol/phrases.ts";
import { takeSlot } from "../../lib/runtime/lock.ts";
import type { Progress } from "../../lib/runtime/output.ts";
import { dataDirOf, nodeNameOf } from "../../lib/runtime/settings/load.ts";
import type { Settings } from "../../lib/runtime/settings/table.ts";
import { hasRedis, openSharedState } from "../../lib/state/open.ts";
import type { SharedState } from "../../lib/state/shared_state.ts";
import { exists } from "../../lib/runtime/files.ts";

export interface OpenArchive {
  objects: ObjectStore;
  state: SharedState;
  /** The index is complete: it has every flight of the archive. */
  index: FlightIndex;
  /** This process's name in the archive's locks. */
  writer: string;
  announceWrite(): Promise<void>;
}

/** Whether there can be anything to open. A bucket may have flights although this folder is new. */
export function mayHaveArchive(settings: Settings): boolean {
  return settings.S3_BUCKET !== undefined || exists(join(dataDirOf(settings), "archive"));
}

/** A bucket is not asked, since its policy may allow the listing of some prefixes only. */
async function isEmptyFolder(settings: Settings, objects: ObjectStore): Promise<boolean> {
  if (settings.S3_BUCKET !== undefined) return false;
  for await (const _ of objects.list("")) return false;
  return true;
}

export function sayNoArchive(settings: Settings): void {
  console.error("%s", `there is no archive in ${dataDirOf(settings)} yet: \`start\` and \`import\` make one`);
}

/** `stack` closes what is opened. With `onlyLooks`, other writers are not told of this one. */
export async function openArchive(
  command: "import" | "compact" | "enrich",
  settings: Settings,
  { stack, progress, onlyLooks }: { stack: AsyncDisposableStack; progress: Progress; onlyLooks?: boolean },
): Promise<OpenArchive> {
  const dataDir = dataDirOf(settings);
  const closed = <Part extends { close(): Promise<void> | void }>(part: Part): Part =>
    stack.adopt(part, () => part.close());
  const objects = closed(await openObjectStore(settings, dataDir));
  await objects.check();
  const state = closed(await openSharedState(settings, dataDir, { sharesCommits: command === "import" }));
  // After a power cut, the same command puts back what the index has lost.
  const index = closed(new FlightIndex(dataDir, { durable: false }));
  const node = nodeNameOf(settings);
  // A fleet's archiver keeps an index of its own, and must learn that this command changes its bucket.
  const announceWrite = async (): Promise<void> => {
    if (settings.S3_BUCKET === undefined || !hasRedis(settings) || !state.health.available) return;
    await (onlyLooks ? doubtUnlessLastWriter : becomeLastWriter)(state, index, { node, dataDir });
  };
  await announceWrite();
  const { doubt } = index;
  // A new index lacks nothing of an archive that is new too.
  if (doubt !== null && index.nextNumber === 0 && await isEmptyFolder(settings, objects)) {
    index.settleDoubt(doubt);
  } else if (doubt !== null) {
    const { reindex, warnUnreadable } = await import("../../lib/archive/reindex.ts");
    await reindex(index, objects, {
      onProgress: ({ read }) =>
        progress.update(() => `indexing the archive first: ${amount(read, "flights")} read`),
      onUnreadable: warnUnreadable,
    });
  }
  // The next run gets the name of one that was killed, and so need not wait for that one's locks to lapse.
  const slot = stack.use(takeSlot(dataDir, command));
  return { objects, state, index, writer: `${node}:${resolve(dataDir)}:${slot.name}`, announceWrite };
}

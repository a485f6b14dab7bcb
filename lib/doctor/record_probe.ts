/** Tries what the archiver asks of a bucket when it stores a flight. */
import { gzipSync } from "node:zlib";
import { Failure, messageOf } from "../base/errors.ts";
import { ObjectChanged, type ObjectStore } from "../objects/object_store.ts";
import { openObjectStore } from "../objects/open.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { howToPermit } from "./bucket_policy.ts";
import type { Verdict } from "./finding.ts";

/** Under flights/, since a policy may grant nothing else. The name is not that of a record, so no reader takes it for one. */
const PROBE_OBJECT = "flights/doctor-probe";
const WITHOUT_DELETES = "Flights are still archived, but no limit on the archive can remove a record, " +
  `and the objects that a stitch replaces stay behind, as does ${PROBE_OBJECT}`;
const WITHOUT_CONDITIONS = "It ignores conditional writes, so only a lock keeps two archivers apart";

/** Whether the store refuses to create the probe when the probe is there already. */
async function refusesOverwrite(objects: ObjectStore, body: Uint8Array): Promise<boolean> {
  try {
    await objects.put(PROBE_OBJECT, body, null);
    return false;
  } catch (error) {
    if (error instanceof ObjectChanged) return true;
    throw error;
  }
}

export async function probeRecords(settings: Settings): Promise<Verdict> {
  const objects = await openObjectStore(settings, "");
  try {
    await objects.check();
    const body = gzipSync("{}");
    await objects.put(PROBE_OBJECT, body);
    const stored = await objects.getVersioned?.(PROBE_OBJECT);
    await objects.put(PROBE_OBJECT, body, stored?.version);
    const checksConditions = await refusesOverwrite(objects, body);
    // The archiver asks for each new flight's key first, and AWS can deny that alone.
    await objects.get(`${PROBE_OBJECT}-absent`);
    const works = `${objects.location} can be listed and written, and read back`;
    return await objects.delete(PROBE_OBJECT).then(
      () => checksConditions ? works : `${works}. ${WITHOUT_CONDITIONS}`,
      (error) => ({ warning: `${messageOf(error)}. ${WITHOUT_DELETES}${howToPermit(error, settings)}` }),
    );
  } catch (cause) {
    throw new Failure(messageOf(cause) + howToPermit(cause, settings), { cause });
  } finally {
    objects.close();
  }
}

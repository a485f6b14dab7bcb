import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../base/errors.ts";
import { FolderFiles } from "../../objects/folder_files.ts";
import { removeDrafts } from "../../tables/day_draft.ts";
import { DayTables } from "../../tables/day_tables.ts";
import type { FlightEntry } from "../../tables/flight_table.ts";
import { FlightsDraft } from "../../tables/flights_draft.ts";
import { tableKey } from "../../tables/layout.ts";
import type { Workshop } from "../compaction/workshop.ts";

const DRAFT = "flights.draft";

/**
 * Replaces a day's `flights` table by one with amended entries, and leaves the tables of points as they are. The new file
 * is read back and compared first, since no other copy of its summaries may exist.
 */
export async function amendTables(
  { files, pause, confirmLease }: Workshop,
  drafts: string,
  day: number,
  tables: DayTables,
  amended: (entry: FlightEntry) => FlightEntry,
): Promise<void> {
  Deno.mkdirSync(drafts, { recursive: true });
  using cleanup = new DisposableStack();
  const folder = cleanup.adopt(Deno.makeTempDirSync({ dir: drafts }), removeDrafts);
  const path = join(folder, DRAFT);
  const draft = cleanup.use(new FlightsDraft(path));
  for await (const entry of tables.entries()) {
    draft.add(amended(entry));
    await pause();
  }
  draft.finish(tables.digests);
  const readBack = await DayTables.open(() => ({ files: new FolderFiles(folder), key: DRAFT, place: path }));
  const written = readBack!.entries();
  for await (const entry of tables.entries()) {
    const meant = JSON.parse(JSON.stringify(amended(entry)));
    if (!isDeepStrictEqual((await written.next()).value, meant)) {
      throw new Failure(`${path} lacks flight ${entry.summary._id}`);
    }
    await pause();
  }
  await files.publish(tableKey("flights", day), path, {
    expected: tables.version,
    beforeCommit: confirmLease,
  });
}

import { resolve } from "node:path";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { QueueConsumer } from "../transport/amqp/consumer.ts";

/** Names the archiver whose index has every flight. Any other value tells the active one that its own does not. */
const INDEXED_BY_KEY = "archive:indexed_by";
const CHECK_MS = 1_000;

/**
 * Each archiver indexes only what it writes itself. This has the active one run its task `reindex` whenever
 * another has written, and says in the status when a search may miss flights.
 */
export function followOtherArchivers(role: Role, state: SharedState, consumer: QueueConsumer): void {
  const self = `${role.node}:${resolve(role.dataDir)}`;
  const unfinished = `nobody, until ${self} or another has caught up`;
  let behind = false;
  let announcedFlights = 0;

  async function catchUp(): Promise<void> {
    const holder = await state.get(INDEXED_BY_KEY);
    // An emptied Redis knows of no other archiver, and this one may.
    behind = holder === null ? behind : holder !== self;
    if (holder === self) return;
    if (behind) {
      await state.set(INDEXED_BY_KEY, unfinished);
      log.warnRarely(
        "another archiver has been active: searches may miss its flights until they are indexed",
      );
      log.info(await role.tasks.get("reindex")!(role.signal, {}));
    }
    if (await state.compareAndSet(INDEXED_BY_KEY, behind ? unfinished : null, self)) behind = false;
  }

  role.every(CHECK_MS, "indexing the flights of another archiver", async () => {
    behind ||= consumer.standingBy;
    if (!state.health.available) return;
    const { counters: { flights_archived }, backlog } = role.status();
    if (consumer.ownsQueue) {
      announcedFlights = flights_archived;
      await catchUp();
    } else if (consumer.standingBy && flights_archived > announcedFlights && backlog.depth === 0) {
      // It has written what it still had in s3.db. Its own last connection may be all that it waits for.
      if (await state.get(INDEXED_BY_KEY) !== self) await state.set(INDEXED_BY_KEY, unfinished);
      announcedFlights = flights_archived;
    }
  });
  role.report(({ detail }) => {
    detail.standby = consumer.standingBy;
    detail.index_warning = consumer.standingBy
      ? "This archiver stands by, and its search lacks what the active one writes. Search there."
      : behind
      ? "Searches may miss flights that another archiver wrote, until this one has indexed them."
      : null;
  });
}

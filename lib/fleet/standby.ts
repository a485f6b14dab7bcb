import { IndexKeeper, type OtherWriters } from "../archive/index_keeper.ts";
import { becomeLastWriter } from "../archive/last_writer.ts";
import type { Role } from "../runtime/role.ts";
import { hasRedis } from "../state/open.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { QueueConsumer } from "../transport/amqp/consumer.ts";

const CHECK_MS = 1_000;

const STANDING_BY = "This archiver stands by, and its search lacks what the active one writes. Search there.";
const UNCHECKED = "Searches may miss flights that another archiver wrote, until this one has indexed them.";

/**
 * Each archiver indexes only what it writes itself. This tells the index's keeper when another archiver has written.
 * From the moment that the queue becomes this archiver's until that has been checked, searches carry a warning.
 */
export function followOtherArchivers(
  role: Role,
  state: SharedState,
  consumer: Pick<QueueConsumer, "ownsQueue" | "standingBy" | "turns">,
  keeper: IndexKeeper = role.partsOf(IndexKeeper)[0],
): void {
  let checkedTurns = { all: 0, afterStandingBy: 0 };
  const claimLastWriter = (): Promise<string | null> => becomeLastWriter(state, keeper.index, role);

  keeper.others = {
    get areActive(): boolean {
      return consumer.standingBy;
    },
    get warning(): string | null {
      if (consumer.standingBy) return STANDING_BY;
      return consumer.turns.all === checkedTurns.all ? null : UNCHECKED;
    },
    announceWrite: async () => void await claimLastWriter(),
  } satisfies OtherWriters;

  role.every(CHECK_MS, "looking for the flights of another archiver", async () => {
    if (!consumer.ownsQueue) return;
    const turns = { ...consumer.turns };
    const lastWriter = hasRedis(role.settings) && state.health.available ? await claimLastWriter() : null;
    // When Redis cannot say who wrote last, having stood by is taken to mean that another archiver has written. When
    // Redis can, standing by proves nothing: this archiver may only have waited for its own old connection to end.
    if (lastWriter === null && turns.afterStandingBy > checkedTurns.afterStandingBy) {
      keeper.index.raiseDoubt();
    }
    checkedTurns = turns;
  });
  role.report(({ detail }) => detail.standby = consumer.standingBy);
}

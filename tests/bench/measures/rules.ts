import assert from "node:assert/strict";
import { figure, type Measure } from "../measure.ts";
import { Burst } from "../rig/burst.ts";
import { startStandalone } from "../rig/pipeline.ts";
import { loadRuleBook } from "../rig/rule_book.ts";

const RULES = 1_000;
const AREAS = 100;

export const rules: Measure = {
  summary: "The cost of a frame in `start`, with 1,000 rules and with none",

  prepare({ quick }) {
    const burst = new Burst({ aircraft: 100, durationSeconds: quick ? 100 : 667 });

    const run = async (withRules: boolean): Promise<{ costUs: number; matches: number }> => {
      await using pipeline = await startStandalone({
        RECEIVER_CLOCK: "feed",
        ELEVATION_FT: 80,
        TIMEZONE: "Europe/London",
      });
      const role = pipeline.processor;
      if (withRules) await loadRuleBook(role, RULES, AREAS);
      const costUs = await burst.microsecondsPerFrame(pipeline);
      return { costUs, matches: (await role.status()).counters.rules_matched };
    };

    return async () => {
      const [plain, ruled] = [await run(false), await run(true)];
      assert(ruled.matches > 0, "no rule matched");
      return [
        figure("No rules", plain.costUs, "CPU-µs/frame"),
        figure("1,000 rules and 100 areas", ruled.costUs / plain.costUs, "×", { atMost: 1.5 }),
        figure("Matches", ruled.matches, ""),
      ];
    };
  },
};

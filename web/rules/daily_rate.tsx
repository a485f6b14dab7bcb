/** About how many alerts a day a rule would send. */
import type { VNode } from "preact";
import type { DailyRate, DryRunResult } from "../../lib/rules/replies.ts";
import type { Rule } from "../../lib/rules/rule.ts";
import { api } from "../app/api.ts";
import { amount, duration, roughly } from "../app/format.ts";
import { type Polled, useLoad, useSettled } from "../app/hooks.ts";
import { ErrorText } from "../ui/form.tsx";

const TIMEOUT_MS = 70_000;
const TYPING_PAUSE_MS = 400;
/** More alerts a day than this, about two in each waking hour, bring advice to narrow the rule. */
const MANY_A_DAY = 30;

export type RateReply = Pick<DryRunResult, "per_day">;

export function askDryRun(rule: Rule, more: { cursor?: string; limit?: number }): Promise<DryRunResult> {
  return api("rules/dry-run", { method: "POST", body: { rule, ...more }, timeoutMs: TIMEOUT_MS });
}

/** A key made of every part of a rule on which its rate of alerts depends. */
export function rateKeyOf(
  { conditions, notify, quiet_hours, quiet_emergencies, cooldown_seconds }: Rule,
): string {
  return JSON.stringify([conditions, notify, quiet_hours, quiet_emergencies, cooldown_seconds]);
}

/**
 * Estimates the rule's rate. After a change there is no figure until the typing has paused. A null rule asks nothing.
 */
export function useRate(rule: Rule | null): Pick<Polled<RateReply>, "data" | "error"> {
  const key = rule && rateKeyOf(rule);
  const isSettled = useSettled(key, TYPING_PAUSE_MS) === key;
  return useLoad(isSettled ? key : null, () => askDryRun(rule!, { limit: 1 }));
}

function perDayText(perDay: number, things: string): string {
  if (perDay === 0) return `No ${things}`;
  if (perDay < 0.95) return `About ${amount(Math.max(1, perDay * 7), things)} a week`;
  return `About ${amount(perDay, things)} a day`;
}

function basisText({ matches, alerts, hours }: DailyRate, notifies: boolean): string {
  const held = Number((matches - alerts).toFixed(1));
  return [
    `Going by ${duration(hours * 3_600)} of the archive${hours < 24 ? ", which is little to go by" : ""}.`,
    notifies && held > 0 && `Another ${roughly(held)} a day would be held back.`,
    alerts > MANY_A_DAY && "That is a lot: try a shorter distance, a lower height or a longer cool-down.",
  ].filter(Boolean).join(" ");
}

export function RateLine({ rule, data, error }: { rule: Rule } & ReturnType<typeof useRate>): VNode {
  if (error) return <ErrorText error={`the alerts a day could not be estimated: ${error}`} />;
  if (!data) return <p class="muted">Estimating the alerts a day…</p>;
  const rate = data.per_day;
  if (!rate) {
    return <p class="muted">The archive holds too little to say how many alerts a day there would be.</p>;
  }
  const notifies = rule.notify !== false;
  return (
    <p>
      <b>
        {notifies ? perDayText(rate.alerts, "alerts") : `${perDayText(rate.matches, "flights")} recorded`}.
      </b>{" "}
      <span class="muted">{basisText(rate, notifies)}</span>
    </p>
  );
}

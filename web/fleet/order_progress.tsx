import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CommandProgress, FleetInstance } from "../../lib/bus/types.ts";
import { clock, sentence, shortInstance } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { Badge, ConsoleLink, type Tone } from "../ui/basics.tsx";

/**
 * How long the console may be silent before the outcome is called unknown. This is longer than an agent lets an
 * instance take to stop, so that a restart of the console's own instance is waited out.
 */
const PATIENCE_MS = 45_000;

const OUTCOMES: Record<CommandProgress["outcome"], [Tone, string]> = {
  pending: ["idle", "Under way"],
  done: ["good", "Done"],
  failed: ["bad", "Failed"],
  refused: ["warn", "Refused"],
  unanswered: ["bad", "No answer"],
};

export function OutcomeBadge({ outcome }: Pick<CommandProgress, "outcome">): VNode {
  const [tone, label] = OUTCOMES[outcome];
  return <Badge tone={tone}>{label}</Badge>;
}

interface Props {
  sent: CommandProgress;
  /** The command deletes the instance that serves this page. */
  endsThisConsole: boolean;
  otherConsole: FleetInstance | undefined;
  /** Returns to the form, with what was typed. */
  onBack(): void;
  onClose(): void;
}

/** Follows a command to its outcome, even when the command restarts or deletes this console's own instance. */
export function Progress({ sent, endsThisConsole, otherConsole, onBack, onClose }: Props): VNode {
  const [{ latest, heardAtMs }, setHeard] = useState({ latest: sent, heardAtMs: Date.now() });
  const { outcome, text, steps } = latest;
  const polled = useApi<CommandProgress>(outcome === "pending" ? `commands/${sent.id}?wait=1` : null, 300);
  if (polled.data && polled.data !== latest) setHeard({ latest: polled.data, heardAtMs: polled.atMs });
  const isLost = polled.error !== null && Date.now() - heardAtMs > PATIENCE_MS;
  const isIdle = outcome === "done" && steps.some(({ args }) => args.working === false);
  const elsewhere = otherConsole
    ? (
      <>
        the console of{" "}
        <ConsoleLink url={otherConsole.console_url}>{shortInstance(otherConsole.instance)}</ConsoleLink>
      </>
    )
    : "another console";
  const badge = isLost || isIdle
    ? <Badge tone="warn">{isLost ? "Not known" : "Not working yet"}</Badge>
    : <OutcomeBadge outcome={outcome} />;
  return (
    <div class="stack">
      <p role="status">
        {badge} {sentence(isLost ? "this console cannot tell how the command ended" : text)}
      </p>
      {polled.error && (
        <p class="muted">{sentence(polled.error)} The outcome will be under Audit in {elsewhere}.</p>
      )}
      {endsThisConsole && outcome === "done" && (
        <p>This console ends with its instance. Go on in {elsewhere}.</p>
      )}
      <ol class="steps note">
        <li>{clock(Date.parse(latest.sent_at))} sent as {latest.key}</li>
        {steps.map((step, index) => (
          <li key={index}>
            {clock(Date.parse(step.at))} {shortInstance(step.from)}:{" "}
            {step.text === text && step.outcome ? step.outcome : step.text || step.state}
          </li>
        ))}
      </ol>
      <div class="row end">
        {(outcome === "refused" || outcome === "failed") && (
          <button type="button" onClick={onBack}>Back</button>
        )}
        <button type="button" class="primary" onClick={onClose}>Close</button>
      </div>
    </div>
  );
}

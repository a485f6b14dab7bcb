import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CommandProgress } from "../../lib/bus/types.ts";
import { api } from "../app/api.ts";
import { clock, sentence, shortInstance } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { Badge, type Tone } from "../ui/basics.tsx";
import { Confirm, Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field, Select, TextInput } from "../ui/form.tsx";
import type { Order } from "./orders.ts";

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

/** Follows a command to its outcome, through a restart of this console's own instance too. */
function Progress({ sent, onClose }: { sent: CommandProgress; onClose(): void }): VNode {
  const [latest, setLatest] = useState(sent);
  const polled = useApi<CommandProgress>(
    latest.outcome === "pending" ? `commands/${sent.id}?wait=1` : null,
    300,
  );
  if (polled.data && polled.data !== latest) setLatest(polled.data);
  return (
    <div class="stack">
      <p role="status">
        <OutcomeBadge outcome={latest.outcome} /> {sentence(latest.text)}
      </p>
      {polled.error && <p class="muted">Still asking: {polled.error}.</p>}
      <ol class="steps note">
        <li>{clock(Date.parse(latest.sent_at))} sent as {latest.key}</li>
        {latest.steps.map((step, index) => (
          <li key={index}>
            {clock(Date.parse(step.at))} {shortInstance(step.from)}: {step.text || step.state}
          </li>
        ))}
      </ol>
      <div class="row end">
        <button type="button" class="primary" onClick={onClose}>Close</button>
      </div>
    </div>
  );
}

/** Asks first, then sends the command and shows what came of it. */
export function OrderDialog({ order, onClose }: { order: Order; onClose(): void }): VNode {
  const { domain, type, target, fields = [] } = order;
  const [typed, setTyped] = useState(Object.fromEntries(fields.map((field) => [field.name, field.value])));
  const [test, setTest] = useState(false);
  const [sent, setSent] = useState<CommandProgress | null>(null);
  const send = async (): Promise<void> => {
    const body = { domain, type, target, test, args: order.argsOf?.(typed) ?? order.args };
    setSent(await api<CommandProgress>("commands", { method: "POST", body }));
  };
  if (sent) {
    return (
      <Dialog title={order.title} onClose={onClose}>
        <Progress sent={sent} onClose={onClose} />
      </Dialog>
    );
  }
  const inputs = (
    <div class="fields">
      {fields.map(({ name, label, choices }) => {
        const control = {
          value: typed[name],
          onChange: (value: string) => setTyped({ ...typed, [name]: value }),
        };
        return (
          <Field key={name} label={label}>
            {choices
              ? <Select {...control} options={choices.map((choice) => [choice, choice])} />
              : <TextInput {...control} />}
          </Field>
        );
      })}
    </div>
  );
  return (
    <Confirm
      title={`${order.title}?`}
      verb={order.verb}
      dangerous={order.dangerous}
      onConfirm={send}
      onClose={onClose}
    >
      <p>{order.effect}</p>
      {fields.length > 3
        ? (
          <details>
            <summary>Change its settings</summary>
            {inputs}
          </details>
        )
        : fields.length > 0 && inputs}
      <Checkbox value={test} onChange={setTest}>
        Only test it: it is checked and answered, and does nothing
      </Checkbox>
    </Confirm>
  );
}

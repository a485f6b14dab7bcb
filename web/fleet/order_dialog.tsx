import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CommandProgress, Fleet } from "../../lib/bus/types.ts";
import { api } from "../app/api.ts";
import { Confirm, Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field, Select, TextInput } from "../ui/form.tsx";
import { Progress } from "./order_progress.tsx";
import type { Order, OrderField } from "./orders.ts";
import { otherConsole } from "./reach.ts";

function Input(
  { field, value, onChange }: { field: OrderField; value: string; onChange(value: string): void },
): VNode {
  const { label, hint, choices, required } = field;
  return (
    <Field label={label} hint={hint}>
      {choices
        ? <Select value={value} onChange={onChange} options={choices.map((choice) => [choice, choice])} />
        : <TextInput value={value} onChange={onChange} required={required} />}
    </Field>
  );
}

/** Asks the user to confirm an order, sends its command, and then shows the command's progress. */
export function OrderDialog(
  { order, fleet, onClose }: { order: Order; fleet: Fleet; onClose(): void },
): VNode {
  const { domain, type, target } = order;
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [test, setTest] = useState(false);
  const [force, setForce] = useState(false);
  const [sent, setSent] = useState<CommandProgress | null>(null);
  const { effect, fields = [] } = order.formFor?.(typed) ?? order;
  const values = Object.fromEntries(fields.map(({ name, value }) => [name, typed[name] ?? value]));
  const send = async (): Promise<void> => {
    const args = order.argsOf?.(values) ?? order.args;
    const body = { domain, type, target, test, args: force ? { ...args, force } : args };
    setSent(await api<CommandProgress>("commands", { method: "POST", body }));
  };
  if (sent) {
    const isOwn = fleet.instances.some(({ self, instance }) => self && instance === target);
    return (
      <Dialog title={order.title} onClose={onClose}>
        <Progress
          sent={sent}
          endsThisConsole={isOwn && type === "Delete" && !test}
          otherConsole={otherConsole(fleet)}
          onBack={() => setSent(null)}
          onClose={onClose}
        />
      </Dialog>
    );
  }
  const inputs = (
    <div class="fields">
      {fields.map((field) => (
        <Input
          key={field.name}
          field={field}
          value={values[field.name]}
          onChange={(value) => setTyped({ ...typed, [field.name]: value })}
        />
      ))}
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
      <p>{effect}</p>
      {fields.length > 0 && (order.folded
        ? (
          <details>
            <summary>Change its settings</summary>
            <p class="note">{order.folded}</p>
            {inputs}
          </details>
        )
        : inputs)}
      {order.forcing && <Checkbox value={force} onChange={setForce}>{order.forcing}</Checkbox>}
      <Checkbox value={test} onChange={setTest}>
        Only test it: it is checked and answered, and does nothing
      </Checkbox>
    </Confirm>
  );
}

import { cloneElement, type VNode } from "preact";
import { useId } from "preact/hooks";
import { sentence } from "../app/format.ts";
import type { Children } from "./basics.tsx";
import { Icon } from "./icon.tsx";

export function Form(
  { onSubmit, children, ...rest }: Children & { onSubmit(): unknown; class?: string },
): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return <form {...rest} onSubmit={submit}>{children}</form>;
}

interface FieldProps {
  label: string;
  hint?: string;
  error?: string | null;
  /** One control, which gets the label and the hint. */
  children: VNode;
}

export function Field({ label, hint, error, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": `${id}-note`, "aria-invalid": Boolean(error) })}
      <div id={`${id}-note`} class="note">{error ? <ErrorText error={error} /> : hint}</div>
    </div>
  );
}

export function ErrorText({ error }: { error: string | null | undefined }): VNode | null {
  return error
    ? (
      <p class="error" role="alert">
        <Icon name="bad" />
        {sentence(error)}
      </p>
    )
    : null;
}

/** The failure of one of a card's buttons, at the foot of the card. */
export function ErrorFooter({ error }: { error: string | null }): VNode | null {
  return error
    ? (
      <footer>
        <ErrorText error={error} />
      </footer>
    )
    : null;
}

interface ControlProps<Value> {
  value: Value;
  onChange(value: Value): void;
  "aria-label"?: string;
  "aria-invalid"?: boolean;
  disabled?: boolean;
}

export function TextInput(
  { onChange, ...rest }: ControlProps<string> & { placeholder?: string; list?: string; required?: boolean },
): VNode {
  return (
    <input
      {...rest}
      type="text"
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

/** `options` maps each value to its label, in order. */
export function Select<Value extends string>(
  { options, onChange, ...rest }: ControlProps<Value> & { options: readonly (readonly [Value, string])[] },
): VNode {
  return (
    <select {...rest} onChange={(event) => onChange(event.currentTarget.value as Value)}>
      {options.map(([value, label]) => <option key={value} value={value}>{label}</option>)}
    </select>
  );
}

export function Checkbox({ value, onChange, children, ...rest }: ControlProps<boolean> & Children): VNode {
  return (
    <label class="check">
      <input
        {...rest}
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {children}
    </label>
  );
}

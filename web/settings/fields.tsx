/** The controls that edit one setting of a draft. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { shortInstance } from "../app/format.ts";
import type { Children } from "../ui/basics.tsx";
import { Checkbox, ErrorText, Field, Select, TextInput } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import type { Draft } from "./draft.ts";
import type { Item } from "./source.ts";

interface Named {
  draft: Draft;
  name: string;
}

interface Labelled extends Named {
  label: string;
  hint?: string;
  placeholder?: string;
}

/** Says why a setting cannot be changed here, or on which other instances the saved value does not apply. */
export function FixedNote({ draft, name }: Named): VNode | null {
  const { fixed_by: fixedBy, fixed_on: fixedOn } = draft.page.settings[name];
  if (!fixedBy && fixedOn.length === 0) return null;
  return (
    <p class="note">
      <Icon name="info" /> <code>{name}</code> {fixedBy
        ? `is fixed by ${fixedBy}, and can only be changed there.`
        : `is fixed on ${fixedOn.map(shortInstance).join(", ")}, where this value does not apply.`}
    </p>
  );
}

/** A control with its label, its error and its `FixedNote`. `children` is the control, and `extra` goes below. */
function SettingField(
  { draft, name, label, hint, children, extra }: Labelled & { children: VNode; extra?: VNode | false },
): VNode {
  return (
    <div class="setting">
      <Field label={label} hint={hint} error={draft.errorOf(name)}>{children}</Field>
      <FixedNote draft={draft} name={name} />
      {!draft.isFixed(name) && extra && <div class="row">{extra}</div>}
    </div>
  );
}

export function TextSetting(
  props: Labelled & { value?: string; onChange?(typed: string): void; extra?: VNode | false },
): VNode {
  const { draft, name, placeholder, value, onChange } = props;
  return (
    <SettingField {...props}>
      <TextInput
        value={value ?? draft.text(name)}
        placeholder={placeholder ?? draft.page.settings[name].default ?? undefined}
        disabled={draft.isFixed(name)}
        onChange={onChange ?? ((typed) => draft.edit({ [name]: typed }))}
      />
    </SettingField>
  );
}

export function ChoiceSetting(
  props: Labelled & { options: readonly (readonly [string, string])[]; extra?: VNode | false },
): VNode {
  const { draft, name, options } = props;
  const typed = draft.text(name) || (draft.page.settings[name].default ?? "");
  const known = options.find(([value]) => value.toLowerCase() === typed.toLowerCase());
  return (
    <SettingField {...props}>
      <Select
        value={known?.[0] ?? typed}
        options={known ? options : [[typed, typed], ...options]}
        disabled={draft.isFixed(name)}
        onChange={(value) => draft.edit({ [name]: value })}
      />
    </SettingField>
  );
}

/** A checkbox. Ticking saves the value `on`, and any saved value but false, no, off, 0 or blank shows as ticked. */
export function SwitchSetting(
  { draft, name, on = "true", children }: Named & Children & { on?: string },
): VNode {
  return (
    <div class="setting">
      <Checkbox
        value={!/^(false|no|off|0|)$/i.test(draft.text(name))}
        disabled={draft.isFixed(name)}
        onChange={(isOn) => draft.edit({ [name]: isOn ? on : null })}
      >
        {children}
      </Checkbox>
      <ErrorText error={draft.errorOf(name)} />
      <FixedNote draft={draft} name={name} />
    </div>
  );
}

/** The server never sends a secret back, so an empty field keeps the saved one, and only the button removes it. */
export function SecretSetting(props: Labelled & { extra?: VNode; isReadable?: boolean }): VNode {
  const { draft, name, label, extra, isReadable } = props;
  const isSet = draft.page.settings[name].is_set;
  const isRemoved = draft.changes[name] === null;
  const buttons = (
    <>
      {extra}
      {isSet && (
        <button
          type="button"
          aria-label={`${isRemoved ? "Keep" : "Remove"} the saved ${label}`}
          onClick={() => draft.edit({ [name]: isRemoved ? undefined : null })}
        >
          {isRemoved ? "Keep" : "Remove"}
        </button>
      )}
    </>
  );
  return (
    <SettingField {...props} extra={(isSet || extra !== undefined) && buttons}>
      <input
        {...isReadable
          ? { type: "text", autocomplete: "off" }
          : { type: "password", autocomplete: "new-password" }}
        spellcheck={false}
        value={draft.text(name)}
        placeholder={isRemoved ? "Will be removed" : isSet ? "Set, and never shown" : "None"}
        disabled={draft.isFixed(name)}
        onInput={({ currentTarget: { value } }) => draft.edit({ [name]: value.trim() ? value : undefined })}
      />
    </SettingField>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick(): void }): VNode {
  return (
    <button type="button" class="quiet" aria-label={`Remove ${what}`} title="Remove" onClick={onClick}>
      <Icon name="close" />
    </button>
  );
}

/** A secret list of URLs. A saved URL is shown only by its host. `noun` is what one item is called. */
export function UrlListSetting(
  { draft, name, label, noun, hint, placeholder }: Labelled & { noun: string },
): VNode {
  const { hosts = [] } = draft.page.settings[name];
  const items = draft.changes[name] as Item[] | undefined ?? hosts.map((_, keep) => ({ keep }));
  const set = (items: Item[]): void => draft.edit({ [name]: items });
  const isFixed = draft.isFixed(name);
  return (
    <fieldset class="setting">
      <legend>{label}</legend>
      <p class="note">{hint}</p>
      {items.map((item, at) => (
        <div key={at} class="item">
          {typeof item === "string"
            ? (
              <TextInput
                aria-label={`${noun} ${at + 1}`}
                aria-invalid={draft.errorOf(name) !== null}
                placeholder={placeholder}
                value={item}
                onChange={(typed) => set(items.with(at, typed))}
              />
            )
            : (
              <span>
                {hosts[item.keep]} <span class="note">(the rest is secret)</span>
              </span>
            )}
          {!isFixed && (
            <RemoveButton
              what={`${noun} ${at + 1}`}
              onClick={() => set(items.toSpliced(at, 1))}
            />
          )}
        </div>
      ))}
      <ErrorText error={draft.errorOf(name)} />
      <FixedNote draft={draft} name={name} />
      {!isFixed && (
        <div class="row">
          <button type="button" onClick={() => set([...items, ""])}>Add {noun}</button>
        </div>
      )}
    </fieldset>
  );
}

/** Holds settings that few people need. They are folded away unless one of them is set or was refused. */
export function Folded(
  { draft, names, summary, children }: Children & { draft: Draft; names: string[]; summary: string },
): VNode {
  const [isOpen, setOpen] = useState(() => names.some((name) => draft.page.settings[name].is_set));
  return (
    <details
      open={isOpen || names.some((name) => draft.errorOf(name))}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>{summary}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}

/** A save button in the middle of a part, next to where the effect of the save is shown. */
export function SaveNow({ draft, children }: Children & { draft: Draft }): VNode {
  return (
    <button type="button" class="primary" disabled={draft.isSaving} onClick={draft.save}>{children}</button>
  );
}

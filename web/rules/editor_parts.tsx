/** The parts that the editors of rules and of areas share. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Problem } from "../../lib/rules/checked.ts";
import { go, href } from "../app/router.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Field, TextInput } from "../ui/form.tsx";
import { identifierFrom, type Kind, remove, type Stored } from "./stored.ts";

interface Named {
  name: string;
  identifier: string;
}

/** The first problem with a field, or with anything nested in that field. */
export function problemAt(problems: Problem[], field: string): string | undefined {
  return problems.find((problem) => problem.field === field || problem.field.startsWith(`${field}.`))
    ?.message;
}

interface NameProps {
  draft: Named;
  isNew: boolean;
  hint: string;
  problems: Problem[];
  onChange(change: Partial<Named>): void;
}

/** A new item's identifier follows its name until the user types another identifier. */
export function NameFields({ draft, isNew, hint, problems, onChange }: NameProps): VNode {
  const follows = isNew && draft.identifier === identifierFrom(draft.name);
  return (
    <div class="fields">
      <Field label="Name" error={problemAt(problems, "name")}>
        <TextInput
          value={draft.name}
          onChange={(name) => onChange({ name, ...(follows && { identifier: identifierFrom(name) }) })}
        />
      </Field>
      <Field label="Identifier" hint={hint} error={problemAt(problems, "identifier")}>
        <TextInput
          value={draft.identifier}
          disabled={!isNew}
          onChange={(identifier) => onChange({ identifier })}
        />
      </Field>
    </div>
  );
}

interface ButtonProps {
  kind: Kind;
  identifier: string;
  stored: Stored<unknown> | null;
  busy: boolean;
  /** What else a deletion would affect. */
  deletionWarning?: VNode | false;
  /** Called when the user cancels, or has deleted the item. */
  onGiveUp?(): void;
}

export function EditorButtons(
  { kind, identifier, stored, busy, deletionWarning, onGiveUp }: ButtonProps,
): VNode {
  const [deleting, setDeleting] = useState(false);
  const noun = kind.slice(0, -1);
  const confirm = async (): Promise<void> => {
    await remove(kind, identifier, stored!);
    onGiveUp?.();
    go(href(kind));
  };
  return (
    <div class="row">
      <button type="submit" class="primary" disabled={busy}>Save {noun}</button>
      <a class="button" href={href(kind)} onClick={onGiveUp}>Cancel</a>
      {stored && <button type="button" class="last" onClick={() => setDeleting(true)}>Delete…</button>}
      {deleting && (
        <Confirm
          title={`Delete the ${noun} ${identifier}?`}
          verb="Delete"
          dangerous
          onConfirm={confirm}
          onClose={() => setDeleting(false)}
        >
          {deletionWarning}
          <p>It cannot be brought back. Archived flights keep the rules that they matched.</p>
        </Confirm>
      )}
    </div>
  );
}

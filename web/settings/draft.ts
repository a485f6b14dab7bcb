/** Invariant: a draft holds only what the user has edited. Every other value is read from the server's latest page. */
import type { FunctionComponent } from "preact";
import { useRef, useState } from "preact/hooks";
import type { SettingsPage, ShownSetting } from "../../lib/protocol/settings.ts";
import { errorText, hasStatus } from "../app/api.ts";
import type { Changes, Source } from "./source.ts";

/** Settings that are saved together: a card of the settings page, or a step of the first run. */
export interface Part {
  /** The part's name in a URL. */
  id: string;
  title: string;
  about: string;
  names: readonly string[];
  Fields: FunctionComponent<{ draft: Draft }>;
  /** Turns what was typed into what the server takes, or throws a `Refusal`. */
  prepare?(changes: Changes): Changes;
  /** What these changes would destroy, which the user must confirm. */
  losses?(changes: Changes, page: SettingsPage): string[];
}

export class Refusal extends Error {
  constructor(readonly setting: string, message: string) {
    super(message);
  }
}

export interface Draft {
  page: SettingsPage;
  changes: Changes;
  isEdited: boolean;
  isSaving: boolean;
  /** True when the latest edits have been saved. */
  isSaved: boolean;
  /** The text of a setting's field: what was typed, or else the value that is in use. */
  text(name: string): string;
  isFixed(name: string): boolean;
  /** Records edits. The value undefined takes an edit back. */
  edit(changes: Partial<Changes>): void;
  discard(): void;
  /** Why the setting was refused. The blank name gives a failure that belongs to no single setting. */
  errorOf(name: string): string | null;
  /** Saves the edits, and returns whether that succeeded. `errorOf` gives the reason for a failure. */
  save(): Promise<boolean>;
}

/** The server's refusals open with the name of the setting. */
function refusalOf(error: unknown, names: readonly string[]): Refusal {
  if (error instanceof Refusal) return error;
  const text = errorText(error);
  return new Refusal(names.find((name) => text.startsWith(`${name} `)) ?? "", text);
}

/** The field of a setting that is not set is empty, and shows the default as its placeholder. */
function textOf({ value, is_set }: ShownSetting): string {
  return is_set ? value ?? "" : "";
}

function edited(changes: Changes, edits: Partial<Changes>): Changes {
  return Object.fromEntries(
    Object.entries({ ...changes, ...edits }).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, value]]
    ),
  );
}

export function useDraft(part: Part, page: SettingsPage, source: Source): Draft {
  const [changes, setChanges] = useState<Changes>({});
  const [refusal, setRefusal] = useState<Refusal | null>(null);
  const [phase, setPhase] = useState<"editing" | "saving" | "saved">("editing");
  /** For each edited list: its revision when the editing began. */
  const revisions = useRef(new Map<string, string>()).current;
  const isEdited = Object.keys(changes).length > 0;
  const change = (update: (old: Changes) => Changes): void => {
    setChanges(update);
    setRefusal(null);
    setPhase((old) => old === "saving" ? old : "editing");
  };
  return {
    page,
    changes,
    isEdited,
    isSaving: phase === "saving",
    isSaved: phase === "saved" && !isEdited,
    text: (name) => name in changes ? String(changes[name] ?? "") : textOf(page.settings[name]),
    isFixed: (name) => page.settings[name].fixed_by !== null,
    edit(edits): void {
      for (const [name, value] of Object.entries(edits)) {
        if (Array.isArray(value) && !(name in changes)) revisions.set(name, page.settings[name].revision);
      }
      change((old) => edited(old, edits));
    },
    discard: () => change(() => ({})),
    errorOf: (name) => refusal?.setting === name ? refusal.message : null,
    async save(): Promise<boolean> {
      if (!isEdited) return true;
      setPhase("saving");
      setRefusal(null);
      try {
        const basedOn = [...revisions].filter(([name]) => name in changes).map((pair) => pair.join(":"));
        await source.save(part.prepare?.(changes) ?? changes, basedOn);
      } catch (error) {
        const refused = refusalOf(error, part.names);
        if (hasStatus(error, 409)) {
          // Someone else has changed the setting, so this edit can never be saved. The field shows the server's value
          // again.
          setChanges((now) => edited(now, { [refused.setting]: undefined }));
          source.refresh();
        }
        setRefusal(refused);
        setPhase("editing");
        return false;
      }
      revisions.clear();
      // What was typed during the save is still to be saved.
      setChanges((now) =>
        Object.fromEntries(Object.entries(now).filter(([name, value]) => value !== changes[name]))
      );
      setPhase("saved");
      return true;
    },
  };
}

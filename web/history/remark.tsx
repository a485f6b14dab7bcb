import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type FlightExtras, MAX_NOTE_LENGTH, type Remark } from "../../lib/protocol/history.ts";
import { api, flightPath } from "../app/api.ts";
import { useAction } from "../app/hooks.ts";
import { ErrorText, Field, Form } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";

export function saveRemark(id: string, change: Partial<Remark>): Promise<Remark> {
  return api<Remark>(`${flightPath(id)}/note`, { method: "PUT", body: change });
}

/** A note that has been typed and not saved. */
export interface Draft {
  flightId: string;
  note: string;
}

interface RemarkEditorProps {
  flight: FlightExtras & { _id: string };
  /** Called with the note as it is typed, and with null once the note is saved or the editor is gone. */
  onDraft?(draft: Draft | null): void;
}

/** A flight's star and note. */
export function RemarkEditor({ flight, onDraft }: RemarkEditorProps): VNode {
  const [stored, setStored] = useState<Remark>({ starred: flight.starred ?? false, note: flight.note ?? "" });
  /** The unsaved text, or null while the field shows the stored note. */
  const [typed, setTyped] = useState<string | null>(null);
  const [isSaved, setIsSaved] = useState(false);
  const action = useAction();
  useLayoutEffect(() => {
    if (typed !== null) onDraft?.({ flightId: flight._id, note: typed });
    return () => onDraft?.(null);
  }, [typed]);
  const change = async (change: Partial<Remark>): Promise<void> =>
    setStored(await saveRemark(flight._id, change));
  const saveNote = (): Promise<void> =>
    action.run(async () => {
      await change({ note: typed ?? stored.note });
      setTyped((latest) => latest === typed ? null : latest);
      setIsSaved(true);
    });
  return (
    <Form class="remark" onSubmit={saveNote}>
      <Field label="Note">
        <textarea
          rows={2}
          maxLength={MAX_NOTE_LENGTH}
          value={typed ?? stored.note}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </Field>
      <ErrorText error={action.error} />
      <div class="row">
        <button
          type="button"
          aria-pressed={stored.starred}
          disabled={action.busy}
          onClick={() => action.run(() => change({ starred: !stored.starred }))}
        >
          <Icon name="star" /> {stored.starred ? "Starred" : "Star"}
        </button>
        <span class="last note" role="status">{typed !== null ? "Not saved yet" : isSaved && "Saved"}</span>
        <button
          type="submit"
          class={typed === null ? undefined : "primary"}
          disabled={action.busy || typed === null}
        >
          Save note
        </button>
      </div>
    </Form>
  );
}

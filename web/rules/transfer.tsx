import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ImportResult } from "../../lib/rules/replies.ts";
import { api } from "../app/api.ts";
import { Notice } from "../ui/basics.tsx";
import { Confirm, Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field } from "../ui/form.tsx";
import type { Kind } from "./stored.ts";

const FILES = { rules: "A JSON list of rules", areas: "A GeoJSON file" };

function ImportDialog(
  { kind, onImported, onClose }: { kind: Kind; onImported(): void; onClose(): void },
): VNode {
  const [file, setFile] = useState<File | null>(null);
  const [replace, setReplace] = useState(false);
  const [result, setResult] = useState<ImportResult | null>(null);
  const send = async (): Promise<void> => {
    setResult(
      await api(`${kind}/import?mode=${replace ? "replace" : "merge"}`, { method: "POST", body: file }),
    );
    onImported();
  };
  if (result) {
    const { added, updated, unchanged, removed, warnings } = result;
    return (
      <Dialog key="result" title={`Imported ${kind}`} onClose={onClose}>
        <div class="stack">
          <p>{added} added, {updated} updated, {unchanged} unchanged, {removed} removed.</p>
          {warnings.map((warning) => <Notice key={warning} tone="warn" title={warning} />)}
          <div class="row end">
            <button type="button" class="primary" onClick={onClose}>Close</button>
          </div>
        </div>
      </Dialog>
    );
  }
  return (
    <Confirm title={`Import ${kind}`} verb="Import" dangerous={replace} onConfirm={send} onClose={onClose}>
      <Field label="File" hint={`${FILES[kind]}. If any entry is wrong, nothing changes.`}>
        <input
          type="file"
          required
          onChange={(event) =>
            setFile(event.currentTarget.files?.[0] ?? null)}
        />
      </Field>
      <Checkbox value={replace} onChange={setReplace}>Delete the {kind} that are not in the file</Checkbox>
    </Confirm>
  );
}

/** The import and export buttons. */
export function Transfer({ kind, onImported }: { kind: Kind; onImported(): void }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>Import…</button>
      <a class="button" download href={`api/export/${kind}`}>Export</a>
      {open && <ImportDialog kind={kind} onImported={onImported} onClose={() => setOpen(false)} />}
    </>
  );
}

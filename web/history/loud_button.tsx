import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useShared } from "../app/context.ts";
import { useAction } from "../app/hooks.ts";
import { ErrorText } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";

/** The button "That was loud", which a viewer does not get. The dialog's code is loaded at the first tap. */
export function LoudButton(): VNode | null {
  const { is_viewer } = useShared().site;
  const [dialog, setDialog] = useState<VNode | null>(null);
  const action = useAction();
  const open = async (): Promise<void> => {
    const { LoudDialog } = await import("./loud_dialog.tsx");
    setDialog(<LoudDialog onClose={() => setDialog(null)} />);
  };
  if (is_viewer) return null;
  return (
    <>
      <button type="button" class="primary" disabled={action.busy} onClick={() => action.run(open)}>
        <Icon name="loud" /> That was loud
      </button>
      <ErrorText
        error={action.error && "the instance does not answer, or has been upgraded: reload the page"}
      />
      {dialog}
    </>
  );
}

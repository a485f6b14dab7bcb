import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../app/hooks.ts";
import type { Children } from "./basics.tsx";
import { ErrorText, Form } from "./form.tsx";

interface DialogProps extends Children {
  title: string;
  onClose(): void;
}

/** A native modal dialog, which traps the focus, returns the focus afterwards, and closes on Escape. */
export function Dialog({ title, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    return () => element.close();
  }, []);
  // Escape does not close the dialog directly, because the parent component may first have something to save.
  const cancel = (event: Event): void => {
    event.preventDefault();
    onClose();
  };
  return (
    <dialog ref={dialog} aria-label={title} onCancel={cancel}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface ConfirmProps extends DialogProps {
  /** The label of the button that confirms. */
  verb: string;
  dangerous?: boolean;
  /** If this fails, the dialog stays open and shows the error. */
  onConfirm(): Promise<unknown>;
}

export function Confirm({ verb, dangerous, onConfirm, children, ...dialog }: ConfirmProps): VNode {
  const action = useAction();
  return (
    <Dialog {...dialog}>
      <Form class="stack" onSubmit={() => action.run(onConfirm)}>
        {children}
        <ErrorText error={action.error} />
        <div class="row end">
          <button type="button" onClick={dialog.onClose}>Cancel</button>
          <button type="submit" class={dangerous ? "danger" : "primary"} disabled={action.busy}>
            {verb}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Children } from "../ui/basics.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText, Field, Form } from "../ui/form.tsx";
import { Brand } from "../ui/icon.tsx";
import { Empty } from "../ui/states.tsx";
import { api } from "./api.ts";
import { useAction } from "./hooks.ts";

interface LoginProps {
  onLogin(): void;
}

function LoginForm({ onLogin }: LoginProps): VNode {
  const [token, setToken] = useState("");
  const action = useAction();
  const input = useRef<HTMLInputElement>(null);
  // A browser honours `autofocus` only once, and not after a logout. A refused token is selected, so that typing
  // replaces it.
  useEffect(() => {
    input.current!.focus();
    if (action.error) input.current!.select();
  }, [action.error]);
  const submit = (): Promise<void> =>
    action.run(async () => {
      await api("session", { method: "POST", body: { token } });
      onLogin();
    });
  return (
    <Form class="stack" onSubmit={submit}>
      <Field
        label="Admin token or viewer token"
        hint="The owner has the ADMIN_TOKEN, and may have given you the VIEWER_TOKEN."
      >
        <input
          type="password"
          autocomplete="current-password"
          ref={input}
          required
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
      </Field>
      <ErrorText error={action.error} />
      <button type="submit" class="primary" disabled={action.busy}>Log in</button>
    </Form>
  );
}

/** The whole page of someone who cannot enter the console. */
function Gate({ children }: Children): VNode {
  return (
    <main class="gate">
      <div class="card stack padded">
        <h1>
          <Brand />
        </h1>
        {children}
      </div>
    </main>
  );
}

export function Login({ onLogin }: LoginProps): VNode {
  return (
    <Gate>
      <LoginForm onLogin={onLogin} />
    </Gate>
  );
}

/** The login as a dialog, so that the page underneath keeps its state. */
export function LoginDialog(
  { hasEnded, onLogin, onClose }: LoginProps & { hasEnded: boolean; onClose(): void },
): VNode {
  return (
    <Dialog title={hasEnded ? "Log in to go on" : "Log in"} onClose={onClose}>
      <div class="stack">
        {hasEnded && <p>Your login has ended. The page keeps what you have typed.</p>}
        <LoginForm onLogin={onLogin} />
        <button type="button" onClick={onClose}>Not now</button>
      </div>
    </Dialog>
  );
}

/** What a viewer sees in place of a closed page. */
export function OwnersPage({ onLogin }: LoginProps): VNode {
  return (
    <Empty title="This page is for the station's owner">
      <p>
        A viewer can look at <a href="#/map">the map</a> and <a href="#/history">the history</a>.
      </p>
      <button type="button" onClick={onLogin}>Log in as the owner</button>
    </Empty>
  );
}

export function Closed(): VNode {
  return (
    <Gate>
      <p>This console is closed, because it listens beyond loopback with no ADMIN_TOKEN.</p>
      <p class="muted">Set ADMIN_TOKEN and start the instance again. Its relay routes work meanwhile.</p>
    </Gate>
  );
}

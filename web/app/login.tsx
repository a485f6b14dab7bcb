import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ErrorText, Field, Form } from "../ui/form.tsx";
import { Brand } from "../ui/icon.tsx";
import { api } from "./api.ts";
import { useAction } from "./hooks.ts";

export function Login({ onLogin }: { onLogin(): void }): VNode {
  const [token, setToken] = useState("");
  const action = useAction();
  const input = useRef<HTMLInputElement>(null);
  // A browser honours `autofocus` once, not after a logout. A refused token is selected, to be typed over.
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
    <main class="gate">
      <Form class="card stack padded" onSubmit={submit}>
        <h1>
          <Brand />
        </h1>
        <Field label="Admin token" hint="The ADMIN_TOKEN in this instance's settings.">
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
    </main>
  );
}

export function Closed(): VNode {
  return (
    <main class="gate">
      <div class="card stack padded">
        <h1>
          <Brand />
        </h1>
        <p>This console is closed, because it listens beyond loopback with no ADMIN_TOKEN.</p>
        <p class="muted">Set ADMIN_TOKEN and start the instance again. Its relay routes work meanwhile.</p>
      </div>
    </main>
  );
}

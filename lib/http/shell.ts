import { UsageError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";

export interface Shell {
  /** Starts answering, once the role has added its routes. */
  open(): void;
}

/** The HTTP server that every role has. It takes the port at once, so that a taken one is found early. */
export function mountShell(role: Role, port: number): Promise<Shell> {
  const { api, settings } = role;
  if (settings.HTTP_HOST !== "127.0.0.1") throw new UsageError("HTTP_HOST must be 127.0.0.1");
  api.route({ method: "GET", path: "/healthz", summary: "The process works" }, () => ({ status: "ok" }));
  api.route({ method: "GET", path: "/api/status", summary: "This role's state" }, () => role.status());
  const opened = Promise.withResolvers<void>();
  const server = Deno.serve(
    { hostname: settings.HTTP_HOST, port, onListen: () => {} },
    async (request, info) => {
      await opened.promise;
      return api.app.fetch(request, { remoteAddress: info.remoteAddr.hostname });
    },
  );
  role.consoleUrl = settings.CONSOLE_URL ?? `http://${settings.HTTP_HOST}:${server.addr.port}`;
  role.onStop(() => void server.shutdown());
  return Promise.resolve({
    open(): void {
      opened.resolve();
      log.info(`the console is at ${role.consoleUrl}`);
    },
  });
}

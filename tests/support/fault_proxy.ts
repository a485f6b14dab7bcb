import { connect, createServer, type Socket } from "node:net";
import { freePort } from "./ports.ts";

/** Stands between a client and a loopback server, and breaks the connection in the ways that networks do. */
export class FaultProxy implements Disposable {
  readonly port: number = freePort();
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => this.#accept(client));
  /** Sockets whose traffic, and whose closing, no longer gets through. */
  readonly #silenced = new WeakSet<Socket>();
  #mode: "pass" | "cut" | "black hole" = "pass";

  private constructor(private readonly targetPort: number, private readonly delayMs: number) {}

  /** All that a client sends arrives `delayMs` later, which adds that time to each request. */
  static async start(targetPort: number, { delayMs = 0 } = {}): Promise<FaultProxy> {
    const proxy = new FaultProxy(targetPort, delayMs);
    await new Promise<void>((resolve, reject) => {
      proxy.#server.once("error", reject).listen(proxy.port, "127.0.0.1", resolve);
    });
    return proxy;
  }

  /** Closes every connection, and each new one at once, until `restore`. */
  cut(): void {
    this.#mode = "cut";
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Swallows all traffic and tells neither end, on new connections too, until `restore`. */
  blackHole(): void {
    this.#mode = "black hole";
    for (const socket of this.#sockets) this.#silenced.add(socket);
  }

  /** Lets new connections through. Those that lost traffic are closed, unless `leaveSilent`. */
  restore({ leaveSilent = false } = {}): void {
    this.#mode = "pass";
    if (leaveSilent) return;
    for (const socket of this.#sockets) if (this.#silenced.has(socket)) socket.destroy();
  }

  [Symbol.dispose](): void {
    this.cut();
    this.#server.close();
  }

  #accept(client: Socket): void {
    if (this.#mode === "cut") return void client.destroy();
    if (this.#mode === "black hole") {
      this.#silenced.add(client);
      return this.#forward(client, null);
    }
    const upstream = connect({ host: "127.0.0.1", port: this.targetPort, noDelay: true });
    this.#forward(client, upstream, this.delayMs);
    this.#forward(upstream, client);
  }

  #forward(from: Socket, to: Socket | null, delayMs = 0): void {
    const later = (pass: () => unknown): unknown => delayMs > 0 ? setTimeout(pass, delayMs) : pass();
    this.#sockets.add(from);
    from.on("data", (bytes) => {
      if (!this.#silenced.has(from)) later(() => to!.write(bytes) || from.pause());
    });
    to?.on("drain", () => from.resume());
    from.on("error", () => from.destroy());
    from.on("close", () => {
      this.#sockets.delete(from);
      if (!this.#silenced.has(from)) later(() => to!.end(() => to!.destroy()));
    });
  }
}

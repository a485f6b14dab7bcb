import type { Child } from "./child.ts";
import { freePort, isListening } from "./ports.ts";
import { tempFolder } from "./temp.ts";

/** A real server on loopback. It keeps its port and its data across restarts. `await using` ends it. */
export abstract class Server implements AsyncDisposable {
  readonly port: number = freePort();
  readonly folder: string = tempFolder();
  child: Child | null = null;

  protected abstract spawn(): Child;

  protected isReady(): Promise<boolean> | boolean {
    return isListening(this.port);
  }

  /** Starts it unless it runs, and waits until it serves. */
  async start(): Promise<this> {
    if (!this.child?.running) this.child = this.spawn();
    await this.child.until(`${this.constructor.name} to start`, () => this.isReady(), 180_000);
    return this;
  }

  /** SIGKILL. */
  async kill(): Promise<void> {
    await this.child?.kill();
  }

  /** SIGTERM. */
  async stop(): Promise<void> {
    await this.child?.stop();
  }

  /** SIGKILL, then a start on the same data. */
  async restart(): Promise<this> {
    await this.kill();
    return this.start();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.kill();
  }
}

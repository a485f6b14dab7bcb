import { setImmediate } from "node:timers/promises";
import type { Database } from "./database.ts";
import { yieldToEventLoop } from "./wait.ts";

/** Lets the writes that arrive together share one transaction, and so one fsync. They fail together too. */
export class GroupCommit {
  #works: (() => unknown)[] = [];
  #committed: Promise<unknown[]> | null = null;

  /** `onCommit` hears how long each transaction took. A transaction takes the writes that come before `gather` resolves. */
  constructor(
    private readonly db: Pick<Database, "transaction">,
    private readonly onCommit?: (tookMs: number) => void,
    private readonly gather: () => Promise<unknown> = yieldToEventLoop,
  ) {}

  /** For a command's own writes, which all come in one turn of the event loop, and must not wait for a timer. */
  static ofOneTurn(db: Pick<Database, "transaction">): GroupCommit {
    return new GroupCommit(db, undefined, setImmediate);
  }

  /** Resolves with the result of `work` once that is on disk. */
  async run<T>(work: () => T): Promise<T> {
    const place = this.#works.push(work) - 1;
    this.#committed ??= this.gather().then(() => this.#commit());
    return (await this.#committed)[place] as T;
  }

  #commit(): unknown[] {
    const works = this.#works.splice(0);
    this.#committed = null;
    const startedAtMs = performance.now();
    const results = this.db.transaction(() => works.map((work) => work()));
    this.onCommit?.(performance.now() - startedAtMs);
    return results;
  }
}

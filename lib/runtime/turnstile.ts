/** Lets a few jobs run at once, and has a bounded number of others wait their turn. */
export class Turnstile {
  readonly #waiting: (() => void)[] = [];
  #runningCount = 0;

  constructor(private readonly maxRunning: number, private readonly maxWaiting: number) {}

  /** Whether one more job would have to be refused. */
  get isFull(): boolean {
    return this.#waiting.length >= this.maxWaiting;
  }

  /** Runs the job in its turn. This never refuses a job, so the caller checks `isFull` first. */
  async pass<Result>(job: () => Promise<Result>): Promise<Result> {
    if (this.#runningCount < this.maxRunning) this.#runningCount++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await job();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#runningCount--;
    }
  }
}

import { atExit } from "./exit.ts";
import { onPath } from "./programs.ts";
import { Hopeless, until } from "./wait.ts";

/** Where Linux's setpriv exists, a child dies with the test even when the test is killed. */
const SETPRIV = Deno.build.os === "linux" ? onPath("setpriv") : null;
/** Nothing else is inherited, so that a developer's own settings and credentials reach no test. */
const INHERITED = ["PATH", "HOME", "TMPDIR", "DENO_DIR", "XDG_CACHE_HOME", "DENO_COVERAGE_DIR"];

export type Env = Record<string, string | number | undefined>;

export interface ChildOptions {
  /** Added to a clean environment. */
  env?: Env;
  cwd?: string;
  /** Text or bytes to send and then close, or "piped" to use `write`. */
  stdin?: string | Uint8Array;
}

export interface Outcome {
  /** 128 plus the signal's number when a signal ended it. */
  code: number;
  stdout: string;
  stderr: string;
}

/** A process of the test's own, with its output kept. `await using` kills it. */
export class Child implements AsyncDisposable {
  stdout = "";
  stderr = "";
  running = true;
  readonly exited: Promise<Outcome>;
  readonly #process: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array> | null;

  constructor(readonly program: string, args: readonly (string | number)[], options: ChildOptions = {}) {
    const inherited = INHERITED.map((name) => [name, Deno.env.get(name)]);
    const env = [...inherited, ["NO_COLOR", "1"], ...Object.entries(options.env ?? {})]
      .filter(([, value]) => value !== undefined).map(([name, value]) => [name, String(value)]);
    const line = [...SETPRIV ? [SETPRIV, "--pdeathsig", "KILL"] : [], program, ...args.map(String)];
    this.#process = new Deno.Command(line[0], {
      args: line.slice(1),
      cwd: options.cwd,
      clearEnv: true,
      env: Object.fromEntries(env),
      stdin: options.stdin === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    atExit(() => this.signal("SIGKILL"));
    this.#input = options.stdin === undefined ? null : this.#process.stdin.getWriter();
    if (options.stdin !== undefined && options.stdin !== "piped") {
      this.write(options.stdin).then(() => this.closeInput()).catch((error) => {
        // A command may exit without reading its input.
        if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
      });
    }
    this.exited = this.#finish();
  }

  get pid(): number {
    return this.#process.pid;
  }

  /** Both streams, for a failure's message. */
  get output(): string {
    return this.stdout + this.stderr;
  }

  write(input: string | Uint8Array): Promise<void> {
    return this.#input!.write(typeof input === "string" ? new TextEncoder().encode(input) : input);
  }

  closeInput(): Promise<void> {
    return this.#input!.close();
  }

  signal(signal: Deno.Signal): void {
    try {
      if (this.running) this.#process.kill(signal);
    } catch (error) {
      // It ended a moment ago.
      if (!(error instanceof TypeError || error instanceof Deno.errors.NotFound)) throw error;
    }
  }

  /** Waits for it to end by itself. */
  async ended(timeoutMs?: number): Promise<Outcome> {
    const explain = (): string => this.output.slice(-4_000);
    await until(`${this.program} to end`, () => !this.running, { timeoutMs, intervalMs: 20, explain });
    return this.exited;
  }

  /** SIGTERM, and its outcome. */
  stop(): Promise<Outcome> {
    this.signal("SIGTERM");
    return this.ended();
  }

  /** SIGKILL. */
  async kill(): Promise<void> {
    this.signal("SIGKILL");
    await this.#process.status;
    this.running = false;
  }

  /** As `until`, but fails at once when the process ends, and shows its output. */
  until<Value>(
    what: string,
    condition: () => Value | Promise<Value>,
    timeoutMs?: number,
  ): Promise<Exclude<NonNullable<Value>, false>> {
    const explain = (): string => this.output.slice(-4_000);
    return until(what, async () => {
      if (this.running) return await condition();
      const last = await Promise.try(condition).catch(() => null);
      if (last) return last;
      throw new Hopeless(`the process ended with ${(await this.exited).code}\n${explain()}`);
    }, { timeoutMs, explain });
  }

  /** Waits until either stream matches. */
  waitForLog(pattern: RegExp): Promise<RegExpExecArray> {
    return this.until(`output that matches ${pattern}`, () => pattern.exec(this.output));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.kill();
  }

  async #finish(): Promise<Outcome> {
    const collect = async (name: "stdout" | "stderr"): Promise<void> => {
      for await (const text of this.#process[name].pipeThrough(new TextDecoderStream())) this[name] += text;
    };
    const drained = Promise.all([collect("stdout"), collect("stderr")]);
    const { code } = await this.#process.status;
    // A grandchild may hold the pipes open for good.
    const late = Promise.withResolvers<void>();
    const timer = setTimeout(late.resolve, 5_000);
    await Promise.race([drained, late.promise]);
    clearTimeout(timer);
    this.running = false;
    return { code, stdout: this.stdout, stderr: this.stderr };
  }
}

/** Runs a program to its end, and returns its standard output. Any exit but 0 throws. */
export async function runProgram(
  program: string,
  args: readonly (string | number)[],
  options?: ChildOptions,
): Promise<string> {
  await using child = new Child(program, args, options);
  const { code, stdout } = await child.ended();
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} ended with ${code}\n${child.output}`);
  return stdout;
}

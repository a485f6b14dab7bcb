const encoder = new TextEncoder();

/** Writes results to standard output. When its reader has gone (`| head`), the command ends quietly. */
export function print(text: string | Uint8Array): void {
  const bytes = typeof text === "string" ? encoder.encode(text) : text;
  try {
    for (let written = 0; written < bytes.length;) written += Deno.stdout.writeSync(bytes.subarray(written));
  } catch (error) {
    if (error instanceof Deno.errors.BrokenPipe) Deno.exit(0);
    throw error;
  }
}

/** Shortens a line to the terminal's width, since a wrapped line cannot be rewritten. The figures at its end are kept. */
function withinOneRow(text: string): string {
  const room = Deno.consoleSize().columns - 1;
  return room > 1 && text.length > room ? `…${text.slice(1 - room)}` : text;
}

/** Progress on standard error: one line rewritten in a terminal, an occasional line elsewhere. */
export class Progress {
  readonly #terminal = Deno.stderr.isTerminal();
  readonly #said = new Set<string>();
  #shownAtMs = performance.now();

  /** `describe` is called only when a line is due. */
  update(describe: () => string): void {
    if (performance.now() - this.#shownAtMs < (this.#terminal ? 200 : 2_000)) return;
    this.#shownAtMs = performance.now();
    this.#write(this.#terminal ? withinOneRow(describe()) : describe(), this.#terminal ? "" : "\n");
  }

  /** Takes the line away, before a result is printed to the same terminal. */
  clear(): void {
    if (this.#terminal) this.#write("", "");
  }

  /** A line that stays. */
  finish(text: string): void {
    this.#write(text, "\n");
  }

  /** A line that stays, unless the same line was written this way before. */
  once(text: string): void {
    if (!this.#said.has(text)) this.finish(text);
    this.#said.add(text);
  }

  #write(text: string, ending: string): void {
    Deno.stderr.writeSync(encoder.encode(`${this.#terminal ? "\r\x1b[K" : ""}${text}${ending}`));
  }
}

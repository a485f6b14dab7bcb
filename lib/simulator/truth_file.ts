import { OutputFile } from "./output_file.ts";
import type { TrueFlight } from "./truth.ts";

const encoder = new TextEncoder();

/** One JSON line for each flight, written as it ends. */
export class TruthFile {
  readonly #file: OutputFile;
  #written: Promise<void> = Promise.resolve();

  /** `onFailure` is called when a write fails; `close` then says why. */
  constructor(path: string, overwrite: boolean, private readonly onFailure: () => void) {
    this.#file = new OutputFile(path, overwrite);
  }

  add(flight: TrueFlight): void {
    this.#written = this.#written.then(() => this.#file.write(encoder.encode(`${JSON.stringify(flight)}\n`)));
    this.#written.catch(this.onFailure);
  }

  async close(): Promise<void> {
    await this.#written;
    await this.#file.close();
  }
}

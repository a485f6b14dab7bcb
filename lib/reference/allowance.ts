import { UnpackLimits } from "../runtime/reading/unpack.ts";
import { grouped } from "../runtime/text.ts";

const MAX_BYTES = 2 ** 30;
const MAX_ROWS = 5_000_000;
/** A load is refused once its useless lines outnumber its usable rows by this many. */
export const MAX_SURPLUS_LINES = 100_000;

/** Counts what one load has read, over all of its files, and refuses to go past a limit. */
export class Allowance extends UnpackLimits {
  #rows = 0;
  #ignoredLines = 0;

  constructor() {
    super(MAX_BYTES, "a load");
  }

  /** Blank lines, comments and headers are `ignoredLines`. */
  countLines(name: string, rows: number, ignoredLines: number): void {
    this.#rows += rows;
    this.#ignoredLines += ignoredLines;
    if (this.#rows > MAX_ROWS) throw this.overLimit(name, `${grouped(MAX_ROWS)} rows`);
    if (this.#ignoredLines > this.#rows + MAX_SURPLUS_LINES) {
      throw this.overLimit(name, `${grouped(MAX_SURPLUS_LINES)} more blank lines and comments than rows`);
    }
  }
}

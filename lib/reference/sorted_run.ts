import { Buffer } from "node:buffer";

export type Entry = readonly [field: string, value: string];

const FULL_BYTES = 4 * 1024 * 1024;
const END_OF_FIELD = 0x09;
const END_OF_VALUE = 0x0a;

/**
 * Entries that wait to be written in order: unsorted, each write would touch most of SQLite's pages.
 * They wait as bytes, because as strings they would grow the heap by many times their size.
 */
export class SortedRun {
  #bytes = Buffer.allocUnsafe(FULL_BYTES * 1.25);
  #size = 0;
  #count = 0;

  get isFull(): boolean {
    return this.#size >= FULL_BYTES;
  }

  /** Neither holds a tab or a line end: fields are codes, and values JSON. */
  add([field, value]: Entry): void {
    const line = `${field}\t${value}\n`;
    const mostBytes = this.#size + line.length * 3;
    if (mostBytes > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], mostBytes * 2);
    this.#size += this.#bytes.write(line, this.#size);
    this.#count++;
  }

  /** Empties it. Entries with the same field keep their order. */
  *drain(): Generator<Entry> {
    const bytes = this.#bytes;
    const starts = new Uint32Array(this.#count);
    for (let at = 1; at < starts.length; at++) starts[at] = bytes.indexOf(END_OF_VALUE, starts[at - 1]) + 1;
    starts.sort((a, b) => {
      let at = 0;
      while (bytes[a + at] === bytes[b + at] && bytes[a + at] !== END_OF_FIELD) at++;
      return bytes[a + at] - bytes[b + at] || a - b;
    });
    for (const start of starts) {
      const tab = bytes.indexOf(END_OF_FIELD, start);
      yield [
        bytes.toString("utf8", start, tab),
        bytes.toString("utf8", tab + 1, bytes.indexOf(END_OF_VALUE, tab)),
      ];
    }
    this.#size = this.#count = 0;
  }
}

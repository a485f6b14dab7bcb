/**
 * The 56 bits of a squitter's ME field or a reply's MB field, held as two words. A message's fields are then a few shifts
 * each, where `bits` would read four bytes for every one of them.
 */
export class Payload {
  /** Bits 1 to 32. */
  #head = 0;
  /** Bits 25 to 56. */
  #tail = 0;

  /** Takes the seven bytes from `start` on, in place of those that it had. */
  read(bytes: Uint8Array, start: number): this {
    this.#head = bytes[start] << 24 | bytes[start + 1] << 16 | bytes[start + 2] << 8 | bytes[start + 3];
    this.#tail = this.#head << 24 | bytes[start + 4] << 16 | bytes[start + 5] << 8 | bytes[start + 6];
    return this;
  }

  /** `count` bits, 24 at most, from bit `first`. Bits count from 1, as in the standards. */
  bits(first: number, count: number): number {
    const word = first > 24 ? this.#tail << first - 25 : this.#head << first - 1 | this.#tail >>> 25 - first;
    return word >>> 32 - count;
  }
}

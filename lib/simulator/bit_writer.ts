/** Fills a frame field by field, most significant bit first. Bits that are never written stay 0. */
export class BitWriter {
  readonly bytes: Uint8Array;
  #bit = 0;

  constructor(lengthBytes: number) {
    this.bytes = new Uint8Array(lengthBytes);
  }

  /** Appends a field of at most 24 bits. A value that does not fit throws, rather than spoil its neighbours. */
  put(width: number, value: number): this {
    if (!(value >= 0 && value < 1 << width)) throw new RangeError(`${value} does not fit in ${width} bits`);
    const end = this.#bit + width;
    let rest = value << (-end & 7);
    for (let at = (end - 1) >> 3; rest !== 0; at--, rest >>>= 8) this.bytes[at] |= rest;
    this.#bit = end;
    return this;
  }

  flag(value: boolean): this {
    return this.put(1, value ? 1 : 0);
  }

  /** A sign bit, then the count of `step`s plus one, held at its largest value. Zero means "not available". */
  signed(width: number, value: number | null, step: number): this {
    if (value === null) return this.skip(1 + width);
    const magnitude = Math.round(Math.abs(value) / step);
    return this.flag(value < 0 && magnitude > 0).put(width, Math.min(magnitude + 1, (1 << width) - 1));
  }

  skip(width: number): this {
    this.#bit += width;
    return this;
  }
}

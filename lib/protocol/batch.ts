/**
 * A batch: consecutive frames of one aircraft from one receiver. It is the body of a message to a processor,
 * and the unit of the receiver's spool and the processor's journal. docs/formats.md has the layout, and only
 * this file knows it: `BatchWriter` makes batches, and `readBatchHeader` and `BatchReader` take them apart.
 *
 * Version 2 is version 1 followed by a trailer, with one byte for each frame: its signal level, or a mark of MLAT.
 */
import { NewerFormat, Unusable } from "../base/errors.ts";
import {
  type Coordinates,
  Frame,
  MODE_S_LONG_BYTES,
  MODE_S_SHORT_BYTES,
  SOURCE_TAGS,
  UAT_LONG_BYTES,
  UAT_SHORT_BYTES,
} from "./frame.ts";

const BATCH_VERSION = 2;
/** A trailer's byte: 0 for no level, then steps down from 0 dBFS, and last the mark. */
const NO_SIGNAL = 0;
const MLAT_MARK = 255;
export const SIGNAL_STEPS_PER_DB = 5;
const SIGNAL_OF_BYTE = Float64Array.from(
  { length: 256 },
  (_, byte) => byte === NO_SIGNAL || byte === MLAT_MARK ? NaN : (1 - byte) / SIGNAL_STEPS_PER_DB,
);
/** Each frame is its length and source in one byte, its time after the base in four, then its bytes. */
export const FRAME_PREFIX_BYTES = 5;
export const LENGTH_MASK = 0x3f;
export const SOURCE_SHIFT = 6;
/** The most frame time that is grouped by aircraft at once, so that none runs far ahead of another. */
export const WINDOW_US = 10_000_000;
/** The stream of frames that came without sequence numbers. Their batch's `firstSequence` is a hash. */
export const UNNUMBERED_STREAM = "0000000000000000";
/** The year 2200: later times have no place in a record. */
export const LATEST_TIME_US = 7_258_118_400_000_000;

const MAGIC = [0x53, 0x46];
const UNTIMED_FLAG = 1;
const AT = { length: 4, address: 8, count: 12, sequence: 16, base: 24, last: 32, origin: 40, name: 57 };
const FRAME_LENGTHS = [MODE_S_SHORT_BYTES, MODE_S_LONG_BYTES, UAT_SHORT_BYTES, UAT_LONG_BYTES];
const IS_FRAME_PREFIX = Uint8Array.from(
  { length: 256 },
  (_, byte) =>
    Number(FRAME_LENGTHS.includes(byte & LENGTH_MASK) && byte >> SOURCE_SHIFT < SOURCE_TAGS.length),
);

/** Who heard the frames. */
export interface Origin {
  /** Sixteen hex digits, new with each run of a receiver. Sequence numbers count within it. */
  stream: string;
  receiver: string;
  station: Coordinates | null;
  /** The times are made up, so speeds cannot be checked. */
  untimed: boolean;
}

export interface BatchHeader {
  origin: Origin;
  address: number;
  count: number;
  /** The frames' numbers run on from this, one by one. */
  firstSequence: number;
  baseUs: number;
  /** The latest time in the batch. */
  lastUs: number;
}

export interface Batch extends BatchHeader {
  bytes: Uint8Array;
  /** Where the first frame's prefix is. */
  framesAt: number;
  /** The frames have passed a gate in this process and never left its memory, so their parity needs no second check. */
  isChecked?: boolean;
}

/**
 * The first half of a stream's name. After its clock steps back, a receiver goes on in a stream with the same
 * lineage.
 */
export function lineageOf(stream: string): string {
  return stream.slice(0, 8);
}

const encodedOrigins = new WeakMap<Origin, Uint8Array>();

function encodeOrigin(origin: Origin): Uint8Array {
  let bytes = encodedOrigins.get(origin);
  if (bytes) return bytes;
  const name = new TextEncoder().encode(origin.receiver).subarray(0, 255);
  bytes = new Uint8Array(AT.name - AT.origin + name.length);
  bytes.set(Uint8Array.fromHex(origin.stream));
  const view = new DataView(bytes.buffer);
  view.setFloat32(8, origin.station?.latitude ?? NaN, true);
  view.setFloat32(12, origin.station?.longitude ?? NaN, true);
  bytes[16] = name.length;
  bytes.set(name, 17);
  encodedOrigins.set(origin, bytes);
  return bytes;
}

let lastOrigin: { bytes: Uint8Array; origin: Origin } | null = null;

/** Batch after batch has the same origin, so the last one is kept. */
function decodeOrigin(batch: Uint8Array, view: DataView, end: number): Origin {
  const untimed = (batch[3] & UNTIMED_FLAG) !== 0;
  if (lastOrigin?.origin.untimed === untimed && lastOrigin.bytes.length === end - AT.origin) {
    let at = AT.origin;
    while (at < end && batch[at] === lastOrigin.bytes[at - AT.origin]) at++;
    if (at === end) return lastOrigin.origin;
  }
  const bytes = new Uint8Array(batch.subarray(AT.origin, end));
  const latitude = view.getFloat32(AT.origin + 8, true);
  const longitude = view.getFloat32(AT.origin + 12, true);
  const origin: Origin = {
    stream: bytes.subarray(0, 8).toHex(),
    receiver: new TextDecoder().decode(bytes.subarray(17)),
    station: Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : null,
    untimed,
  };
  lastOrigin = { bytes, origin };
  return origin;
}

export function headerBytes(origin: Origin): number {
  return AT.origin + encodeOrigin(origin).length;
}

/** Writes the header into `bytes`, which has exactly the batch's length. */
export function writeBatchHeader(bytes: Uint8Array, header: BatchHeader, version = 1): Batch {
  const { origin, address, count, firstSequence, baseUs, lastUs } = header;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  bytes[0] = MAGIC[0];
  bytes[1] = MAGIC[1];
  bytes[2] = version;
  bytes[3] = origin.untimed ? UNTIMED_FLAG : 0;
  view.setUint32(AT.length, bytes.length, true);
  view.setUint32(AT.address, address, true);
  view.setUint32(AT.count, count, true);
  view.setFloat64(AT.sequence, firstSequence, true);
  view.setFloat64(AT.base, baseUs, true);
  view.setFloat64(AT.last, lastUs, true);
  bytes.set(encodeOrigin(origin), AT.origin);
  return { origin, address, count, firstSequence, baseUs, lastUs, bytes, framesAt: headerBytes(origin) };
}

/** A frame's time after its batch's base, from the prefix at `at`. */
export function readOffsetUs(bytes: Uint8Array, at: number): number {
  return bytes[at + 1] | bytes[at + 2] << 8 | bytes[at + 3] << 16 | bytes[at + 4] << 24;
}

export function writeOffsetUs(bytes: Uint8Array, at: number, offsetUs: number): void {
  bytes[at + 1] = offsetUs;
  bytes[at + 2] = offsetUs >> 8;
  bytes[at + 3] = offsetUs >> 16;
  bytes[at + 4] = offsetUs >> 24;
}

export function looksLikeBatch(bytes: Uint8Array): boolean {
  return bytes[0] === MAGIC[0] && bytes[1] === MAGIC[1];
}

/** Checks the whole batch, so that nothing that reads it later can fail halfway. */
export function readBatchHeader(bytes: Uint8Array): Batch {
  if (!looksLikeBatch(bytes)) throw new Unusable("it is not a batch of frames");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  // Every version begins with the magic, the version and the length, which tells a newer batch from junk.
  const hasItsLength = bytes.length >= AT.address && view.getUint32(AT.length, true) === bytes.length;
  if (hasItsLength && bytes[2] > BATCH_VERSION) {
    throw new NewerFormat(
      `the batch has version ${bytes[2]}, newer than this release's: upgrade SkyFollower`,
    );
  }
  const framesAt = AT.name + bytes[AT.name - 1];
  if (!hasItsLength || !(framesAt < bytes.length)) {
    throw new Unusable("the batch is cut off, or has bytes left over");
  }
  const batch: Batch = {
    origin: decodeOrigin(bytes, view, framesAt),
    address: view.getUint32(AT.address, true),
    count: view.getUint32(AT.count, true),
    firstSequence: view.getFloat64(AT.sequence, true),
    baseUs: view.getFloat64(AT.base, true),
    lastUs: view.getFloat64(AT.last, true),
    bytes,
    framesAt,
  };
  if (
    bytes[2] === 0 || batch.address >= 1 << 25 || !Number.isSafeInteger(batch.firstSequence + batch.count)
  ) {
    throw new Unusable("the batch has a damaged header");
  }
  checkFrames(batch);
  return batch;
}

/** Where the last frame ends. */
function trailerAt({ bytes, count }: Pick<Batch, "bytes" | "count">): number {
  return bytes[2] === 1 ? bytes.length : bytes.length - count;
}

function checkFrames(batch: Batch): void {
  const { bytes, framesAt, count, baseUs, lastUs } = batch;
  const end = trailerAt(batch);
  let found = 0;
  let earliestOffsetUs = 0;
  let latestOffsetUs = 0;
  let at = framesAt;
  for (; at < end && IS_FRAME_PREFIX[bytes[at]]; found++) {
    const offsetUs = readOffsetUs(bytes, at);
    if (offsetUs > latestOffsetUs) latestOffsetUs = offsetUs;
    else if (offsetUs < earliestOffsetUs) earliestOffsetUs = offsetUs;
    at += FRAME_PREFIX_BYTES + (bytes[at] & LENGTH_MASK);
  }
  if (at !== end || found !== count) throw new Unusable("the batch has a damaged frame");
  const isPossible = Number.isSafeInteger(baseUs) && baseUs + earliestOffsetUs >= 0 &&
    lastUs <= LATEST_TIME_US;
  if (!isPossible || baseUs + latestOffsetUs !== lastUs) {
    throw new Unusable("the batch has an impossible time");
  }
}

function relabelled(bytes: Uint8Array, version: number): Uint8Array {
  bytes[2] = version;
  new DataView(bytes.buffer, bytes.byteOffset).setUint32(AT.length, bytes.length, true);
  return bytes;
}

function countOf(bytes: Uint8Array): number {
  return new DataView(bytes.buffer, bytes.byteOffset).getUint32(AT.count, true);
}

/**
 * A message as it travels: a batch of version 1, which every release reads, and beside it the trailer of version 2,
 * which the first release does not look for. Any other body is left as it is.
 */
export function detachTrailer(body: Uint8Array): { body: Uint8Array; trailer?: Uint8Array } {
  if (!looksLikeBatch(body) || body[2] !== 2 || body.length < AT.name) return { body };
  const end = trailerAt({ bytes: body, count: countOf(body) });
  if (end < AT.name) return { body };
  return { body: relabelled(new Uint8Array(body.subarray(0, end)), 1), trailer: body.subarray(end) };
}

/** The reverse of `detachTrailer`. A trailer that does not fit makes a batch that `readBatchHeader` refuses. */
export function attachTrailer(body: Uint8Array, trailer?: Uint8Array): Uint8Array {
  if (!trailer || !looksLikeBatch(body) || body[2] !== 1 || body.length < AT.name) return body;
  const whole = new Uint8Array(body.length + trailer.length);
  whole.set(body);
  whole.set(trailer, body.length);
  return relabelled(whole, 2);
}

/** Batches state their own length, so they are stored end to end. */
export function joinBatches(batches: readonly Batch[]): Uint8Array {
  const joined = new Uint8Array(batches.reduce((sum, batch) => sum + batch.bytes.length, 0));
  let at = 0;
  for (const { bytes } of batches) {
    joined.set(bytes, at);
    at += bytes.length;
  }
  return joined;
}

/** The batch that begins at `at`. */
function batchAt(joined: Uint8Array, view: DataView, at: number): Batch {
  const length = at + AT.address <= joined.length ? view.getUint32(at + AT.length, true) : AT.address;
  return readBatchHeader(joined.subarray(at, at + length));
}

export function splitBatches(joined: Uint8Array): Batch[] {
  const view = new DataView(joined.buffer, joined.byteOffset, joined.length);
  const batches: Batch[] = [];
  for (let at = 0; at < joined.length; at += batches[batches.length - 1].bytes.length) {
    batches.push(batchAt(joined, view, at));
  }
  return batches;
}

/** The batches that are still whole, among some that `splitBatches` has found damaged. */
export function soundBatches(joined: Uint8Array): Batch[] {
  const view = new DataView(joined.buffer, joined.byteOffset, joined.length);
  const batches: Batch[] = [];
  for (let at = 0; at >= 0; at = joined.indexOf(MAGIC[0], at + 1)) {
    if (joined[at + 1] !== MAGIC[1]) continue;
    try {
      batches.push(batchAt(joined, view, at));
      at += batches[batches.length - 1].bytes.length - 1;
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
    }
  }
  return batches;
}

/** Steps through a batch's frames. The reader is itself the current frame, so that reading allocates nothing. */
export class BatchReader extends Frame {
  /** The current frame's number in its stream. After the last frame, the number that would follow. */
  sequence = 0.5;
  /** False for a batch of version 1, which cannot say whether a frame is a result of MLAT. */
  hasTrailer = false;
  #baseUs = 0.5;
  #end = 0;
  #noteAt = 0;

  /** Places the reader before the batch's first frame. */
  open(batch: Batch): this {
    const { bytes, framesAt, firstSequence, baseUs } = batch;
    this.#end = this.#noteAt = trailerAt(batch);
    this.hasTrailer = this.#end < bytes.length;
    this.bytes = bytes;
    this.start = framesAt;
    this.length = 0;
    this.sequence = firstSequence - 1;
    this.#baseUs = baseUs;
    return this;
  }

  /** False when there is no further frame. */
  next(): boolean {
    const { bytes } = this;
    const at = this.start + this.length;
    this.sequence++;
    if (at >= this.#end) return false;
    this.start = at + FRAME_PREFIX_BYTES;
    this.length = bytes[at] & LENGTH_MASK;
    this.source = bytes[at] >> SOURCE_SHIFT;
    this.timeUs = this.#baseUs + readOffsetUs(bytes, at);
    const note = this.hasTrailer ? bytes[this.#noteAt++] : NO_SIGNAL;
    this.signalDbfs = SIGNAL_OF_BYTE[note];
    this.isMlat = note === MLAT_MARK;
    return true;
  }
}

/** Seven bytes a step, which is half or all of a Mode S frame. `subarray` would allocate. */
function copyFrame(from: Uint8Array, start: number, length: number, to: Uint8Array, at: number): void {
  const end = start + length;
  for (; start + 7 <= end; start += 7, at += 7) {
    to[at] = from[start];
    to[at + 1] = from[start + 1];
    to[at + 2] = from[start + 2];
    to[at + 3] = from[start + 3];
    to[at + 4] = from[start + 4];
    to[at + 5] = from[start + 5];
    to[at + 6] = from[start + 6];
  }
  while (start < end) to[at++] = from[start++];
}

function doubled(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const larger = new Uint8Array(bytes.length * 2);
  larger.set(bytes);
  return larger;
}

function trailerByteOf({ signalDbfs, isMlat }: Frame): number {
  if (isMlat) return MLAT_MARK;
  if (!(signalDbfs < Infinity)) return NO_SIGNAL;
  const note = 1.5 - signalDbfs * SIGNAL_STEPS_PER_DB | 0;
  return note < 1 ? 1 : note >= MLAT_MARK ? MLAT_MARK - 1 : note;
}

/**
 * Gathers one aircraft's frames, and makes a batch of them: of version 1, unless a frame has something to put in a
 * trailer. It can be used again and again.
 */
export class BatchWriter {
  /** The frames added since the last batch. */
  count = 0;
  #bytes = new Uint8Array(512);
  #used = 0;
  /** Has room for as many frames as `#bytes` has. */
  #trailer = new Uint8Array(64);
  #needsTrailer = false;
  #baseUs = NaN;
  #lastUs = NaN;

  /** The length of the batch that `take` would make now. */
  batchBytes(origin: Origin): number {
    return headerBytes(origin) + this.#used + (this.#needsTrailer ? this.count : 0);
  }

  /** Copies the frame, whose time must be within half an hour of the first one's. Returns the most bytes that it takes. */
  add(frame: Frame): number {
    const { bytes, start, length, source, timeUs } = frame;
    if (this.count++ === 0) this.#baseUs = this.#lastUs = timeUs;
    else if (timeUs > this.#lastUs) this.#lastUs = timeUs;
    const at = this.#used;
    const size = FRAME_PREFIX_BYTES + length;
    if (at + size > this.#bytes.length) this.#grow();
    if ((this.#trailer[this.count - 1] = trailerByteOf(frame)) !== NO_SIGNAL) this.#needsTrailer = true;
    const target = this.#bytes;
    target[at] = length | source << SOURCE_SHIFT;
    writeOffsetUs(target, at, timeUs - this.#baseUs);
    copyFrame(bytes, start, length, target, at + FRAME_PREFIX_BYTES);
    this.#used = at + size;
    return size + 1;
  }

  /** As `add` for each of the batch's frames, and several times faster. */
  addAll(batch: Batch): void {
    const { bytes, framesAt, baseUs, lastUs } = batch;
    if (this.count === 0) this.#baseUs = this.#lastUs = baseUs;
    if (lastUs > this.#lastUs) this.#lastUs = lastUs;
    const end = trailerAt(batch);
    const used = this.#used + end - framesAt;
    while (used > this.#bytes.length) this.#grow();
    const target = this.#bytes;
    target.set(bytes.subarray(framesAt, end), this.#used);
    const shiftUs = baseUs - this.#baseUs | 0;
    for (
      let at = this.#used, noteAt = end;
      at < used;
      at += FRAME_PREFIX_BYTES + (target[at] & LENGTH_MASK)
    ) {
      writeOffsetUs(target, at, readOffsetUs(target, at) + shiftUs);
      this.#trailer[this.count++] = end < bytes.length ? bytes[noteAt++] : NO_SIGNAL;
    }
    this.#used = used;
    this.#needsTrailer ||= end < bytes.length;
  }

  #grow(): void {
    this.#bytes = doubled(this.#bytes);
    this.#trailer = doubled(this.#trailer);
  }

  /** Makes the batch, and empties the writer. `into` must be `batchBytes` long, and saves an allocation. */
  take(
    { origin, address, firstSequence }: Pick<BatchHeader, "origin" | "address" | "firstSequence">,
    into: Uint8Array = new Uint8Array(this.batchBytes(origin)),
  ): Batch {
    const { count } = this;
    const version = this.#needsTrailer ? 2 : 1;
    const end = into.length - (this.#needsTrailer ? count : 0);
    into.set(this.#bytes.subarray(0, this.#used), end - this.#used);
    if (this.#needsTrailer) into.set(this.#trailer.subarray(0, count), end);
    this.count = this.#used = 0;
    this.#needsTrailer = false;
    const baseUs = this.#baseUs, lastUs = this.#lastUs;
    return writeBatchHeader(into, { origin, address, count, firstSequence, baseUs, lastUs }, version);
  }
}

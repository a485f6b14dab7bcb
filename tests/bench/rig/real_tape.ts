import { crcRemainder } from "../../../lib/decode/crc.ts";
import { ADDRESS_MASK, identify } from "../../../lib/decode/identify.ts";
import { IGNORING_SINK } from "../../../lib/feeds/parser.ts";
import { createWriter } from "../../../lib/feeds/writers.ts";
import { formatAddress, Frame } from "../../../lib/protocol/frame.ts";
import { openRecording } from "../../../lib/recordings/recording.ts";
import { seal } from "../../../lib/simulator/encode.ts";
import { recordingPath } from "../../support/recordings.ts";
import type { Playable } from "./tape.ts";

const BAW3AK = 0x400f99;
/** Well after its take-off. */
const FROM_US = 1_717_668_000e6;
const AIRCRAFT = 100;
/** So that the copies do not all speak at once. */
const STAGGER_US = 7_000;

function readdressed(original: Uint8Array, address: number): Uint8Array {
  const bytes = original.slice();
  if (bytes[0] >> 3 !== 17) return seal(bytes, address);
  bytes.set([address >> 16, address >> 8, address], 1);
  return seal(bytes);
}

/** One real airliner's frames, copied under a hundred addresses. Over half of them are Comm-B replies. */
export async function realTape(totalFrames: number): Promise<Playable & { toCsv(): string }> {
  const heard: { timeUs: number; bytes: Uint8Array }[] = [];
  const recording = await openRecording(recordingPath("toulouse-heathrow.csv.gz"), { needsTimes: true });
  await recording.read({
    ...IGNORING_SINK,
    frame({ bytes, start, length, timeUs }): void {
      const isWanted = timeUs >= FROM_US && heard.length < totalFrames / AIRCRAFT &&
        (identify(bytes, start, length) & ADDRESS_MASK) === BAW3AK;
      // It begins with a squitter, without which replies do not count.
      if (isWanted && (heard.length > 0 || crcRemainder(bytes, start, length) === 0)) {
        heard.push({ timeUs, bytes: bytes.slice(start, start + length) });
      }
    },
  }, () => {});

  const addresses = Array.from({ length: AIRCRAFT }, (_, index) => 0x400000 + 4_099 * index);
  const frames = addresses.flatMap((address, index) =>
    heard.map(({ timeUs, bytes }) =>
      Object.assign(new Frame(), {
        bytes: readdressed(bytes, address),
        length: bytes.length,
        timeUs: timeUs + index * STAGGER_US,
      })
    )
  ).sort((a, b) => a.timeUs - b.timeUs);
  const isPosition = (bytes: Uint8Array): boolean =>
    bytes[0] >> 3 === 17 && bytes[4] >> 3 >= 9 && bytes[4] >> 3 <= 18;
  const positionFrames = heard.filter(({ bytes }) => isPosition(bytes)).map(({ bytes }) => bytes.toHex());
  const positions = new Set(positionFrames);
  return {
    frames: frames.length,
    endUs: frames.at(-1)!.timeUs,
    positions: positions.size * AIRCRAFT,
    positionCopies: (positionFrames.length - positions.size) * AIRCRAFT,
    flights: addresses.map((address) => ({ icaoHex: formatAddress(address), frameCount: heard.length })),
    toCsv: () =>
      frames.map(({ timeUs, bytes }) => `${(timeUs / 1e6).toFixed(6)},${bytes.toHex()}\n`).join(""),
    toBytes(timed = true): Uint8Array {
      const writer = createWriter("beast", { timeRecords: timed });
      for (const frame of frames) writer.write(frame);
      return writer.take();
    },
  };
}

/**
 * A station hears an aircraft only once at any moment. So where the archive has a station's frames of an aircraft, a
 * recording from that station holds the same frames. They are tracked again, since that can only add positions, and
 * are left out of the count.
 */
import type { FlightIndex } from "../archive/flight_index.ts";
import { describedSegments, spanOf } from "../archiver/seams.ts";
import { withoutFrames, withSegments } from "../archiver/stitch.ts";
import { type Batch, BatchReader, lineageOf, WINDOW_US } from "../protocol/batch.ts";
import type { FlightSummary, RecordingSpan, Segment } from "../protocol/flight.ts";
import { formatAddress, type Frame, hashOfFrame, SOURCE_TAGS, type SourceTag } from "../protocol/frame.ts";
import { formatTime } from "../protocol/time.ts";
import { addRange, type Ranges } from "../tracking/ranges.ts";
import type { RecordingEdges } from "./recording_batcher.ts";

/** The archive is asked about each aircraft once for this much of a recording. */
const LOOK_AHEAD_US = 3_600e6;
/** Times from a counter are rounded from the start of the file, so two pieces of one capture can differ by this much. */
const ROUNDING_US = 1;

/** A stretch in which the archive has counted a station's frames of one aircraft. */
interface Counted extends Pick<RecordingSpan, "first_hashes" | "last_hashes"> {
  firstUs: number;
  lastUs: number;
  sources: readonly SourceTag[];
}

function holds({ firstUs, lastUs, first_hashes, last_hashes, sources }: Counted, frame: Frame): boolean {
  const { timeUs } = frame;
  if (timeUs < firstUs - ROUNDING_US || timeUs > lastUs + ROUNDING_US) return false;
  const hashes = timeUs <= firstUs + ROUNDING_US
    ? first_hashes
    : timeUs >= lastUs - ROUNDING_US
    ? last_hashes
    : undefined;
  return sources.includes(SOURCE_TAGS[frame.source]) && (hashes?.includes(hashOfFrame(frame)) ?? true);
}

/** When the station heard the segment. A segment that does not say was heard throughout. */
function stretchesHeard(segment: Segment, receiver: string): [firstUs: number, lastUs: number][] {
  const [firstUs, lastUs] = spanOf(segment);
  const [, stretches] = Object.entries(segment.heard_us ?? {}).find(([name]) => name === receiver) ?? [];
  return stretches?.map(([fromUs, toUs]) => [firstUs + fromUs, firstUs + toUs]) ?? [[firstUs, lastUs]];
}

/** The parts of the span that lie in the stretches. */
function countedIn(
  span: Omit<RecordingSpan, "stream">,
  stretches: readonly [firstUs: number, lastUs: number][],
  sources: readonly SourceTag[],
): Counted[] {
  const [firstUs, lastUs] = spanOf(span);
  return stretches.filter(([fromUs, toUs]) => fromUs <= lastUs && toUs >= firstUs).map(([fromUs, toUs]) => ({
    firstUs: Math.max(firstUs, fromUs),
    lastUs: Math.min(lastUs, toUs),
    sources,
    first_hashes: fromUs <= firstUs ? span.first_hashes : undefined,
    last_hashes: toUs >= lastUs ? span.last_hashes : undefined,
  }));
}

/** Finds the frames of an import that the archive has counted already, under another stream. */
export class Overlap {
  framesCountedBefore = 0;
  /** The stations that heard the same aircraft at the same time. Their frames count beside this station's. */
  readonly otherStations: Set<string> = new Set();
  readonly #frame = new BatchReader();
  /** By the lineage of the recording's streams. */
  readonly #recordings = new Map<string, RecordingEdges>();
  /** The numbers of the frames to leave out, by aircraft and stream. */
  readonly #repeats = new Map<string, Ranges>();
  /** By address, for the recording in hand from `#fromUs` on. */
  readonly #counted = new Map<number, Counted[]>();
  #fromUs = NaN;
  #inHand: RecordingEdges | null = null;

  constructor(private readonly index: FlightIndex) {}

  /**
   * Notes the repeated frames among the batches of one window. `hasTrueTimes` is false when the times are guessed,
   * and so prove no overlap.
   */
  note(batches: readonly Batch[], recording: RecordingEdges, hasTrueTimes: boolean): void {
    const [{ origin, baseUs }] = batches;
    const lineage = lineageOf(origin.stream);
    const isNewRecording = this.#inHand !== recording;
    this.#inHand = recording;
    const known = this.#recordings.get(lineage);
    // Two recordings with the same streams begin alike, and the longer one holds the shorter.
    if (!known || known.latest.timeUs <= recording.latest.timeUs) this.#recordings.set(lineage, recording);
    if (isNewRecording || !(baseUs >= this.#fromUs && baseUs < this.#fromUs + LOOK_AHEAD_US)) {
      this.#counted.clear();
      this.#fromUs = baseUs;
    }
    for (const batch of batches) {
      const counted = this.#counted.getOrInsertComputed(batch.address, () => this.#lookUp(batch));
      if (counted.length === 0 || !hasTrueTimes) continue;
      const repeats = this.#repeats.getOrInsert(`${formatAddress(batch.address)} ${origin.stream}`, []);
      for (const frame = this.#frame.open(batch); frame.next();) {
        if (counted.some((stretch) => holds(stretch, frame))) {
          addRange(repeats, frame.sequence, frame.sequence + 1);
        }
      }
    }
  }

  /** Call this when the archive has gained the flights of an earlier recording, which `note` must then see. */
  forgetLookUps(): void {
    this.#counted.clear();
  }

  /** Takes the repeated frames out of a closed flight's count, and notes in its segment where recordings end. */
  settle(flight: FlightSummary): void {
    const segment = withoutFrames(
      flight.segments[0],
      (stream) => this.#repeats.get(`${flight.aircraft.icao_hex} ${stream}`),
    );
    const spans = Object.keys(segment.frames ?? {}).map((stream) => this.#spanIn(stream, spanOf(segment)));
    if (spans.length > 1 || spans.some((span) => span.first_hashes || span.last_hashes)) {
      segment.recordings = spans;
    }
    const repeatCount = flight.total_messages - segment.total_messages;
    this.framesCountedBefore += repeatCount;
    Object.assign(flight, repeatCount > 0 ? withSegments(flight, [segment]) : { segments: [segment] });
  }

  #spanIn(stream: string, [firstUs, lastUs]: [number, number]): RecordingSpan {
    const { earliest, latest } = this.#recordings.get(lineageOf(stream))!;
    const [first_hashes, last_hashes] = [
      earliest.timeUs >= firstUs && earliest.hashes,
      latest.timeUs <= lastUs && latest.hashes,
    ];
    return {
      stream,
      first_message: formatTime(Math.max(firstUs, earliest.timeUs)),
      last_message: formatTime(Math.min(lastUs, latest.timeUs)),
      ...first_hashes && { first_hashes },
      ...last_hashes && { last_hashes },
    };
  }

  #lookUp({ address, origin, baseUs }: Batch): Counted[] {
    const near = this.index.overlapping(
      formatAddress(address),
      this.#fromUs - 2 * WINDOW_US,
      this.#fromUs + LOOK_AHEAD_US + 2 * WINDOW_US,
    );
    const segments = near.flatMap(({ summary }) =>
      describedSegments(summary).filter(({ imported_from }) => !imported_from)
    );
    // The archiver recognises this recording's own streams by their numbers.
    const isOwn = (stream: string): boolean => lineageOf(stream) === lineageOf(origin.stream);
    return segments.flatMap((segment) => {
      const { receivers, receiver_sources: sources } = segment.summary;
      if (!receivers.includes(origin.receiver)) {
        const [firstUs, lastUs] = spanOf(segment);
        const isAtOnce = firstUs <= baseUs + WINDOW_US && lastUs >= baseUs;
        if (isAtOnce) receivers.forEach((name) => this.otherStations.add(name));
        return [];
      }
      const spans: Omit<RecordingSpan, "stream">[] = segment.recordings?.filter(({ stream }) =>
        !isOwn(stream)
      ) ??
        (Object.keys(segment.frames ?? {}).some(isOwn) ? [] : [segment]);
      return spans.flatMap((span) => countedIn(span, stretchesHeard(segment, origin.receiver), sources));
    });
  }
}

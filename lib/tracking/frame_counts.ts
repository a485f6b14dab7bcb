/** Counts the frames of segments, so that a frame which two of them have counts once. */
import type { Segment } from "../protocol/flight.ts";
import { addRange, countInRanges, type Ranges } from "./ranges.ts";

type Counted = Pick<Segment, "total_messages" | "frames">;

/** A frame that two segments both counted, as after a resize or a second import, counts once. */
export function countFrames(segments: readonly Counted[]): number {
  const union = new Map<string, Ranges>();
  let total = 0;
  for (const { total_messages, frames = {} } of segments) {
    total += total_messages;
    for (const [stream, ranges] of Object.entries(frames)) {
      total -= countInRanges(ranges);
      if (!union.has(stream)) union.set(stream, []);
      for (const [from, to] of ranges) addRange(union.get(stream)!, from, to);
    }
  }
  return [...union.values()].reduce((sum, ranges) => sum + countInRanges(ranges), total);
}

/** One station's share of a segment that `receivers` heard. Unnumbered frames go to the station that has no stream. */
export function shareOf(
  segment: Counted & Pick<Segment, "heard_by">,
  receivers: readonly string[],
  receiver: string,
): Counted {
  const { frames = {}, heard_by = {}, total_messages } = segment;
  const streams = Object.entries(frames);
  const own = streams.filter(([stream]) => (heard_by[stream] ?? receivers[0]) === receiver);
  const count = (some: [string, Ranges][]): number =>
    some.reduce((sum, [, ranges]) => sum + countInRanges(ranges), 0);
  const unnumbered = receivers.find((name) => !Object.values(heard_by).includes(name)) ?? receivers[0];
  return {
    frames: Object.fromEntries(own),
    total_messages: count(own) + (unnumbered === receiver ? total_messages - count(streams) : 0),
  };
}

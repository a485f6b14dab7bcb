import type { Batch } from "../protocol/batch.ts";
import type { Flight } from "./flight.ts";
import type { Ranges } from "./ranges.ts";

/** Where the tracker stands in one batch. One object serves batch after batch. */
export class BatchPass {
  /** The numbers that have been applied from the batch's stream. Null when the batch can repeat none of them. */
  seen: Ranges | null = null;
  /** The frames before the batch in its stream never came to this tracker. */
  followsMissingFrames = false;
  /** As in `Batch`. */
  isChecked = false;
  /** The batch's frames so far that had been applied before. */
  copies = 0;
  /** The name of the clock of the batch's stream. */
  clockName = "";
  isEveryFrameWatched = false;
  /** The `Changed` bits that an observer watches. */
  watchedChanges = 0;
  /** A run is a row of frames that go to one flight. Their numbers are noted once, when the run ends. */
  run: Flight | undefined = undefined;
  runFirstSequence = NaN;
  /** From this time on, the batch's frames can only be of the run's flight. */
  runFromUs = Infinity;

  begin({ firstSequence, isChecked = false }: Batch, seen: Ranges): this {
    const nextSequence = seen.at(-1)?.[1] ?? firstSequence;
    this.seen = nextSequence > firstSequence ? seen : null;
    this.followsMissingFrames = nextSequence < firstSequence;
    this.isChecked = isChecked;
    this.copies = 0;
    return this;
  }
}

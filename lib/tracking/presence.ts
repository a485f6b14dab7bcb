/** When one station heard a flight: its first frame, the two ends of each silence, and its last frame, in order. */
export type Presence = number[];

/** A shorter wait for an aircraft's next frame is ordinary. */
const SILENCE_US = 10e6;
/** Beyond this many silences, the shortest is forgotten. */
const MAX_SILENCES = 16;

export function noteFrameAt(timesUs: Presence, timeUs: number): void {
  const last = timesUs.length - 1;
  const sinceUs = last >= 0 ? timeUs - timesUs[last] : NaN;
  if (sinceUs >= 0 && sinceUs <= SILENCE_US) timesUs[last] = timeUs;
  else noteFrameOutOfTurn(timesUs, timeUs);
}

function noteFrameOutOfTurn(timesUs: Presence, timeUs: number): void {
  const last = timesUs.length - 1;
  if (last < 0) timesUs.push(timeUs, timeUs);
  else if (timeUs > timesUs[last] + SILENCE_US) {
    timesUs.push(timeUs, timeUs);
    if (timesUs.length > 2 * (MAX_SILENCES + 1)) forgetShortestSilence(timesUs);
  } else if (timeUs < timesUs[0]) timesUs[0] = timeUs;
  else {
    // A late frame within a silence shows that the station was not silent after all.
    const before = timesUs.findLastIndex((otherUs) => otherUs <= timeUs);
    if (before % 2 === 1 && timesUs[before] < timeUs) timesUs.splice(before, 2);
  }
}

function forgetShortestSilence(timesUs: Presence): void {
  const lengthAt = (at: number): number => timesUs[at + 1] - timesUs[at];
  let shortest = 1;
  for (let at = 3; at < timesUs.length - 1; at += 2) if (lengthAt(at) < lengthAt(shortest)) shortest = at;
  timesUs.splice(shortest, 2);
}

/** The stretches between the silences, in microseconds after `originUs`. */
export function stretchesOf(timesUs: Presence, originUs: number): [firstUs: number, lastUs: number][] {
  return Array.from(
    { length: timesUs.length / 2 },
    (_, at) => [timesUs[2 * at] - originUs, timesUs[2 * at + 1] - originUs],
  );
}

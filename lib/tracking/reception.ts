/** A flight's `reception`, from those of its segments. Pure. */
import { sumOf } from "../protocol/extremes.ts";
import type { Segment, SegmentSummary } from "../protocol/flight.ts";
import type { RangeCell, SignalBand, StationReception } from "../protocol/radio.ts";
import { offsetOf, POSITIONS } from "../protocol/series.ts";
import { isSameStation, newCoverage, noteRange, rangeCellsOf } from "./coverage.ts";
import { countFrames, shareOf } from "./frame_counts.ts";

const [LATITUDE, LONGITUDE, ALTITUDE, SOURCE] = (["latitude", "longitude", "altitude", "source"] as const)
  .map((name) => offsetOf(POSITIONS, name));
/** A record rounds its positions and its station. */
const ROUNDING_M = 20;

const tenths = (value: number): number => Math.round(value * 10) / 10 + 0;
const cellOf = ({ 0: bearingDeg, 1: altitudeFt }: RangeCell): number => bearingDeg * 1e6 + altitudeFt;

function rangeOf(cells: readonly RangeCell[]): Pick<StationReception, "max_range_m" | "range_by_bearing"> {
  if (cells.length === 0) return {};
  const nearestFirst = cells.toSorted((a, b) => a[2] - b[2]);
  const furthest = new Map(nearestFirst.map((cell) => [cellOf(cell), cell]));
  return {
    max_range_m: nearestFirst[cells.length - 1][2],
    range_by_bearing: [...furthest.values()].sort((a, b) => cellOf(a) - cellOf(b)),
  };
}

function signalOf(parts: readonly StationReception[]): Partial<StationReception> {
  const heard = parts.filter(({ signal_samples }) => signal_samples);
  if (heard.length === 0) return {};
  const samples = sumOf(heard, ({ signal_samples }) => signal_samples!);
  const sum = tenths(sumOf(heard, ({ signal_sum = 0 }) => signal_sum));
  const bands = [...Map.groupBy(heard.flatMap((part) => part.signal_by_distance ?? []), ([fromM]) => fromM)]
    .map(([fromM, same]): SignalBand => [
      fromM,
      sumOf(same, (band) => band[1]),
      tenths(sumOf(same, (band) => band[2])),
    ]);
  return {
    signal: tenths(sum / samples),
    signal_peak: Math.max(...heard.map(({ signal_peak = -Infinity }) => signal_peak)),
    signal_samples: samples,
    signal_sum: sum,
    ...bands.length > 0 && { signal_by_distance: bands.sort((a, b) => a[0] - b[0]) },
  };
}

/**
 * Joins one station's receptions of several segments. Fields that this release does not know are taken from the
 * latest part.
 */
function joinParts(parts: readonly StationReception[], frames: number): StationReception {
  const {
    max_range_m: _range,
    range_by_bearing: _cells,
    signal: _signal,
    signal_peak: _peak,
    signal_samples: _samples,
    signal_sum: _sum,
    signal_by_distance: _bands,
    ...others
  } = parts.reduce((earlier, later) => ({ ...earlier, ...later }));
  // What was measured from where the station stood earlier is no range of its present position.
  const measured = parts.map((part) =>
    isSameStation(part.station, others.station)
      ? part
      : { ...part, range_by_bearing: [], signal_by_distance: [] }
  );
  return {
    ...others,
    frames,
    ...rangeOf(measured.flatMap((part) => part.range_by_bearing ?? [])),
    ...signalOf(measured),
  };
}

/** Undefined when none of the segments was recorded with its reception. */
export function joinReception(
  segments:
    readonly (Omit<Segment, "summary"> & { summary: Pick<SegmentSummary, "receivers" | "reception"> })[],
): StationReception[] | undefined {
  const told = segments.filter(({ summary }) => summary.reception);
  if (told.length === 0) return undefined;
  const byStation = Map.groupBy(
    told.flatMap(({ summary }) => summary.reception!),
    ({ receiver }) => receiver,
  );
  return [...byStation.keys()].sort().map((receiver) =>
    joinParts(
      byStation.get(receiver)!,
      countFrames(told.map((segment) => shareOf(segment, segment.summary.receivers, receiver))),
    )
  );
}

/** Cuts a station's ranges back to the positions that are left, after wrong ones were taken out of a flight. */
export function withinPositions(reception: StationReception, positions: Float64Array): StationReception {
  if (!reception.station || !reception.range_by_bearing) return reception;
  const left = newCoverage(reception.station);
  for (let at = 0; at < positions.length; at += POSITIONS.width) {
    const place = { latitude: positions[at + LATITUDE], longitude: positions[at + LONGITUDE] };
    if (!(positions[at + SOURCE] > 0)) noteRange(left, place, positions[at + ALTITUDE], NaN);
  }
  const limitsM = new Map(rangeCellsOf(left).map((cell) => [cellOf(cell), cell[2]]));
  const range_by_bearing = reception.range_by_bearing.flatMap((cell): RangeCell[] => {
    const limitM = limitsM.get(cellOf(cell));
    return limitM === undefined ? [] : [cell[2] <= limitM + ROUNDING_M ? cell : [cell[0], cell[1], limitM]];
  });
  const furthestM = Math.max(-1, ...range_by_bearing.map((cell) => cell[2]));
  const signal_by_distance = reception.signal_by_distance?.filter(([fromM]) => fromM <= furthestM);
  return joinParts([{ ...reception, range_by_bearing, signal_by_distance }], reception.frames);
}

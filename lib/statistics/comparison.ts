/**
 * Compares a station's reception in two periods, by bearing. The greatest range would favour the busier period, so the
 * flights that were heard beyond some range in a sector are counted, and set against each period's traffic.
 */
import { sumOf } from "../protocol/extremes.ts";
import { count } from "../protocol/phrases.ts";
import {
  COMPARED_SECTOR_DEG,
  type ComparedPeriod,
  type ComparedSector,
  type Comparison,
} from "../protocol/statistics.ts";
import { formatTime } from "../protocol/time.ts";
import type { Logbook } from "./logbook.ts";
import { COMPARED_SECTORS, COUNT_BITS, REACH_STEP_M, REACH_STEPS, reachTopic } from "./station_digest.ts";
import type { Period } from "./topic.ts";

/**
 * The G statistic of 4.7 standard deviations. Hundreds of ranges are tried, so the bar is high enough that none passes
 * by chance.
 */
const SURE_G = 22;
/** Traffic shifts from week to week, so a smaller change of a share, or of a range, shows nothing of the antenna. */
const [LEAST_SHARE_RATIO, LEAST_RANGE_RATIO] = [2, 1.05];
/** A sector's range is that which this share of its flights reach, in the period that heard more there. */
const REACHING_SHARE = 0.1;

interface Reach {
  /** The flights that have a range. */
  flights: number;
  /** For each sector and each step of range, the flights that were heard there at least that far away. */
  beyond: Float64Array[];
}

/** Adds a digest's entries to `counts`, and returns the number of the digest's flights. */
function addReach(values: Int32Array, counts: Float64Array): number {
  const bits = COUNT_BITS, mask = (1 << bits) - 1;
  for (let at = 1; at < values.length; at++) counts[values[at] >> bits] += values[at] & mask;
  return values[0];
}

async function reachOf(logbook: Logbook, station: string, period: Period): Promise<Reach> {
  const counts = new Float64Array(COMPARED_SECTORS * REACH_STEPS);
  let flights = 0;
  await logbook.read(reachTopic(station), period, (digests) => {
    for (const { values } of digests) flights += addReach(values, counts);
  });
  const beyond = Array.from({ length: COMPARED_SECTORS }, (_, sector) => {
    const steps = counts.subarray(sector * REACH_STEPS, (sector + 1) * REACH_STEPS);
    for (let step = REACH_STEPS - 2; step >= 0; step--) steps[step] += steps[step + 1];
    return steps;
  });
  return { flights, beyond };
}

/**
 * The G statistic: how unlikely two counts are, if each flight falls into the first period with a chance of
 * `firstShare`.
 */
function gOf(first: number, second: number, firstShare: number): number {
  const term = (seen: number, share: number): number =>
    seen === 0 ? 0 : seen * Math.log(seen / (first + second) / share);
  return 2 * (term(first, firstShare) + term(second, 1 - firstShare));
}

/** The range that so many flights reached. */
function rangeMOf(beyond: Float64Array, flights: number): number {
  const step = beyond.findLastIndex((reached) => reached > 0 && reached >= flights);
  if (step < 0) return 0;
  const next = beyond[step + 1] ?? 0;
  return Math.round((step + (beyond[step] - flights) / (beyond[step] - next)) * REACH_STEP_M / 100) * 100;
}

/**
 * How much more traffic the later period had. The flights that were heard would not do, since a gain in some directions
 * would then pass for a loss in the others. So this is the median ratio of the sectors, each weighted by its lesser count.
 */
function trafficRatioOf(before: Reach, after: Reach): number {
  const sectors = before.beyond.map(([earlier], sector) => {
    const [later] = after.beyond[sector];
    return { ratio: later / earlier, weight: Math.min(earlier, later) };
  }).filter(({ weight }) => weight > 0).sort((one, other) => one.ratio - other.ratio);
  let left = sumOf(sectors, ({ weight }) => weight) / 2;
  for (const { ratio, weight } of sectors) {
    left -= weight;
    if (left <= 0) return ratio;
  }
  return after.flights / before.flights;
}

function compareSector(
  sector: number,
  earlier: Float64Array,
  later: Float64Array,
  trafficRatio: number,
): ComparedSector {
  const beforeShare = 1 / (1 + trafficRatio);
  const shares = [beforeShare, 1 - beforeShare];
  const reaching = REACHING_SHARE * Math.max(earlier[0] / shares[0] || 0, later[0] / shares[1] || 0);
  const [beforeM, afterM] = [earlier, later].map((beyond, at) =>
    rangeMOf(beyond, reaching * shares[at] || 0)
  );
  const isBeyondChance = (direction: 1 | -1): boolean =>
    earlier.some((reached, step) =>
      (later[step] / reached / trafficRatio) ** direction >= LEAST_SHARE_RATIO &&
      gOf(reached, later[step], beforeShare) >= SURE_G
    );
  const wouldShowLoss = Math.min(gOf(earlier[0], 0, beforeShare), gOf(0, later[0], beforeShare)) >= SURE_G;
  let verdict: ComparedSector["verdict"] = wouldShowLoss ? "same" : "unknown";
  if (afterM > beforeM * LEAST_RANGE_RATIO && isBeyondChance(1)) verdict = "better";
  else if (beforeM > afterM * LEAST_RANGE_RATIO && isBeyondChance(-1)) verdict = "worse";
  return {
    bearing: sector * COMPARED_SECTOR_DEG,
    flights_before: earlier[0],
    flights_after: later[0],
    range_before_m: beforeM,
    range_after_m: afterM,
    verdict,
  };
}

/** Such as "from 350° to 20° and from 90° to 100°". Blank when no sector has the verdict. */
function arcsOf(sectors: readonly ComparedSector[], verdict: ComparedSector["verdict"]): string {
  const has = (sector: number): boolean => sectors.at(sector % sectors.length)!.verdict === verdict;
  if (sectors.every((_, sector) => has(sector))) return "at every bearing";
  const arcs = sectors.flatMap(({ bearing }, first) => {
    if (!has(first) || has(first - 1)) return [];
    let end = first;
    while (has(end)) end++;
    return `from ${bearing}° to ${end * COMPARED_SECTOR_DEG % 360 || 360}°`;
  });
  return new Intl.ListFormat("en-GB").format(arcs);
}

function describe({ before, after, enough_data, sectors }: Omit<Comparison, "timezone" | "text">): string {
  const changes = (["better", "worse"] as const).map((verdict) => [verdict, arcsOf(sectors, verdict)])
    .filter(([, arcs]) => arcs !== "").map((words) => words.join(" "));
  const change = changes.length > 0 ? [`Reception is ${changes.join(", and ")}.`] : [];
  if (!enough_data) {
    const flights = `${count(before.flights)} flights before and ${count(after.flights)} after`;
    return [...change, `There is too little data to judge most bearings: ${flights}.`].join(" ");
  }
  const unknown = arcsOf(sectors, "unknown");
  return [
    change[0] ?? "Reception has not changed by more than chance would explain.",
    ...unknown ? [`Too few flights passed to tell ${unknown}.`] : [],
  ].join(" ");
}

export async function comparisonOf(
  logbook: Logbook,
  station: string,
  beforePeriod: Period,
  afterPeriod: Period,
): Promise<Omit<Comparison, "timezone">> {
  const [before, after] = [
    await reachOf(logbook, station, beforePeriod),
    await reachOf(logbook, station, afterPeriod),
  ];
  const trafficRatio = trafficRatioOf(before, after);
  const sectors = before.beyond.map((earlier, at) =>
    compareSector(at, earlier, after.beyond[at], trafficRatio)
  );
  const heard = sectors.filter(({ flights_before, flights_after }) => flights_before + flights_after > 0);
  const described = ({ fromUs, toUs }: Period, { flights }: Reach): ComparedPeriod => (
    { from: formatTime(fromUs), to: formatTime(toUs + 1), flights }
  );
  const found = {
    before: described(beforePeriod, before),
    after: described(afterPeriod, after),
    enough_data: heard.filter(({ verdict }) => verdict !== "unknown").length > heard.length / 2,
    sectors,
  };
  return { ...found, text: describe(found) };
}

/**
 * Estimates how many alerts a day a rule would send. It replays the paths in the index, since reading a week of
 * records would take minutes.
 */
import { type Match, Restraint } from "../alerts/restraint.ts";
import { runsIn } from "../archive/bundle_codec.ts";
import { EVERYWHERE } from "../archive/bundling.ts";
import { BLOCK_ROWS, TIMES_PER_ROW } from "../archive/columns.ts";
import { Point } from "../archive/path.ts";
import { MS_PER_HOUR, parseTime, US_PER_MS } from "../protocol/time.ts";
import { slicer } from "../runtime/wait.ts";
import { US_PER_DAY } from "../tables/layout.ts";
import { matchOf } from "./match.ts";
import { tracksOfPath } from "./path_tracks.ts";
import { replay } from "./replay.ts";
import type { DailyRate } from "./replies.ts";
import type { Trial } from "./trial.ts";

const MOST_DAYS = 7;
/** No further day is begun after this long. The first day is always finished, since a part of a day would mislead. */
const TIME_LIMIT_MS = 3_000;
const LEAST_HOURS = 0.1;
const FLIGHTS_PER_READ = 128;

interface Day {
  /** The numbers of its flights, by block. */
  blocks: Map<number, number[]>;
  earliestUs: number;
}

async function flightsBegun({ index }: Trial, fromUs: number, toUs: number): Promise<Day> {
  const day: Day = { blocks: new Map(), earliestUs: Infinity };
  await index.scan({
    filters: { from: fromUs, to: toUs, began: true },
    visit({ block }, fits, times): void {
      const rows = [...fits.keys()].filter((row) => fits[row] === 1);
      day.blocks.set(block, rows.map((row) => block * BLOCK_ROWS + row));
      day.earliestUs = Math.min(day.earliestUs, ...rows.map((row) => times[row * TIMES_PER_ROW]));
    },
  });
  return day;
}

/** The matches of the flights with these numbers, which must all be in `block`. */
async function matchesAmong(trial: Trial, block: number, numbers: number[]): Promise<Match[]> {
  const { index, ruleSet, home } = trial;
  const rows = [...index.withNumbers(numbers).values()];
  const wanted = new Uint8Array(BLOCK_ROWS);
  for (const { number } of rows) wanted[number % BLOCK_ROWS] = 1;
  const runs = index.readBundles(block, (source) => runsIn(source.bundles(EVERYWHERE), wanted))
    .sort((one, other) => one.points[Point.TIME_MS] - other.points[Point.TIME_MS]);
  const byRow = Map.groupBy(runs, ({ row }) => row);
  const matches: Match[] = [];
  const pause = slicer();
  const prepared = await trial.prepare(rows.map(({ summary }) => summary));
  for (const [at, { flight: summary, circumstances }] of prepared.entries()) {
    const tracks = tracksOfPath(byRow.get(rows[at].number % BLOCK_ROWS)?.map(({ points }) => points) ?? []);
    replay({ summary, ...tracks }, ruleSet, home.station, circumstances, (flight, rule) => {
      matches.push(matchOf(rule, flight, summary._id));
      return true;
    });
    await pause();
  }
  return matches;
}

/**
 * Goes by up to a week of the flights that began in [fromUs, toUs], latest first. Null when they span too little
 * time.
 */
export async function dailyRateOf(
  trial: Trial,
  signal: AbortSignal,
  fromUs = -Infinity,
  toUs?: number,
): Promise<DailyRate | null> {
  const { index, ruleSet, home } = trial;
  const latestStartUsBy = async (timeUs?: number): Promise<number> => {
    const { flights } = await index.search({ from: fromUs, to: timeUs, began: true, limit: 1 });
    return flights[0] ? parseTime(flights[0].summary.first_message) : NaN;
  };
  const deadlineMs = performance.now() + TIME_LIMIT_MS;
  const matches: Match[] = [];
  let hours = 0;
  let endUs = await latestStartUsBy(toUs);
  for (let dayCount = 0; dayCount < MOST_DAYS && endUs >= fromUs; dayCount++) {
    if (dayCount > 0 && performance.now() >= deadlineMs) break;
    const day = await flightsBegun(trial, Math.max(fromUs, endUs - US_PER_DAY + 1), endUs);
    for (const [block, numbers] of day.blocks) {
      for (let start = 0; start < numbers.length && !signal.aborted; start += FLIGHTS_PER_READ) {
        matches.push(...await matchesAmong(trial, block, numbers.slice(start, start + FLIGHTS_PER_READ)));
      }
    }
    // The time before the first flight, and a gap of over a day, are not counted: the station was not listening.
    const earlierUs = await latestStartUsBy(endUs - US_PER_DAY);
    const wasListening = earlierUs > endUs - 2 * US_PER_DAY;
    hours += (wasListening ? US_PER_DAY : endUs - day.earliestUs) / US_PER_MS / MS_PER_HOUR;
    endUs = wasListening ? endUs - US_PER_DAY : earlierUs;
  }
  if (hours < LEAST_HOURS) return null;
  const restraint = new Restraint();
  let alertCount = 0;
  if (ruleSet.rules[0].rule.notify !== false) {
    for (const match of matches.sort((one, other) => one.timeMs - other.timeMs)) {
      if (restraint.admits(match, home.zone)) alertCount++;
    }
  }
  const perDay = (count: number): number => Math.round(count / hours * 24 * 10) / 10;
  return {
    matches: perDay(matches.length),
    alerts: perDay(alertCount),
    hours: Math.round(hours * 10) / 10,
  };
}

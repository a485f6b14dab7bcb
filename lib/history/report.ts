/** Counts the passes over a place, for a report such as a noise complaint needs. */
import type { SearchBlock } from "../archive/blocks.ts";
import { addressInTieBreak, BLOCK_ROWS, firstValuesOf, TIMES_PER_ROW } from "../archive/columns.ts";
import { heightFtOf, ON_GROUND, type Path, Point } from "../archive/path.ts";
import { Best } from "../archive/ranking.ts";
import type { ListedFlight, OverflightReport, PassCount } from "../protocol/history.ts";
import { formatTime, MS_PER_DAY, MS_PER_HOUR, US_PER_MS } from "../protocol/time.ts";
import { type DailyHours, eachSpanWithin, formatDailyHours, type Zone } from "../protocol/zone.ts";
import { dateOf } from "../tables/layout.ts";
import { type Inquiry, lowestFirstKey, type Match, nearestFirstKey } from "./inquiry.ts";
import { Sieve, type Stay } from "./sieve.ts";

/** An aircraft that is back in the place within this time is still on the same pass. A circuit takes longer. */
const SAME_PASS_WITHIN_MS = 90_000;
const LISTED_PASSES = 10;
const MAX_OPERATORS = 100;
/** An airline's callsign, which names the operator where no reference data does. */
const AIRLINE_CALLSIGN = /^([A-Z]{3})\d/;

/** Makes `stay` go on to the end of `next`, with the closer of the two moments. */
function extend(stay: Stay, next: Stay): void {
  if (next.chordM < stay.chordM) stay.moment.set(next.moment);
  stay.chordM = Math.min(stay.chordM, next.chordM);
  stay.toMs = next.toMs;
  stay.isLeft = next.isLeft;
}

/** Adds a stay, joined to the one before if the two meet. Legs mostly come in order, so this spares an object for each. */
function addStay(stays: Stay[], stay: Stay): void {
  const last = stays.at(-1);
  if (last?.toMs === stay.fromMs) extend(last, stay);
  else stays.push({ ...stay, moment: stay.moment.slice() });
}

/** Joins a flight's stays in the place into passes, each with its closest moment. */
function passesOf(stays: Stay[]): Stay[] {
  const passes: Stay[] = [];
  for (const stay of stays.sort((one, other) => one.fromMs - other.fromMs || one.toMs - other.toMs)) {
    const last = passes.at(-1);
    // A gap in the track within the place does not show that the aircraft was away.
    const isAnother = !last ||
      (last.isLeft || stay.isEntered) && stay.fromMs - last.toMs > SAME_PASS_WITHIN_MS;
    if (isAnother) passes.push(stay);
    else extend(last, stay);
  }
  return passes;
}

function noPasses(): PassCount {
  return { passes: 0, night_passes: 0 };
}

class Tally {
  readonly total = noPasses();
  readonly byDay = new Map<number, PassCount>();
  readonly byHour = new Array<number>(24).fill(0);
  /** By designator, which is blank for no operator. `number` names a flight from which the operator's name can be read. */
  readonly byOperator = new Map<string, PassCount & { number?: number }>();
  readonly heights = { above_sea_level: 0, barometric: 0, on_ground: 0, unknown: 0 };
  readonly addresses = new Set<number>();
  readonly lowest = new Best<Match>(LISTED_PASSES);
  readonly nearest = new Best<Match>(LISTED_PASSES);
  flights = 0;
  coarsePasses = 0;
  firstMs = Infinity;
  lastMs = -Infinity;

  constructor(private readonly zone: Zone, private readonly night: DailyHours) {}

  addBlock(block: SearchBlock, times: Float64Array, staysByRow: Map<number, Stay[]>): void {
    const [operatorOf, identOf] = [
      firstValuesOf(block.column("operator")),
      firstValuesOf(block.column("ident")),
    ];
    for (const [row, stays] of staysByRow) {
      const [number, tieBreak] = [block.block * BLOCK_ROWS + row, times[row * TIMES_PER_ROW + 2]];
      const designator = operatorOf(row) || (AIRLINE_CALLSIGN.exec(identOf(row))?.[1] ?? "");
      const operator = this.byOperator.getOrInsertComputed(designator, noPasses);
      if (operatorOf(row)) operator.number ??= number;
      this.flights++;
      this.addresses.add(addressInTieBreak(tieBreak));
      for (const pass of passesOf(stays)) {
        this.#count(pass.moment, operator);
        this.#rank(pass, number, tieBreak);
      }
    }
  }

  #count(moment: Path, operator: PassCount): void {
    const timeMs = Math.round(moment[Point.TIME_MS]);
    const wallClockMs = this.zone.wallClockMs(timeMs);
    const day = Math.floor(wallClockMs / MS_PER_DAY);
    const counts = [this.total, this.byDay.getOrInsertComputed(day, noPasses), operator];
    for (const count of counts) count.passes++;
    eachSpanWithin(
      this.night,
      this.zone,
      timeMs,
      timeMs,
      () => counts.forEach((count) => count.night_passes++),
    );
    this.byHour[Math.floor((wallClockMs - day * MS_PER_DAY) / MS_PER_HOUR)]++;
    this.firstMs = Math.min(this.firstMs, timeMs);
    this.lastMs = Math.max(this.lastMs, timeMs);
    if (moment[Point.KIND] & ~ON_GROUND) this.coarsePasses++;
    if (moment[Point.KIND] & ON_GROUND) this.heights.on_ground++;
    else if (!Number.isNaN(moment[Point.MSL_FT])) this.heights.above_sea_level++;
    else this.heights[Number.isNaN(moment[Point.ALTITUDE_FT]) ? "unknown" : "barometric"]++;
  }

  #rank({ moment, chordM }: Stay, number: number, tieBreak: number): void {
    if (moment[Point.KIND] & ON_GROUND) return;
    const offer = (best: Best<Match>, key: number): void => {
      if (best.wants(key, tieBreak)) best.add({ key, tieBreak, number, moment });
    };
    offer(this.nearest, nearestFirstKey(chordM));
    if (!Number.isNaN(heightFtOf(moment, 0))) {
      offer(this.lowest, lowestFirstKey(heightFtOf(moment, 0), false));
    }
  }
}

async function operatorsOf(inquiry: Inquiry, { byOperator }: Tally): Promise<OverflightReport["operators"]> {
  const busiest = [...byOperator]
    .sort(([one, a], [other, b]) => b.passes - a.passes || (one < other ? -1 : 1))
    .slice(0, MAX_OPERATORS);
  const operators: OverflightReport["operators"] = [];
  for (const [designator, { number, passes, night_passes }] of busiest) {
    const [flight] = number === undefined ? [] : await inquiry.flightsOf([{ number }]);
    operators.push({
      designator: designator || null,
      name: flight?.operator?.name ?? null,
      passes,
      night_passes,
    });
  }
  return operators;
}

/** The inquiry must be about a place. */
export async function reportOf(
  inquiry: Inquiry,
  night: DailyHours,
): Promise<Omit<OverflightReport, "place">> {
  const { zone } = inquiry.question;
  const tally = new Tally(zone, night);
  let staysByRow = new Map<number, Stay[]>();
  const sieve = new Sieve(inquiry.question, {
    onStay: (row, stay) => addStay(staysByRow.getOrInsert(row, []), stay),
  });
  await inquiry.scan(sieve, (block, _fits, times) => {
    if (staysByRow.size > 0) tally.addBlock(block, times, staysByRow);
    // V8 links a cleared map to its next contents, which would keep every block's stays until a full collection.
    staysByRow = new Map();
  });
  const listed = async (best: Best<Match>): Promise<ListedFlight[]> =>
    (await inquiry.flightsOf(best.inOrder())).filter((flight) => flight !== undefined);
  const timeOf = (timeMs: number): string | null =>
    Number.isFinite(timeMs) ? formatTime(timeMs * US_PER_MS) : null;
  return {
    timezone: zone.name,
    night: formatDailyHours(night),
    ...tally.total,
    flights: tally.flights,
    aircraft: tally.addresses.size,
    first_pass: timeOf(tally.firstMs),
    last_pass: timeOf(tally.lastMs),
    by_day: [...tally.byDay].sort(([one], [other]) => one - other).map(([day, count]) => ({
      date: dateOf(day),
      ...count,
    })),
    by_hour: tally.byHour,
    lowest: await listed(tally.lowest),
    nearest: await listed(tally.nearest),
    operators: await operatorsOf(inquiry, tally),
    heights: tally.heights,
    coarse_passes: tally.coarsePasses,
  };
}

/** How a station heard the flights of a period. */
import type { Digest } from "../archive/digests.ts";
import { sumOf } from "../protocol/extremes.ts";
import type { Coordinates } from "../protocol/frame.ts";
import { ALTITUDE_BANDS_FT, DISTANCE_BAND_M, type RangeCell, SECTOR_DEG } from "../protocol/radio.ts";
import { distanceNm } from "../protocol/sphere.ts";
import type { ReceptionReport, StationTotals, StationTraffic } from "../protocol/statistics.ts";
import { MS_PER_HOUR } from "../protocol/time.ts";
import { rounded } from "../protocol/tracks.ts";
import type { Logbook } from "./logbook.ts";
import * as fromDigest from "./station_digest.ts";
import { stepSecondsFor, stepTimes } from "./steps.ts";
import type { Period } from "./topic.ts";

// V8 compiles a constant of this module into the code, but looks up an imported one at each use.
const { CELLS_AT, Head, MAX_RANGE_M, RANGE_BITS, SECTORS, stationTopic, STEPS_PER_DB, STEPS_PER_DEG } =
  fromDigest;

const BANDS = ALTITUDE_BANDS_FT.length;
const SECONDS_PER_HOUR = MS_PER_HOUR / 1000;
/** A station that has moved further than this is at a new site, and its earlier ranges are dropped. */
const SAME_SITE_NM = 1;

interface HourTally {
  hour: number;
  flights: number;
  frames: number;
  samples: number;
  sumSteps: number;
  rangeM: number;
}

function meanDbfs(sumSteps: number, samples: number): number | null {
  return rounded(sumSteps / samples / STEPS_PER_DB, 10);
}

function totalsOf(hours: readonly HourTally[]): Omit<StationTotals, "name" | "position"> {
  const sum = (name: keyof HourTally): number => sumOf(hours, (hour) => hour[name]);
  const rangeM = hours.reduce((greatestM, hour) => Math.max(greatestM, hour.rangeM), -1);
  return {
    flights: sum("flights"),
    frames: sum("frames"),
    max_range_m: rangeM < 0 ? null : rangeM,
    signal: meanDbfs(sum("sumSteps"), sum("samples")),
  };
}

export class StationTally {
  soleFlights = 0;
  position: Coordinates | null = null;
  readonly #hours: HourTally[] = [];
  /** By cell, from the station's latest site. -1 where nothing was heard. */
  readonly #rangesM = new Int32Array(SECTORS * BANDS).fill(-1);
  /** By band of distance. */
  readonly #samples = new Float64Array(Math.ceil(MAX_RANGE_M / DISTANCE_BAND_M));
  readonly #sumSteps = new Float64Array(this.#samples.length);

  private constructor(readonly name: string) {}

  static async of(logbook: Logbook, name: string, period: Period): Promise<StationTally> {
    const tally = new StationTally(name);
    await logbook.read(
      stationTopic(name),
      period,
      (digests) => digests.forEach((digest) => tally.#add(digest)),
    );
    return tally;
  }

  get totals(): StationTotals {
    return { name: this.name, position: this.position, ...totalsOf(this.#hours) };
  }

  /** For each sector from north, the greatest range at any altitude, or 0. */
  get outlineM(): number[] {
    return Array.from(
      { length: SECTORS },
      (_, sector) => Math.max(0, ...this.#rangesM.subarray(sector * BANDS, (sector + 1) * BANDS)),
    );
  }

  get plots(): Pick<ReceptionReport, "range_by_bearing" | "signal_by_distance" | "traffic"> {
    return {
      range_by_bearing: [...this.#rangesM].flatMap((rangeM, cell): RangeCell[] =>
        rangeM < 0 ? [] : [[Math.floor(cell / BANDS) * SECTOR_DEG, ALTITUDE_BANDS_FT[cell % BANDS], rangeM]]
      ),
      signal_by_distance: [...this.#samples].flatMap((samples, band) =>
        samples === 0 ? [] : [{
          distance_m: band * DISTANCE_BAND_M,
          samples,
          signal: meanDbfs(this.#sumSteps[band], samples)!,
        }]
      ),
      traffic: this.#traffic(),
    };
  }

  #traffic(): StationTraffic {
    const hours = this.#hours;
    // Without any hour, the first time is after the last, which gives no steps.
    const [firstSeconds, lastSeconds] = [hours[0]?.hour ?? 1, hours.at(-1)?.hour ?? 0]
      .map((hour) => hour * SECONDS_PER_HOUR);
    const step_seconds = stepSecondsFor(lastSeconds - firstSeconds, SECONDS_PER_HOUR);
    const byStep = Map.groupBy(hours, ({ hour }) => Math.floor(hour * SECONDS_PER_HOUR / step_seconds));
    const times = stepTimes(firstSeconds, lastSeconds, step_seconds);
    const totals = times.map((seconds) => byStep.get(seconds / step_seconds)).map((own) =>
      own && totalsOf(own)
    );
    const series = (name: keyof ReturnType<typeof totalsOf>): (number | null)[] =>
      totals.map((step) => step?.[name] ?? null);
    return {
      step_seconds,
      times,
      flights: series("flights"),
      frames: series("frames"),
      max_range_m: series("max_range_m"),
      signal: series("signal"),
    };
  }

  #add({ hour, values }: Digest): void {
    const rangesM = this.#rangesM;
    if (values[Head.HAS_POSITION]) {
      const position = {
        latitude: values[Head.LATITUDE] / STEPS_PER_DEG,
        longitude: values[Head.LONGITUDE] / STEPS_PER_DEG,
      };
      if (this.position && distanceNm(this.position, position) > SAME_SITE_NM) rangesM.fill(-1);
      this.position = position;
    }
    let greatestM = -1, at = CELLS_AT;
    for (const end = at + values[Head.CELLS]; at < end; at++) {
      const cell = values[at] >> RANGE_BITS, rangeM = values[at] & MAX_RANGE_M;
      if (rangeM > rangesM[cell]) rangesM[cell] = rangeM;
      if (rangeM > greatestM) greatestM = rangeM;
    }
    for (; at < values.length; at += 3) {
      this.#samples[values[at]] += values[at + 1];
      this.#sumSteps[values[at]] += values[at + 1] * values[at + 2];
    }
    this.soleFlights += values[Head.SOLE_FLIGHTS];
    const samples = values[Head.SAMPLES];
    this.#hours.push({
      hour,
      flights: values[Head.FLIGHTS],
      frames: values[Head.FRAMES],
      samples,
      sumSteps: samples * values[Head.LEVEL],
      rangeM: greatestM,
    });
  }
}

/** Writes traces as readsb keeps them in globe_history. */
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { travel } from "../../lib/protocol/sphere.ts";
import { MS_PER_DAY } from "../../lib/protocol/time.ts";
import { Random } from "../../lib/simulator/random.ts";

export type TracePoint = [seconds: number, ...values: unknown[]];
const DAY_SECONDS = 86_400;

/** A file for each day that has some of the points, whose times are in Unix seconds. Returns the files' paths. */
export function writeTraces(
  folder: string,
  hex: string,
  points: TracePoint[],
  header: object = {},
): string[] {
  return [...Map.groupBy(points, ([seconds]) => Math.floor(seconds / DAY_SECONDS))].map(([day, own]) => {
    const date = new Date(day * MS_PER_DAY).toISOString().slice(0, 10).replaceAll("-", "/");
    const path = join(folder, date, "traces", hex.slice(-2), `trace_full_${hex}.json`);
    const [[timestamp]] = own;
    const trace = own.map(([seconds, ...values]) => [Number((seconds - timestamp).toFixed(2)), ...values]);
    mkdirSync(dirname(path), { recursive: true });
    Deno.writeFileSync(path, gzipSync(JSON.stringify({ icao: hex, ...header, timestamp, trace })));
    return path;
  });
}

/** An airliner that turns and climbs, in the new layout, with a point every few seconds and details on every fourth. */
export function airlinerLeg(
  startSeconds: number,
  pointCount: number,
  flight: string,
  random: Random,
): TracePoint[] {
  const round = (value: number, decimals = 0): number => Number(value.toFixed(decimals));
  const noise = (size: number): number => (random.fraction() - 0.5) * size;
  let place = { latitude: 51.5 + noise(2), longitude: noise(3) };
  let [seconds, feet, knots, track, turn, rate] = [
    startSeconds,
    random.integer(3_000, 30_000),
    random.integer(250, 460),
    random.integer(0, 359),
    0,
    0,
  ];
  const squawk = random.integer(0o1000, 0o6777).toString(8);
  return Array.from({ length: pointCount }, (_, at): TracePoint => {
    if (at % 40 === 0) {
      [turn, rate] = [
        random.integer(-1, 1) * 0.7,
        feet < 8_000 ? 1_500 : feet > 34_000 ? -1_500 : random.integer(-1, 1) * 1_500,
      ];
    }
    const step = 1 + random.fraction() * (turn === 0 ? 14 : 4);
    [seconds, feet, knots, track] = [
      seconds + step,
      Math.max(500, feet + rate * step / 60),
      knots + noise(2),
      (track + turn * step + 360) % 360,
    ];
    place = travel(place, track, knots * (step + noise(0.1)) / 3_600);
    const [baro, geom, climb] = [
      round(feet / 25) * 25,
      round(feet * 1.02 / 25) * 25 + 300,
      round((rate + noise(150)) / 64) * 64,
    ];
    const [ias, roll] = [round(knots * 0.7 + noise(3)), round(turn * 20 + noise(1), 1)];
    const details = at % 4 !== 0 ? null : {
      ...{
        type: "adsb_icao",
        flight: flight.padEnd(8),
        alt_geom: geom,
        ias,
        tas: round(knots / 2) * 2,
        mach: round(knots / 600, 3),
      },
      ...{
        wd: round(265 + noise(8)),
        ws: round(30 + noise(6)),
        oat: round(15 - feet / 500),
        track: round(track, 2),
        track_rate: round(turn + noise(0.1), 2),
        roll,
      },
      ...{
        mag_heading: round(track, 2),
        true_heading: round(track, 2),
        baro_rate: climb,
        geom_rate: climb,
        squawk,
        emergency: "none",
        category: "A3",
      },
      ...{
        nav_qnh: 1013.6,
        nav_altitude_mcp: 32_000,
        nav_heading: 340.31,
        nic: 8,
        rc: 186,
        version: 2,
        nic_baro: 1,
        nac_p: 10,
        nac_v: 2,
        sil: 3,
      },
      ...{ sil_type: "perhour", gva: 2, sda: 2, alert: 0, spi: 0 },
    };
    return [
      seconds,
      round(place.latitude, 6),
      round(place.longitude, 6),
      baro,
      round(knots, 1),
      round(track, 1),
      0,
      climb,
      details,
      "adsb_icao",
      geom,
      climb,
      ias,
      roll,
    ];
  });
}

/** A station's days. Each aircraft flies two legs a day, and some of those cross midnight. */
export function writeHistory(
  folder: string,
  days: number,
  aircraft: number,
  pointsPerLeg: number,
): { flights: number; points: number } {
  const random = new Random(17);
  const firstSeconds = Date.UTC(2024, 2, 1) / 1_000;
  for (let number = 0; number < aircraft; number++) {
    const startSeconds = firstSeconds + random.fraction() * DAY_SECONDS / 2;
    const legs = Array.from(
      { length: 2 * days },
      (_, leg) => airlinerLeg(startSeconds + leg * DAY_SECONDS / 2, pointsPerLeg, `XAA${number}`, random),
    );
    writeTraces(folder, (0x400000 + number).toString(16), legs.flat(), { r: `G-X${number}`, t: "A320" });
  }
  return { flights: 2 * days * aircraft, points: 2 * days * aircraft * pointsPerLeg };
}

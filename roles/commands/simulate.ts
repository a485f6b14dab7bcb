import { resolve } from "node:path";
import { UsageError } from "../../lib/base/errors.ts";
import type { FeedFormat } from "../../lib/feeds/parser.ts";
import { FeedServer, USUAL_PORTS } from "../../lib/feeds/server.ts";
import { createWriter } from "../../lib/feeds/writers.ts";
import { US_PER_MS } from "../../lib/protocol/time.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { reading, span, speed, time } from "../../lib/runtime/flags.ts";
import { log } from "../../lib/runtime/log.ts";
import * as kind from "../../lib/runtime/settings/kinds.ts";
import type { Settings } from "../../lib/runtime/settings/table.ts";
import { FLIGHT_KINDS, type FlightKind } from "../../lib/simulator/airspace.ts";
import type { Sector } from "../../lib/simulator/hearing.ts";
import { OutputFile } from "../../lib/simulator/output_file.ts";
import { playTraffic, serveTraffic } from "../../lib/simulator/playback.ts";
import {
  DEFAULT_CENTRE,
  MAX_CENTRE_LATITUDE,
  runwaysCsvOf,
  Traffic,
  type TrafficOptions,
} from "../../lib/simulator/traffic.ts";
import { TruthFile } from "../../lib/simulator/truth_file.ts";

interface Options {
  aircraft: number;
  seed: number;
  speed?: number;
  duration?: number;
  start?: number;
  port?: number;
  format: FeedFormat;
  timeRecords?: boolean;
  kinds?: FlightKind[];
  maxFlight?: number;
  emergencies?: number;
  mlat?: number;
  advisories?: number;
  noise?: number;
  blindSector?: Sector;
  floorFt?: number;
  truth?: string;
  runways?: string;
  output?: string;
  force?: boolean;
}

const sector = kind.parsed("two different bearings from 0 to 360, such as 90-135 or 350-20", (typed) => {
  const match = /^(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)$/.exec(typed);
  if (!match) return undefined;
  const [fromDeg, toDeg] = [Number(match[1]), Number(match[2])];
  const isEmpty = fromDeg === toDeg || fromDeg - toDeg === 360;
  return fromDeg > 360 || toDeg > 360 || isEmpty ? undefined : { fromDeg, toDeg };
});

function trafficOptions(options: Options, settings: Settings): TrafficOptions {
  const { latitude, longitude } = DEFAULT_CENTRE;
  const centre = { latitude: settings.LATITUDE ?? latitude, longitude: settings.LONGITUDE ?? longitude };
  if (Math.abs(centre.latitude) > MAX_CENTRE_LATITUDE) {
    throw new UsageError(
      `LATITUDE must be within ${MAX_CENTRE_LATITUDE} degrees of the equator to simulate a sky`,
    );
  }
  return {
    aircraft: options.aircraft,
    seed: options.seed,
    durationSeconds: options.duration,
    startUs: options.start,
    centre,
    link: options.format === "dump978" ? "978" : "1090",
    kinds: options.kinds,
    maxFlightSeconds: options.maxFlight,
    emergencyShare: options.emergencies,
    mlatShare: options.mlat,
    advisoryShare: options.advisories,
    noiseShare: options.noise,
    blindSector: options.blindSector,
    floorFt: options.floorFt,
  };
}

function checkCombination({ output, duration, port, format, timeRecords, mlat }: Options): void {
  if (mlat && format !== "beast") {
    throw new UsageError("only Beast can mark a result of MLAT; use --format beast");
  }
  if (format === "avr" && timeRecords) throw new UsageError("AVR has no time records; use --format beast");
  if (output === undefined) return;
  if (duration === undefined) throw new UsageError("--output needs --duration, or the file would never end");
  if (port !== undefined) throw new UsageError("--output writes a file instead of serving; leave out --port");
}

function checkFilesDiffer(options: Options): void {
  const flagsByPath = new Map<string, string>();
  for (const flag of ["truth", "runways", "output"] as const) {
    const path = options[flag];
    if (path === undefined) continue;
    const other = flagsByPath.get(resolve(path));
    if (other) throw new UsageError(`--${other} and --${flag} must be different files`);
    flagsByPath.set(resolve(path), flag);
  }
}

/** Call this once the recording or the port is open, so that a refusal of either leaves no file in the way. */
async function writeRunways(sky: TrafficOptions, { runways, force = false }: Options): Promise<void> {
  if (runways === undefined) return;
  const file = new OutputFile(runways, force);
  await file.write(new TextEncoder().encode(runwaysCsvOf(sky)));
  await file.close();
}

async function writeRecording(
  path: string,
  sky: TrafficOptions,
  options: Options,
  signal: AbortSignal,
): Promise<number> {
  const file = new OutputFile(path, options.force ?? false);
  await writeRunways(sky, options);
  const writer = createWriter(options.format, { timeRecords: options.timeRecords ?? true });
  const pace = options.speed ?? Infinity;
  const frames = await playTraffic(new Traffic(sky), writer, pace, (bytes) => file.write(bytes), signal);
  await file.close();
  return frames;
}

async function serve(sky: TrafficOptions, options: Options, signal: AbortSignal): Promise<number> {
  const { format, speed: pace = 1 } = options;
  // On the reader's own clock, these runs could have aircraft at the wrong speed or time.
  const ownClock = options.speed !== undefined || options.start !== undefined;
  const timeRecords = format !== "avr" && (options.timeRecords ?? ownClock);
  const writer = createWriter(format, { timeRecords });
  const server = new FeedServer(options.port ?? USUAL_PORTS[format], writer.heartbeat);
  await writeRunways(sky, options);
  const address = `${server.host}:${server.port}`;
  log.info(`serving ${sky.aircraft} aircraft as ${format} on ${address}, from the first connection`);
  log.info(
    `read it with RECEIVER_SOURCES=${address}:${sky.link}${timeRecords ? " RECEIVER_CLOCK=feed" : ""} ` +
      `LATITUDE=${sky.centre?.latitude} LONGITUDE=${sky.centre?.longitude}`,
  );
  if (pace !== 1 && !timeRecords) {
    log.warn("with no time records, a reader sees aircraft move at the wrong speed");
  }
  const begin = (): Traffic => new Traffic({ ...sky, startUs: sky.startUs ?? Date.now() * US_PER_MS });
  return serveTraffic(server, begin, writer, pace, signal);
}

export const command: CommandSpec<Options> = {
  settings: ["LATITUDE", "LONGITUDE"],

  configure(command) {
    const share = reading(kind.decimal(0, 0.9));
    const kinds = kind.listOf(kind.oneOf(...FLIGHT_KINDS)).refine(
      (list) => list.length > 0,
      "must name a kind",
    );
    command
      .option("--aircraft <count>", "How many are in view, up to 20000", reading(kind.integer(1, 20_000)), 50)
      .option(
        "--seed <number>",
        "The same seed gives the same frames",
        reading(kind.integer(0, 2 ** 32 - 1)),
        1,
      )
      .option("--speed <factor>", "Times real time, or max (default: 1; max with --output)", reading(speed))
      .option("--duration <span>", "Simulated time: 90, 10m, 2h (default: until stopped)", reading(span(1)))
      .option(
        "--start <time>",
        "When the sky begins (default: now; 2026-03-01T12:00Z with --output)",
        reading(time),
      )
      .option(
        "--port <port>",
        "On 127.0.0.1; 0 takes a free one (default: 30005, 30002 or 30978, by format)",
        reading(kind.integer(0, 65_535)),
      )
      .option(
        "--format <format>",
        "beast, avr, or dump978 for UAT traffic",
        reading(kind.oneOf("beast", "avr", "dump978")),
        "beast",
      )
      .option(
        "--time-records",
        "Send each frame's time, for RECEIVER_CLOCK=feed (default with --speed, --start or --output)",
      )
      .option("--no-time-records", "Send no times")
      .option("--kinds <list>", `Only these flights: ${FLIGHT_KINDS.join(", ")}`, reading(kinds))
      .option("--max-flight <span>", "Hear no flight for longer than this", reading(span(10)))
      .option(
        "--emergencies <share>",
        "The share of flights that change to 7700 (default: 0)",
        reading(kind.decimal(0, 1)),
      )
      .option(
        "--mlat <share>",
        "The share of flights that have no ADS-B, and are placed by MLAT (default: 0)",
        reading(kind.decimal(0, 1)),
      )
      .option(
        "--advisories <share>",
        "The share of flights that get an ACAS advisory (default: 0)",
        reading(kind.decimal(0, 1)),
      )
      .option("--noise <share>", "The share of frames that are damaged (default: 0.003)", share)
      .option(
        "--blind-sector <from-to>",
        "Hear nothing beyond 2 NM between these true bearings, such as 350-20",
        reading(sector),
      )
      .option(
        "--floor-ft <feet>",
        "Hear nothing lower than this above the nearest airport",
        reading(kind.integer(0, 50_000)),
      )
      .option("--truth <file>", "Write what really happened, one JSON line per flight")
      .option("--runways <file>", "Write the airports' runways, for load runways")
      .option(
        "--output <file>",
        "Write a recording instead of serving (.gz compresses, - is standard output)",
      )
      .option("--force", "Overwrite --truth, --runways and --output");
  },

  async run({ options, settings }) {
    checkCombination(options);
    checkFilesDiffer(options);
    const sky = trafficOptions(options, settings);
    const stopping = new AbortController();
    const stop = (): void => stopping.abort();
    for (const signal of ["SIGTERM", "SIGINT"] as const) Deno.addSignalListener(signal, stop);

    const truth = options.truth === undefined
      ? null
      : new TruthFile(options.truth, options.force ?? false, stop);
    let flights = 0;
    sky.onFlightEnd = (flight) => {
      flights++;
      truth?.add(flight);
    };
    const frames =
      await (options.output === undefined
        ? serve(sky, options, stopping.signal)
        : writeRecording(options.output, sky, options, stopping.signal));
    await truth?.close();
    log.info(`made ${frames} frames of ${flights} flights`);
  },
};

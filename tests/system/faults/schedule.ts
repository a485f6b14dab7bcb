/** The faults, and the seeded schedule that deals them to a fleet while its stations hear a sky. */
import assert from "node:assert/strict";
import type { FlightRecord } from "../../../lib/protocol/flight.ts";
import type { Frame } from "../../../lib/protocol/frame.ts";
import type { Status } from "../../../lib/protocol/status.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { Random } from "../../../lib/simulator/random.ts";
import type { Env } from "../../support/child.ts";
import { assertWhole, overlappingStations } from "../../support/stations.ts";
import { until } from "../../support/wait.ts";
import { Fleet, type Member, type Servers } from "./fleet.ts";

const PIECES_PER_STRETCH = 6;
const PIECE_EVERY_MS = 80;

type Sky = readonly (readonly Frame[])[];

interface Scene {
  fleet: Fleet;
  random: Random;
  /** Sends the stations the next stretch of the sky. Each fault has two. */
  hear(): Promise<void>;
  /** Hears a stretch, and runs `fault` at a seeded moment of it, while its frames are on their way. */
  strike(fault: () => Promise<void> | void): Promise<void>;
}

type Faults = Record<string, (scene: Scene) => Promise<void>>;

/** A fault ends only once a role has shown that it was hit. */
async function untilFelt(what: string, members: Member[], holds: (status: Status) => unknown): Promise<void> {
  await until(`a role to notice ${what}`, () =>
    Promise.any(members.map(async ({ role }) => {
      assert(holds(await role.status()));
      return true;
    })));
}

const lacks = (pattern: RegExp) => ({ dependencies }: Status): boolean =>
  dependencies.some(({ name, available, detail }) => !available && pattern.test(`${name}: ${detail}`));
const spools = ({ backlog }: Status): boolean => backlog.backlogged && backlog.depth > 0;

/** These follow one another, since each would hide the others. */
const BROKER_FAULTS: Faults = {
  async "SIGKILL of the broker"({ fleet, hear, strike }) {
    await strike(() => fleet.servers.rabbit.kill());
    await hear();
    await untilFelt("the broker's death", fleet.stations, ({ broker }) => !broker.available);
    await fleet.servers.rabbit.start();
  },

  async "a memory alarm"({ fleet, hear, strike }) {
    await strike(() => fleet.servers.rabbit.memoryAlarm(true));
    await hear();
    await untilFelt("the alarm", fleet.stations, lacks(/blocks publishers/));
    await fleet.servers.rabbit.memoryAlarm(false);
  },

  async "black-holed connections"({ fleet, random, hear, strike }) {
    const station = random.pick(fleet.stations);
    const members = [
      station,
      random.pick(fleet.processors),
      ...random.fraction() < 0.5 ? [fleet.archiver] : [],
    ];
    await station.role.ready();
    await strike(() => members.forEach(({ link }) => link.blackHole()));
    await hear();
    await untilFelt("the silence", [station], spools);
    for (const { link } of members) {
      link.restore({ leaveSilent: link !== station.link && random.fraction() < 0.5 });
    }
  },

  async "SIGTERM of a receiver during an outage"({ fleet, random, hear, strike }) {
    const station = random.pick(fleet.stations);
    await strike(() => station.link.cut());
    await hear();
    await station.withFeedPaused(async () => {
      assert.equal((await station.role.stop()).code, 0);
      await station.role.restart();
    });
    await untilFelt("its backlog", [station], spools);
    station.link.restore();
  },
};

/** These run beside the broker's. */
const OTHER_FAULTS: Faults = {
  async "SIGKILL of a processor"({ fleet, random, hear, strike }) {
    const { role } = random.pick(fleet.processors);
    await strike(() => role.kill());
    await hear();
    await role.restart();
  },

  async "SIGKILL of the archiver"({ fleet: { archiver: { role } }, hear, strike }) {
    await strike(() => role.kill());
    await hear();
    await role.restart();
  },

  async "SIGKILL of Redis"({ fleet, hear, strike }) {
    await strike(() => fleet.servers.redis.kill());
    await hear();
    await untilFelt("that Redis is away", [fleet.archiver], ({ gauges }) => gauges.unmerged_flights);
    await fleet.servers.redis.start();
  },

  async "SIGKILL of S3"({ fleet, hear, strike }) {
    await strike(() => fleet.servers.minio.kill());
    await hear();
    await untilFelt("that S3 is away", [fleet.archiver], spools);
    await fleet.servers.minio.start();
  },
};

const STRETCHES = 2 * Object.keys({ ...BROKER_FAULTS, ...OTHER_FAULTS }).length + 1;

/** About 70 short flights in two minutes of frame time, with noise. */
export function skyOf(seed: number): Sky {
  return overlappingStations({ seed, aircraft: 24, durationSeconds: 120, maxFlightSeconds: 60 });
}

/** Cut at the same times for each station. */
function piecesOf(sky: Sky, count: number): Frame[][][] {
  const firstUs = Math.min(...sky.map((frames) => frames[0].timeUs));
  const spanUs = Math.max(...sky.map((frames) => frames.at(-1)!.timeUs)) - firstUs + 1;
  const pieces = Array.from({ length: count }, () => sky.map((): Frame[] => []));
  sky.forEach((frames, station) => {
    for (const frame of frames) {
      pieces[Math.floor((frame.timeUs - firstUs) / spanUs * count)][station].push(frame);
    }
  });
  return pieces;
}

function shuffled(faults: Faults, random: Random): [string, Faults[string]][] {
  return Object.entries(faults).map((fault) => ({ fault, rank: random.fraction() }))
    .sort((a, b) => a.rank - b.rank).map(({ fault }) => fault);
}

export async function calmRun(servers: Servers, sky: Sky): Promise<FlightRecord[]> {
  await using fleet = await Fleet.start(servers);
  for (const piece of piecesOf(sky, STRETCHES * PIECES_PER_STRETCH)) {
    await Promise.all(fleet.stations.map((station, index) => station.hear(piece[index])));
  }
  const records = await fleet.finalArchive();
  assertWhole(records, ...sky);
  return records;
}

/** The seed fixes the faults' order, targets and moments; the machine adds timing of its own. */
export async function roughRun(
  servers: Servers,
  sky: Sky,
  seed: number,
  { env = {}, onFault }: { env?: Env; onFault?(name: string): void } = {},
): Promise<FlightRecord[]> {
  await using fleet = await Fleet.start(servers, env);
  const pieces = piecesOf(sky, STRETCHES * PIECES_PER_STRETCH);
  async function hear(): Promise<void> {
    for (let count = 0; count < PIECES_PER_STRETCH; count++) {
      const piece = pieces.shift()!;
      const heard = fleet.stations.map((station, index) => station.hear(piece[index]));
      await Promise.all([...heard, sleep(PIECE_EVERY_MS)]);
    }
  }
  async function deal(faults: Faults, random: Random): Promise<void> {
    const strike: Scene["strike"] = async (fault) => {
      const delayMs = random.fraction() * PIECES_PER_STRETCH * PIECE_EVERY_MS;
      await Promise.all([hear(), sleep(delayMs).then(fault)]);
    };
    for (const [name, fault] of shuffled(faults, random)) {
      onFault?.(name);
      await fault({ fleet, random, hear, strike });
    }
  }

  try {
    await hear();
    await Promise.all([deal(BROKER_FAULTS, new Random(seed)), deal(OTHER_FAULTS, new Random(seed + 1e6))]);
  } catch (cause) {
    throw new Error(`the faults of seed ${seed} did not run their course\n${fleet.logs}`, { cause });
  }
  assert.equal(pieces.length, 0);
  return await fleet.finalArchive();
}

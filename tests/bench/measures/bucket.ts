/** Writing to and reading from a bucket that is far away. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { FlightIndex } from "../../../lib/archive/flight_index.ts";
import { decodeRecord } from "../../../lib/archive/record_codec.ts";
import { encodeMessage, encodeObject } from "../../../lib/archive/record_writer.ts";
import { openObjectStore } from "../../../lib/objects/open.ts";
import { PatientReader } from "../../../lib/objects/patient_reader.ts";
import { flightKey, type FlightSummary } from "../../../lib/protocol/flight.ts";
import { countPoints, type PackedFlight, packFlight } from "../../../lib/protocol/tracks.ts";
import { Turnstile } from "../../../lib/runtime/turnstile.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { Spool } from "../../../lib/spool/spool.ts";
import { dayOf, US_PER_DAY } from "../../../lib/tables/layout.ts";
import { openFlightPublisher } from "../../../lib/transport/amqp/publisher.ts";
import { FaultProxy } from "../../support/fault_proxy.ts";
import { RoleProcess } from "../../support/process.ts";
import { settingsFrom } from "../../support/settings.ts";
import { tempFolder } from "../../support/temp.ts";
import { until } from "../../support/wait.ts";
import { type Figure, figure, type Measure, sum } from "../measure.ts";
import { copyOf } from "../rig/day.ts";
import { simulatedFlights } from "../rig/flights.ts";
import { costOfCommand, Meter, peakResidentMb } from "../rig/usage.ts";

const DELAY_MS = 100;

type Env = Record<string, string>;

interface Encoded {
  summary: FlightSummary;
  points: number;
  body: Uint8Array;
}

/** Copies of simulated flights, each of another aircraft. */
async function encodedFlights(
  quick: boolean,
  count: number,
  encode: (flight: PackedFlight) => Uint8Array,
  dayBeginsUs?: number,
): Promise<Encoded[]> {
  const originals = (await simulatedFlights(quick))
    .map((record) => packFlight(decodeRecord(new TextEncoder().encode(JSON.stringify(record)))));
  const random = new Random(1);
  return Array.from({ length: count }, (_, number) => {
    const flight = copyOf(originals[number % originals.length], number, random, dayBeginsUs);
    return { summary: flight.summary, points: countPoints(flight), body: encode(flight) };
  });
}

function describeFlights(flights: Encoded[]): Figure[] {
  return [
    figure(
      "Points of a flight, on average",
      sum(flights.map(({ points }) => points)) / flights.length,
      "points",
    ),
    figure("Its size, gzipped", sum(flights.map(({ body }) => body.length)) / flights.length / 1000, "KB"),
  ];
}

/** The same settings, with a proxy before the bucket that delays each request. */
async function delayed(env: Env): Promise<Disposable & { env: Env }> {
  const proxy = await FaultProxy.start(Number(new URL(env.AWS_ENDPOINT_URL).port), { delayMs: DELAY_MS });
  return Object.assign(proxy, { env: { ...env, AWS_ENDPOINT_URL: `http://127.0.0.1:${proxy.port}` } });
}

/** The index has each flight once, with its messages and its path, and no other. */
function checkIndex(dataDir: string, flights: Encoded[]): void {
  const lines = (some: { summary: FlightSummary }[]): string[] =>
    some.map(({ summary }) => `${summary._id} ${summary.total_messages}`).sort();
  const index = new FlightIndex(dataDir);
  assert.deepEqual(lines(index.numbered(0, Infinity)), lines(flights));
  assert.deepEqual([index.doubt, index.paths.waiting(1)], [null, []]);
  index.close();
}

/** The bucket has each flight's record, with all of its points, and no other. */
async function checkRecords(env: Env, flights: Encoded[]): Promise<void> {
  const objects = await openObjectStore(settingsFrom(env), "");
  const found = new Map<string, number>();
  await new PatientReader(objects, {}).readEach(
    await Array.fromAsync(objects.list("flights/")),
    (key, read) => {
      if ("error" in read) throw read.error;
      const { positions, velocities } = decodeRecord(read.bytes!);
      found.set(key, positions.length + velocities.length);
    },
  );
  objects.close();
  assert.deepEqual(found, new Map(flights.map(({ summary, points }) => [flightKey(summary), points])));
}

/** Starts a role for which the flights wait, and times it from its first status until the last flight is stored. */
async function timeArchiving(name: string, env: Env, flights: Encoded[]): Promise<Figure[]> {
  using far = await delayed(env);
  await using role = new RoleProcess(name, far.env);
  const before =
    (await role.untilStatus("its counters", ({ counters }) => counters.flights_archived >= 0)).counters;
  const [beganMs, meter] = [performance.now(), new Meter(role.child.pid)];
  await role.untilStatus(
    "every flight to be archived",
    ({ counters, backlog }) => counters.flights_archived === flights.length && backlog.depth === 0,
    300_000,
  );
  const count = flights.length - before.flights_archived;
  const figures = [
    figure(`\`${name}\``, count / (performance.now() - beganMs) * 1000, "flights/s", { atLeast: 50 }),
    figure(`\`${name}\`: cost of a flight`, meter.cpuSeconds * 1000 / count, "CPU-ms"),
    figure(`\`${name}\`: peak memory`, peakResidentMb(role.child.pid), "MB"),
  ];
  await role.untilStatus("a whole index", ({ detail }) => detail.index_warning === null);
  await role.stop();
  checkIndex(role.dataDir, flights);
  await checkRecords(env, flights);
  return figures;
}

export const archiving: Measure = {
  summary: `An archiver, and \`start\`, store a backlog in a bucket that answers ${DELAY_MS} ms late`,

  async prepare({ quick, servers }) {
    // Yesterday's flights are too young to be compacted meanwhile.
    const yesterdayUs = (dayOf(Date.now() * 1000) - 1) * US_PER_DAY;
    const flights = await encodedFlights(quick, quick ? 100 : 1_000, encodeMessage, yesterdayUs);

    return async () => {
      const { env } = await servers.forFleet();
      const publisher = openFlightPublisher(settingsFrom(env));
      await until("the broker", () => publisher.health.available);
      await publisher.publish(flights.map(({ summary, body }) => ({ key: summary.aircraft.icao_hex, body })));
      await publisher.close();
      const inFleet = await timeArchiving("archiver", env, flights);

      const DATA_DIR = tempFolder();
      const spool = Spool.open(join(DATA_DIR, "s3.db"), { unit: "flights", maxBytes: Infinity });
      spool.append(flights);
      spool.close();
      const alone = await timeArchiving("start", { ...await servers.freshBucket(), DATA_DIR }, flights);
      return [...describeFlights(flights), ...inFleet, ...alone];
    };
  },
};

/** Times the whole command, from its start and with its listings, on an empty data folder. */
async function timeReindex(
  name: string,
  env: Env,
  flights: Encoded[],
  DATA_DIR = tempFolder(),
): Promise<Figure[]> {
  using far = await delayed(env);
  const { seconds, cpuSeconds, peakMb } = await costOfCommand(["reindex"], { env: { ...far.env, DATA_DIR } });
  checkIndex(DATA_DIR, flights);
  return [
    figure(name, flights.length / seconds, "flights/s", { atLeast: 300 }),
    figure(`${name}: cost of a flight`, cpuSeconds * 1000 / flights.length, "CPU-ms"),
    figure(`${name}: peak memory`, peakMb, "MB"),
  ];
}

export const reindexing: Measure = {
  summary:
    `\`reindex\` reads a day from a bucket that answers ${DELAY_MS} ms late, before and after it has tables`,

  async prepare({ quick, servers }) {
    const flights = await encodedFlights(quick, quick ? 100 : 4_000, encodeObject);

    return async () => {
      const env = await servers.freshBucket();
      const objects = await openObjectStore(settingsFrom(env), "");
      const uploads = new Turnstile(16, Infinity);
      await Promise.all(
        flights.map(({ summary, body }) => uploads.pass(() => objects.put(flightKey(summary), body))),
      );
      const DATA_DIR = tempFolder();
      const fromRecords = await timeReindex("From records", env, flights, DATA_DIR);

      await costOfCommand(["compact"], { env: { ...env, DATA_DIR } });
      assert.equal(
        (await Array.fromAsync(objects.list("tables/flights/"))).length,
        1,
        "the day has no tables",
      );
      objects.close();
      const fromTables = await timeReindex("From tables", env, flights);
      return [...describeFlights(flights), ...fromRecords, ...fromTables];
    };
  },
};

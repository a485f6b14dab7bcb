import assert from "node:assert/strict";
import { areOneFlight, stitch } from "../../lib/archiver/stitch.ts";
import { FlightStore } from "../../lib/processor/flight_store.ts";
import { closedFlight } from "../../lib/processor/outbox.ts";
import { Processor } from "../../lib/processor/processor.ts";
import { unpackFlight } from "../../lib/protocol/tracks.ts";
import { Random } from "../../lib/simulator/random.ts";
import { assertSameArchive } from "../support/same_archive.ts";
import { assertWhole, overlappingStations, windowsOf } from "../support/stations.ts";

const TTL_SECONDS = 3;

/** `feed` gets a function for batches and one that lets seconds pass. */
async function archiveOf(feed) {
  const store = new FlightStore(":memory:");
  const processor = new Processor(store, { ttlSeconds: TTL_SECONDS, journal: false });
  const wait = (seconds) => {
    processor.elapse(seconds * 1000, true);
    processor.closeSilentFlights();
    processor.commit();
  };
  feed((batches) => batches.forEach((batch) => processor.accept(batch)), wait);
  wait(TTL_SECONDS + 1);
  const flights = new Set();
  for (const item of store.outbox.oldest(Infinity)) {
    let record = await closedFlight(processor, item);
    for (const stored of flights) {
      if (areOneFlight(stored, record, TTL_SECONDS) && flights.delete(stored)) {
        record = stitch(stored, record);
      }
    }
    flights.add(record);
  }
  store.close();
  return [...flights].map(unpackFlight);
}

for (const seed of [1, 2]) {
  Deno.test(`however far one station runs ahead of another, the flights are the same (sky ${seed})`, async () => {
    const sky = overlappingStations({
      seed,
      aircraft: 24,
      durationSeconds: 120,
      maxFlightSeconds: 60,
      emergencyShare: 0.1,
    });
    const stations = sky.map((frames, index) => windowsOf(frames, `station ${index}`));
    const calm = await archiveOf((hear) =>
      stations.flat().sort((a, b) => a[0].baseUs - b[0].baseUs).forEach(hear)
    );
    assertWhole(calm, ...sky);
    assert(calm.some(({ emergency }) => emergency !== null));
    const random = new Random(seed);
    for (const longestRun of [2, 5, 10, 60]) {
      const rough = await archiveOf((hear, wait) => {
        const left = stations.map((windows) => [...windows]);
        while (left.some((windows) => windows.length > 0)) {
          random.pick(left).splice(0, random.integer(1, longestRun)).forEach(hear);
          wait(random.chance(0.1) ? TTL_SECONDS + 1 : 0);
        }
      });
      assertSameArchive(rough, calm);
    }
  });
}

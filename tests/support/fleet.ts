import assert from "node:assert/strict";
import { decodeRecord } from "../../lib/archive/record_codec.ts";
import { FeedServer } from "../../lib/feeds/server.ts";
import { createWriter } from "../../lib/feeds/writers.ts";
import { openObjectStore } from "../../lib/objects/open.ts";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import type { Frame } from "../../lib/protocol/frame.ts";
import type { Env } from "./child.ts";
import type { ConsoleClient, RoleProcess } from "./process.ts";
import { settingsFrom } from "./settings.ts";
import { until } from "./wait.ts";

/** A Beast feed with time records, which sends what the test gives it, when it does. */
export class TestFeed implements AsyncDisposable {
  readonly #writer = createWriter("beast", { timeRecords: true });
  readonly #server = new FeedServer(0, this.#writer.heartbeat);

  get port(): number {
    return this.#server.port;
  }

  /** Settings for a receiver of this feed alone. */
  get env(): Env {
    return { RECEIVER_SOURCES: `127.0.0.1:${this.port}:1090`, RECEIVER_CLOCK: "feed", BATCH_LINGER_MS: 100 };
  }

  /** Resolves once `receiver` has read them all. */
  async send(receiver: ConsoleClient, frames: readonly Frame[]): Promise<void> {
    const before = await receiver.untilStatus(
      "its feeds",
      ({ feeds }) => feeds.every((it) => it.state === "connected"),
    );
    await until("a client", () => this.#server.clients > 0);
    for (const frame of frames) this.#writer.write(frame);
    await this.#server.send(this.#writer.take());
    const total = before.counters.frames_received + frames.length;
    await receiver.untilStatus(`${total} frames`, ({ counters }) => counters.frames_received >= total);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.close();
  }
}

/** Every record in an archiver's bucket or folder. */
export async function archiveOf(archiver: RoleProcess): Promise<FlightRecord[]> {
  const store = await openObjectStore(settingsFrom(archiver.env), archiver.dataDir);
  try {
    const objects = await Array.fromAsync(store.list("flights/"), (key) => store.get(key));
    return objects.filter((bytes) => bytes !== null).map((bytes) => decodeRecord(bytes));
  } finally {
    store.close();
  }
}

/** Waits until the archive is exactly one flight for each of `flights`, with all of its frames and no more. */
export function untilArchived(
  archiver: RoleProcess,
  flights: readonly { icaoHex: string; frameCount: number }[],
): Promise<FlightRecord[]> {
  return archiver.child.until("the whole archive", async () => {
    const records = await archiveOf(archiver);
    assert.deepEqual(
      records.map((record) => `${record.aircraft.icao_hex} ${record.total_messages}`).sort(),
      flights.map((flight) => `${flight.icaoHex} ${flight.frameCount}`).sort(),
    );
    return records;
  });
}

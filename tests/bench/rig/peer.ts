import assert from "node:assert/strict";
import { Child } from "../../support/child.ts";
import { freePort, isListening } from "../../support/ports.ts";
import { onPath, programPath } from "../../support/programs.ts";
import { STATION } from "./radio.ts";
import type { Playable } from "./tape.ts";
import { cpuSeconds } from "./usage.ts";
import { checkPositions } from "./verify.ts";

/** readsb where it is on PATH, else dump1090-mutability. Both decode and track in memory, and store nothing. */
export class Peer {
  readonly #readsb = onPath("readsb");
  readonly name = this.#readsb ? "readsb" : "dump1090-mutability";
  readonly #bytes: Uint8Array;

  constructor(private readonly tape: Playable) {
    // dump1090 knows no time records: it gets the same frames as a burst.
    this.#bytes = tape.toBytes(this.#readsb !== null);
  }

  /** Sends it the tape, and checks in its own statistics that it did the work. */
  async run(): Promise<{ cpuSeconds: number; positions: number }> {
    const port = freePort();
    await using child = this.#spawn(port);
    await child.until(`${this.name} to listen`, () => isListening(port));
    const connection = await Deno.connect({ hostname: "127.0.0.1", port });
    for (let sent = 0; sent < this.#bytes.length;) sent += await connection.write(this.#bytes.subarray(sent));
    await connection.closeWrite();
    // It closes its end once it has read everything.
    await connection.readable.pipeTo(new WritableStream(), { signal: AbortSignal.timeout(120_000) });
    const seconds = cpuSeconds(child.pid);

    const { stdout } = await child.stop();
    const statistic = (label: string): number => Number(new RegExp(`(\\d+) ${label}`).exec(stdout)?.[1]);
    assert.equal(statistic("Mode S messages received"), this.tape.frames, `${this.name} missed frames`);
    const positions = statistic("global CPR attempts with valid") +
      statistic("local CPR attempts with valid");
    // It also counts a position that a real transponder sent twice.
    if (this.#readsb) checkPositions(Math.min(positions, this.tape.positions), [this.tape]);
    return { cpuSeconds: seconds, positions };
  }

  #spawn(port: number): Child {
    const args = [
      ...["--net-only", "--net-bind-address", "127.0.0.1", "--net-bi-port", port, "--quiet", "--stats"],
      ...["--net-bo-port", 0, "--net-ri-port", 0, "--net-ro-port", 0, "--net-sbs-port", 0],
      ...["--lat", STATION.LATITUDE, "--lon", STATION.LONGITUDE],
    ];
    if (this.#readsb) return new Child(this.#readsb, [...args, "--devel=accept_synthetic"]);
    return new Child(programPath("dump1090"), args);
  }
}

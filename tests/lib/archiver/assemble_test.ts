import assert from "node:assert/strict";
import { assemble } from "../../../lib/archiver/assemble.ts";
import { stitch } from "../../../lib/archiver/stitch.ts";
import { packFlight } from "../../../lib/protocol/tracks.ts";
import { sampleFlight } from "../archive/sample_flights.ts";
import { flying, HOME, Sky, taxiing } from "../tracking/sky.ts";

const TTL_SECONDS = 10;

Deno.test("a repeated segment makes no second record of a flight that only a leftover leads to", async () => {
  const [early, landing, gate, next] = await Promise.all(
    [
      flying(0, 10, { ident: "EIN1" }),
      flying(10, 40, { ident: "EIN1" }),
      taxiing(40, 60, { ident: "EIN1" }),
      taxiing(60, 80, { ident: "EIN2" }),
    ].map(async (frames) =>
      packFlight(await new Sky({ station: HOME, ttlSeconds: TTL_SECONDS }).hear(frames).flight())
    ),
  );
  // The leftover joined the two callsigns before the landing was known, and could not be deleted afterwards.
  const [arrival, leftover] = [stitch(stitch(early, landing), gate), stitch(gate, next)];
  const flights = assemble(early, [arrival, leftover, next], TTL_SECONDS);
  assert.deepEqual(
    flights.map(({ flight, replaces }) => [flight.summary.ident, replaces]),
    [["EIN1", arrival], ["EIN2", next]],
  );
});
Deno.test("what is added to a flight does not give the flight another airframe", () => {
  const of = (id, aircraft) =>
    packFlight(sampleFlight(id, 0, { aircraft: { icao_hex: "400001", ...aircraft } }));
  const today = { registration: "G-NEW", manufacturer: "BOEING", watchlists: ["new"], adsb_version: 2 };
  const { summary } = stitch(of("kept", { registration: "G-OLD" }), of("added", today));
  assert.deepEqual(summary.aircraft, { icao_hex: "400001", registration: "G-OLD", adsb_version: 2 });
});

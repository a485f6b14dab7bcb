import assert from "node:assert/strict";
import { countryOf } from "../../../lib/reference/address_blocks.ts";
import { legFlown } from "../../../lib/reference/route_fit.ts";

/** On the equator a degree is 60 NM. */
const AIRPORTS: Record<string, [number, number]> = {
  A: [0, 0],
  B: [0, 6],
  C: [6, 6],
  F: [0, 30],
  W: [0, 175],
  E: [0, -175],
};
const GROUND = null;

const CASES: [what: string, route: string, track: [number, number, number | null][], leg: string | null][] = [
  ["stand to stand", "AB", [[0, 0, GROUND], [1, 3, 35000], [0, 6, GROUND]], "AB"],
  ["the return flight", "AB", [[0, 6, GROUND], [1, 3, 35000], [0, 0, GROUND]], null],
  ["en route", "AB", [[0, 3, 35000], [0, 3.1, 35000]], "AB"],
  ["en route the other way", "AB", [[0, 3.1, 35000], [0, 3, 35000]], null],
  ["crossing the route", "AB", [[-0.5, 3, 35000], [0.5, 3, 35000]], null],
  ["inside the corridor", "AB", [[2.4, 3, 35000]], "AB"],
  ["outside the corridor", "AB", [[2.6, 3, 35000]], null],
  ["inside a long leg's wider corridor", "AF", [[8.9, 15, 35000]], "AF"],
  ["outside it", "AF", [[9.1, 15, 35000]], null],
  ["landing from beyond the airport", "AB", [[0, 6.8, 12000], [0, 6, 500]], "AB"],
  ["too far beyond it", "AB", [[0, 6.9, 12000], [0, 6, 500]], null],
  ["taking off away from the destination", "AB", [[0, 0, 500], [0, -0.5, 9000]], "AB"],
  ["taking off at the destination", "AB", [[0, 6, 500], [0.2, 6, 9000]], null],
  ["a missed approach", "AB", [[0, 5.95, 500], [0, 6.1, 3000]], "AB"],
  ["landing somewhere on the way", "AB", [[0, 0, GROUND], [0, 3, GROUND]], null],
  ["across the antimeridian", "WE", [[0, 179, 35000], [0, -179, 35000]], "WE"],
  ["there and back, going", "ABA", [[0, 3, 35000], [0, 3.5, 35000]], "AB"],
  ["there and back, returning", "ABA", [[0, 3.5, 35000], [0, 3, 35000]], "BA"],
  ["there and back, with no direction", "ABA", [[0, 3, 35000]], null],
  ["descending to a stop", "ABC", [[0, 6.2, 4000], [0.1, 6.2, 2000]], "AB"],
  ["climbing from a stop", "ABC", [[0, 6, 1000], [0, 6.2, 4000]], "BC"],
  ["taxiing at a stop", "ABC", [[0, 6, GROUND], [0, 6.01, GROUND]], null],
  ["a round trip", "AA", [[0, 0, GROUND], [1, 1, 3000]], "AA"],
  ["no positions", "AB", [], null],
];

Deno.test("a leg is named only when the track fits it", () => {
  for (const [what, route, points, expected] of CASES) {
    const stops = [...route].map((code) => ({
      code,
      latitude: AIRPORTS[code][0],
      longitude: AIRPORTS[code][1],
    }));
    const track = points.map(([latitude, longitude, altitude]) => ({
      latitude,
      longitude,
      altitude,
      on_ground: altitude === GROUND,
    }));
    const leg = legFlown(stops, track);
    assert.equal(leg && leg.origin.code + leg.destination.code, expected, what);
  }
});

Deno.test("an address block gives the country, up to its edges", () => {
  const countries = {
    "3FFFFF": "Germany",
    "400000": "United Kingdom",
    "4D2257": "Malta",
    "501C00": "Croatia",
    A00000: "United States",
    AFFFFF: "United States",
    B00000: undefined,
    "000000": undefined,
    E47FFF: "Brazil",
    "~A00000": undefined,
  };
  for (const [hex, country] of Object.entries(countries)) assert.equal(countryOf(hex), country, hex);
});

import assert from "node:assert/strict";
import geomagnetism from "geomagnetism";
import { wrapDeg } from "../../../lib/protocol/sphere.ts";
import { declinationDeg } from "../../../lib/tracking/wind.ts";

const SEASON_BEGINS = new Date(Date.UTC(2015, 0, 1 + 4_000));
const declinationAt = (latitude, longitude) =>
  declinationDeg({ latitude, longitude }, SEASON_BEGINS.getTime() * 1000);

Deno.test("the declination is the model's within a tenth of a degree, and unknown at the magnetic poles", () => {
  const model = geomagnetism.model(SEASON_BEGINS);
  for (let latitude = -90; latitude <= 90; latitude += 4.5) {
    for (let longitude = -180; longitude <= 180; longitude += 7.5) {
      const { decl, h } = model.point([latitude, longitude]);
      const errorDeg = Math.abs(wrapDeg(declinationAt(latitude, longitude) - decl));
      if (h > 6_100) assert(errorDeg < 0.1, `${errorDeg}° off at ${latitude}, ${longitude}`);
      else if (h < 5_900) assert(Number.isNaN(errorDeg), `a declination at ${latitude}, ${longitude}`);
    }
  }
});

/** A running `start`, asked about a place as a user would ask: by its API, and with `flights`. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { formatAddress } from "../../lib/protocol/frame.ts";
import { filesIn } from "../fixtures/samples.ts";
import { asFrames, flying, HOME, inOrder, START_US } from "../lib/tracking/sky.ts";
import { TestFeed } from "../support/fleet.ts";
import { runCommand, startRole } from "../support/process.ts";
import { testWith } from "../support/test.ts";

const [AIRLINER, HELICOPTER] = [0x400001, 0x400002];
/** The flights begin two minutes ago. */
const BEGIN = Math.floor((Date.now() * 1000 - START_US) / 1e6) - 120;
const STATION = { LATITUDE: HOME.latitude, LONGITUDE: HOME.longitude, ELEVATION_FT: 80 };

testWith(
  [],
  "an aircraft that has just passed is found, starred, and keeps its star in the archive",
  async (t) => {
    await using feed = new TestFeed();
    await using role = await startRole("start", { ...feed.env, ...STATION });
    const flights = async (...args) => {
      const { code, stdout, stderr } = await runCommand(["flights", ...args], {
        env: { DATA_DIR: role.dataDir, ...STATION },
      });
      assert.equal(code, 0, stderr);
      return stdout;
    };
    const south = (degrees, longitude) => ({ latitude: HOME.latitude - degrees, longitude });
    await feed.send(
      role,
      asFrames(inOrder(
        flying(BEGIN, BEGIN + 60, { address: AIRLINER, at: south(0.05, HOME.longitude), ident: "XAA1" }),
        flying(BEGIN, BEGIN + 60, {
          address: HELICOPTER,
          at: south(0.01, -0.39),
          speedKt: 90,
          altitudeFt: 900,
          ident: "XHELI",
        }),
      )),
    );
    const page = await role.child.until("both passes", async () => {
      const page = await role.json("/api/flights?near=station&sort=distance");
      return page.flights.length === 2 && page.flights.every(({ total_messages }) =>
        total_messages === 192
      ) && page;
    });
    const id = page.flights[1]._id;

    await t.step("while it is in progress", async () => {
      assert.deepEqual(
        page.flights.map((
          { ident, in_progress, closest },
        ) => [ident, in_progress, Math.round(closest.distance_m / 50) * 50]),
        [["XAA1", true, 0], ["XHELI", true, 700]],
      );
      assert.deepEqual(page.place, { ...HOME, radius_m: 2_000, area: null, station_elevation_ft: 80 });
      assert.equal((await role.json("/api/flights")).total, 0);
      assert.equal((await role.json("/api/sky")).flights.length, 2);
      const { positions, min_altitude } = await role.json(`/api/flights/${id}`);
      assert.deepEqual([positions.length, min_altitude], [120, 900]);
      assert.deepEqual((await role.json(`/api/flights/${id}/closest`)).closest, page.flights[1].closest);

      const loud = await role.json("/api/loud", "POST");
      assert.match(loud.text, /^XHELI passed 69\d m to the east, at 900 ft of pressure altitude\.$/);
      assert.deepEqual([loud.flight._id, loud.flight.starred, loud.flight.note], [id, true, "That was loud"]);
      const again = await role.json("/api/loud", "POST", { note: "Again\0!" });
      assert.deepEqual([again.flight.note, loud.was_starred, again.was_starred], [
        "That was loud\nAgain !",
        false,
        true,
      ]);
      const metric = await role.json("/api/loud?units=metric", "POST");
      assert.match(metric.text, /, at 274 m of pressure altitude\.$/);
      assert.equal(metric.flight.note, again.flight.note);
      await assert.rejects(role.json("/api/loud", "POST", { note: "x".repeat(1_990) }), /422.*over 2,000/);
      await role.child.until(
        "the command to find it",
        async () => /XHELI/.test(await flights("--near", "station", "--starred")),
      );
    });

    await t.step("once it is archived", async () => {
      await feed.send(role, asFrames(flying(BEGIN + 1_000, BEGIN + 1_003, { address: 1, at: south(5, 0) })));
      await role.untilStatus("the archive", ({ counters }) => counters.flights_archived === 2);
      const [starred, ...others] = (await role.json("/api/flights?starred=true")).flights;
      assert.deepEqual([starred.ident, starred.in_progress, starred.note, others], [
        "XHELI",
        undefined,
        "That was loud\nAgain !",
        [],
      ]);
      assert.equal((await role.json(`/api/flights/${id}`))._id, starred._id);
      assert.deepEqual(await role.json(`/api/flights/${id}/note`, "PUT", { note: "Police" }), {
        starred: true,
        note: "Police",
      });
      const [key] = filesIn(join(role.dataDir, "archive", "notes"));
      const { timestamp: _, ...stored } = JSON.parse(
        gunzipSync(Deno.readFileSync(join(role.dataDir, "archive", "notes", key))).toString(),
      );
      assert.deepEqual(stored, {
        format_version: 1,
        icao_hex: formatAddress(HELICOPTER),
        starred: true,
        note: "Police",
      });

      const corners = [[-0.395, 51.49], [-0.385, 51.49], [-0.385, 51.51], [-0.395, 51.51]];
      await role.json("/api/areas", "POST", {
        identifier: "park",
        geometry: { type: "Polygon", coordinates: [corners] },
      });
      const response = await role.fetch("/api/flights?area=park&format=csv&limit=1");
      assert.equal(response.headers.get("content-disposition"), 'attachment; filename="flights.csv"');
      const csv = await response.text();
      assert.match(csv, /^id,.*\n.*,XHELI,.*,true,Police\n$/);
      assert.equal(await flights("--area", "park", "--csv"), csv);
    });

    await t.step("a bad question is refused by the name of its field", async () => {
      const refusals = {
        "flights?near=51.5": /^near: must be "station", or a latitude and a longitude/,
        "flights?near=51,5,-0,1": /^near: .* with decimal points/,
        "flights?near=-122,37": /^near: must have a latitude from -90 to 90 first, not -122$/,
        "flights?near=1,181": /^near: must have a longitude/,
        "flights?near=station&radius_m=0": /^radius_m: must be a number .* from 1 to 1000000$/,
        "flights?radius_m=5": /^radius_m: needs a place/,
        "flights?area=nowhere": /^area: .* not "nowhere"$/,
        "flights?min_altitude=9&max_altitude=1": /^min_altitude: /,
        "flights?time_of_day=25:00-06:00": /^time_of_day: /,
        "flights?timezone=Mars": /^timezone: /,
        "flights?sort=distance": /^sort: /,
        "sky?from=2026-02-30": /^from: must be a day/,
        "sky?from=2026-03-02&to=2026-03-01": /^the time in "from" must not be later than/,
        "heatmap?bounds=1,2,3": /^bounds: /,
        "overflights": /^near: is required/,
      };
      for (const [path, detail] of Object.entries(refusals)) {
        const response = await role.fetch(`/api/${path}`);
        assert.match((await response.json()).detail, detail);
        assert.equal(response.status, 422, path);
      }
      await assert.rejects(
        role.json("/api/loud?near=0,0", "POST"),
        /404.*no aircraft .* within 8\.1 NM in the last 5 minutes/,
      );
      await assert.rejects(role.json("/api/flights/nothing/note", "PUT", { starred: true }), /404/);
    });
  },
);

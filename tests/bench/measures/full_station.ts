import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { BUNDLE, runDeno } from "../../../lib/release/deno.ts";
import type { Env } from "../../support/child.ts";
import { ROOT, runCommand } from "../../support/process.ts";
import { startMosquitto } from "../../support/servers.ts";
import { tempFolder } from "../../support/temp.ts";
import { type Figure, figure, type Measure } from "../measure.ts";
import { Onlooker } from "../rig/onlooker.ts";
import { startStandalone } from "../rig/pipeline.ts";
import { writeReferenceFor } from "../rig/reference_files.ts";
import { loadRuleBook } from "../rig/rule_book.ts";
import { Meter, requireRealDisk, residentMb } from "../rig/usage.ts";
import { stationTraffic, warmUp } from "./station.ts";

/** Two of each kind. */
const RULES = 30;
const AREAS = 10;
const SETTINGS = {
  RECEIVER_CLOCK: "feed",
  ELEVATION_FT: 80,
  TIMEZONE: "Europe/London",
  ALERT_SUMMARY_TIME: "21:00",
  // The tape is made before the runs, so its frames are too old for alerts by the usual limit.
  RULE_NOTIFICATION_MAX_LAG_SECONDS: 86_400,
};

type StationTraffic = ReturnType<typeof stationTraffic>;

/** Runs the checkout or bundle at `root`, on a copy of the data folder that `env` names. */
async function measure(name: string, root: string, env: Env, traffic: StationTraffic): Promise<Figure[]> {
  const { tape, warmSeconds, seconds } = traffic;
  const dataDir = tempFolder();
  cpSync(String(env.DATA_DIR), dataDir, { recursive: true });
  let alertsPosted = 0;
  await using webhook = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen: () => {} },
    async (request) => {
      await request.json();
      alertsPosted++;
      return new Response(null, { status: 204 });
    },
  );
  const destination = { WEBHOOK_URLS: `http://127.0.0.1:${webhook.addr.port}/` };
  await using pipeline = await startStandalone({ ...env, ...destination, DATA_DIR: dataDir }, root);
  const role = pipeline.processor;
  const { pid } = role.child;
  await loadRuleBook(role, RULES, AREAS);

  const onlooker = new Onlooker(role);
  const played = new AbortController();
  const play = async (): Promise<Figure[]> => {
    const wholeMeter = new Meter(pid);
    await warmUp([pipeline], tape, warmSeconds);
    await pipeline.processed(tape.framesWithin(warmSeconds));
    const meter = new Meter(pid);
    await pipeline.radio.trickle(tape.segments);
    return [
      figure(`${name}: CPU`, meter.cpuSeconds / seconds * 100, "% of a core", { atMost: 3 }),
      figure(`${name}: resident`, residentMb(pid), "MB", { atMost: 130 }),
      figure(`${name}: written`, meter.writtenBytes / tape.segments.length, "bytes/frame", { atMost: 40 }),
      figure(`${name}: written, with the warm-up`, wholeMeter.writtenBytes / tape.frames, "bytes/frame", {
        atMost: 40,
      }),
    ];
  };
  const [figures] = await Promise.all([play().finally(() => played.abort()), onlooker.watch(played.signal)]);

  await pipeline.verify(tape);
  const mqtt = (await role.status()).detail.alerts?.destinations.find(({ name }) => name === "MQTT");
  assert(mqtt?.sent, "MQTT got no alert");
  assert(alertsPosted > 0, "the webhook got no alert");
  assert.match(onlooker.events, /^event: alert$/m, "the listener got no alert");
  return figures;
}

export const fullStation: Measure = {
  summary: "That station in `start` with everything switched on, and each frame in a TCP segment of its own",

  async prepare({ quick, cleanup }) {
    requireRealDisk();
    await runDeno(["task", "--quiet", "bundle"], ROOT);
    const traffic = stationTraffic(quick, 60);
    const mosquitto = cleanup.use(await startMosquitto());
    const env = { ...SETTINGS, ...mosquitto.env, DATA_DIR: tempFolder() };
    for (const [kind, path] of Object.entries(writeReferenceFor(traffic.tape, quick ? 20_000 : 600_000))) {
      const { code, stderr } = await runCommand(["load", kind, path], { env });
      assert.equal(code, 0, stderr);
    }
    // Deno compiles and caches a program at its first run, and keeps the memory that this took.
    for (const root of [ROOT, BUNDLE]) await (await startStandalone({}, root))[Symbol.asyncDispose]();

    return async () => [
      ...await measure("From source", ROOT, env, traffic),
      ...await measure("The bundle", BUNDLE, env, traffic),
    ];
  },
};

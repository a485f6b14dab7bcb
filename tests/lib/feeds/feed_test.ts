import assert from "node:assert/strict";
import { describeNoFrames } from "../../../lib/feeds/diagnosis.ts";
import { FeedReader } from "../../../lib/feeds/feed_reader.ts";
import { Feed } from "../../../lib/feeds/feed.ts";
import { Gatherer } from "../../../lib/feeds/gatherer.ts";
import { FeedServer } from "../../../lib/feeds/server.ts";
import { openSocket, readSocket } from "../../../lib/feeds/socket.ts";
import { setLogLevel } from "../../../lib/runtime/log.ts";
import { sleep } from "../../../lib/runtime/wait.ts";
import { freePort } from "../../support/ports.ts";
import { startDump1090 } from "../../support/servers.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";
import { beast, bytesOf, Collector, LONG, SHORT, timeRecord, UAT, UPLINK } from "./collector.ts";

setLogLevel("error");
const soon = (what, condition) => until(what, condition, { intervalMs: 10 });

function serve(port = 0) {
  const server = new FeedServer(port);
  return Object.assign(server, { [Symbol.asyncDispose]: () => server.close() });
}

function listen(
  port,
  { tag = "1090", clock = "system", limits = {}, sink = new Collector(), gatherer } = {},
) {
  const feed = new Feed({ host: "127.0.0.1", port, tag }, clock, sink, limits, gatherer);
  const stopping = new AbortController();
  const running = feed.run(stopping.signal);
  const stop = () => (stopping.abort(), running);
  const says = (pattern) =>
    soon(`a status with ${pattern}`, () => pattern.test(feed.status().detail) && feed.status());
  return { feed, sink, stop, says, [Symbol.asyncDispose]: stop };
}

async function send(server, ...parts) {
  await server.waitForClient();
  await server.send(bytesOf(...parts));
}

Deno.test("bytes that arrive between the connection and the first read are not lost", async () => {
  await using server = serve();
  const { signal } = new AbortController();
  const socket = await openSocket(server, 10_000, signal, { reusesBuffer: true });
  await send(server, `*${SHORT};`);
  // A second connection's round trip gives the first socket every chance to read too early.
  using later = await Deno.connect({ hostname: server.host, port: server.port });
  await soon("the second client", () => server.clients === 2);
  await send(server, `*${LONG};`);
  await later.read(new Uint8Array(64));
  let text = "";
  const reading = readSocket(socket, { stop: signal, abandon: signal }, (chunk) => {
    text += new TextDecoder().decode(chunk);
  });
  await server.close();
  await reading;
  assert.equal(text, `*${SHORT};*${LONG};`);
});

Deno.test("a feed waits for its decoder, and finds the format again after each reconnection", async () => {
  const port = freePort();
  await using client = listen(port, { tag: "EXTERNAL" });
  assert.equal((await client.says(/connection refused/)).state, "down");
  const beforeUs = Date.now() * 1000;
  for (
    const [format, bytes] of [["beast", beast(LONG)], ["avr", `*${SHORT};`], ["dump978", `-${UAT};t=1e3;\n`]]
  ) {
    const frames = client.sink.hex.length;
    await using server = serve(port);
    await send(server, bytes);
    await soon("the frame", () => client.sink.hex.length > frames);
    assert.partialDeepStrictEqual(client.feed.status(), {
      state: "connected",
      format,
      frames: frames + 1,
      detail: null,
    });
  }
  assert.deepEqual([client.sink.hex, client.sink.sources], [[LONG, SHORT, UAT], [2, 2, 2]]);
  assert(client.sink.timesUs.every((timeUs) => timeUs >= beforeUs && timeUs <= Date.now() * 1000));
});

Deno.test("the feed's clock is used when asked for, and its absence is reported without loss", async () => {
  const cases = [
    [[beast(SHORT), timeRecord(1_700_000_000_123), beast(LONG)], [
      1_700_000_000_123_000,
      1_700_000_000_123_000,
    ]],
    [[`+${UPLINK};\n-${UAT};rssi=-3.1;t=1783185129.892;\n`], [1_783_185_129_892_000]],
    [[beast(LONG, 12)], null],
  ];
  for (const [parts, timesUs] of cases) {
    await using server = serve();
    await using client = listen(server.port, { clock: "feed" });
    await send(server, ...parts);
    await soon("the frames", () => client.sink.hex.length === (timesUs?.length ?? 1));
    if (timesUs) assert.deepEqual([client.sink.timesUs, client.feed.status().detail], [timesUs, null]);
    else assert.match(client.feed.status().detail, /sends no times/);
  }
});

Deno.test("a wrong port is named, with the right one", async () => {
  const cases = [
    ["MSG,3,1,1,40093F,1,2026/03/01,12:00:00.000,2026/03/01,12:00:00.000,,36000\r\n", /BaseStation.*30005/],
    ['{"now":1,"hex":"40093f","type":"adsb_icao"}\n', /JSON.*30005/],
    ['{"address":"a66ef1","address_qualifier":"adsb_icao"}\n', /dump978's decoded JSON.*30978/],
  ];
  for (const [text, pattern] of cases) {
    await using server = serve();
    await using client = listen(server.port);
    await send(server, text);
    assert.equal((await client.says(pattern)).state, "down");
    assert.deepEqual(client.sink.rejected, ["wrong_format"]);
  }
});

Deno.test("a web server is found out, although it waits to be spoken to", async () => {
  await using web = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response("map"));
  await using client = listen(web.addr.port, { limits: { suspectAfterMs: 10 } });
  assert.equal((await client.says(/web server.*30005/)).state, "down");
});

Deno.test("a silent 1090 feed is dead until it speaks again; a silent 978 feed is not", async () => {
  await using server = serve();
  await using uatServer = serve();
  await using uat = listen(uatServer.port, { tag: "978", limits: { deadAfterMs: 1 } });
  await uatServer.waitForClient();
  await using client = listen(server.port, { limits: { deadAfterMs: 300 } });
  assert.equal((await client.says(/dead: no frame or heartbeat/)).state, "down");
  assert.equal(uat.feed.status().state, "connected");
  await soon("a heartbeat to revive it", async () => {
    await server.send(bytesOf(beast("0000")));
    return client.feed.status().state === "connected";
  });
  assert.deepEqual([client.sink.hex, client.sink.rejected], [[], []]);
});

Deno.test("silence on a decoder's usual output is not put down to a wrong port", () => {
  const silent = new FeedReader(0, false, { frame() {}, reject() {}, uplink() {} });
  const adviceFor = (port) => describeNoFrames(silent, { host: "pi", port, tag: "1090" });
  assert.deepEqual([30002, 30005, 30978].map(adviceFor), [null, null, null]);
  assert.match(adviceFor(4000), /^nothing has arrived yet/);
  assert.match(adviceFor(30004), /usually the decoder's Beast input/);
});

Deno.test("a stop still parses what the socket has received", async () => {
  await using server = serve();
  await using client = listen(server.port);
  await server.waitForClient();
  const sent = server.send(bytesOf(...Array(20_000).fill(beast(LONG))));
  await soon("the first frame", () => client.sink.hex.length > 0);
  await sent;
  await server.send(bytesOf(...Array(2_000).fill(beast(SHORT))));
  await client.stop();
  assert.equal(client.sink.hex.length, 22_000);
});

Deno.test("frames that are sent one at a time all arrive, in order, through a gatherer", async () => {
  const gatherer = new Gatherer(40);
  const afterRead = gatherer.afterRead.bind(gatherer);
  let bytesRead = 0;
  gatherer.afterRead = (bytes) => (bytesRead += bytes, afterRead(bytes));
  await using server = serve();
  await using client = listen(server.port, { gatherer });
  const frames = Array.from({ length: 60 }, (_, at) => at % 3 ? SHORT : LONG);
  for (const frame of frames) {
    await send(server, beast(frame));
    await sleep(0);
  }
  await soon("every frame", () => client.sink.hex.length === frames.length);
  assert.deepEqual(client.sink.hex, frames);
  assert.equal(bytesRead, bytesOf(...frames.map((frame) => beast(frame))).length);
});

Deno.test("a feed that never pauses starves neither timers nor a stop", async () => {
  await using server = serve();
  await using client = listen(server.port, { sink: { frame() {}, reject() {}, uplink() {} } });
  await server.waitForClient();
  const burst = bytesOf(...Array(20_000).fill(beast(LONG)));
  const flooding = (async () => {
    while (server.clients > 0) await server.send(burst);
  })();
  await soon("many frames", () => client.feed.status().frames > 200_000);
  await client.stop();
  await flooding;
  assert.equal(client.feed.status().state, "down");
});

testWith(["dump1090"], "each port of a real dump1090 is read, or named for what it is", async () => {
  await using decoder = await startDump1090();
  const { beastIn, beastOut, avrIn, avrOut, baseStation } = decoder.ports;
  await using fromBeast = listen(beastOut);
  await using fromAvr = listen(avrOut);
  await using fromBaseStation = listen(baseStation);
  await using fromInput = listen(beastIn, { limits: { suspectAfterMs: 10 } });
  using input = await Deno.connect({ hostname: "127.0.0.1", port: avrIn });
  await soon("frames on every output", async () => {
    await input.write(bytesOf(`*${LONG};\n`));
    return fromBeast.sink.hex[0] && fromAvr.sink.hex[0] &&
      /BaseStation/.test(fromBaseStation.feed.status().detail);
  });
  assert.deepEqual([fromBeast.sink.hex[0], fromBeast.feed.status().format], [LONG, "beast"]);
  assert.deepEqual([fromAvr.sink.hex[0], fromAvr.feed.status().format], [LONG, "avr"]);
  await fromInput.says(/input port/);
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { rate, RecentDelay } from "../../../lib/relay/availability.ts";
import { FailureFile } from "../../../lib/relay/broker/failure_file.ts";
import { LinePipe } from "../../../lib/relay/broker/pipe.ts";
import { parseIndex } from "../../../lib/relay/indices.ts";
import { MAX_NESTING, parsePosting } from "../../../lib/relay/posting.ts";
import { DISK_RESERVE_BYTES, MessageStore, StoreFull } from "../../../lib/relay/store/message_store.ts";
import { tempFolder } from "../../support/temp.ts";

const parse = (text: string, maxMessages = 10) => parsePosting(new TextEncoder().encode(text), maxMessages);

Deno.test("a post is split into one line for each message, with every digit kept", () => {
  const body =
    '\uFEFF{"messages": [\r\n 12345678901234567890, 1e999, 1.50, null, "a\\nb,[\\"", {"__proto__":\n[1,2]}],' +
    '"topic": "t"}';
  assert.deepEqual(parse(body, 6).messages, [
    "12345678901234567890",
    "1e999",
    "1.50",
    "null",
    '"a\\nb,[\\""',
    '{"__proto__":[1,2]}',
  ]);
  assert.throws(() => parse(body, 5), { status: 413, message: /limit of 5 messages/ });
});

Deno.test("a message keeps the text that was posted, whatever surrounds it", () => {
  const messages = [
    '{"b":1,"2":1,"1":1}',
    '{"a":1.0, "a":2}',
    "-0",
    '"\\u00e9\\/\\\\"',
    '{"messages":[1,2]}',
    "[ ]",
  ];
  const body = `{"messages":[0],"note":"messages","m\\u0065ssages":[${
    messages.join(" ,\t")
  }],"more":[7],"topic":"t"}`;
  assert.deepEqual(parse(body).messages, messages);
  assert.deepEqual(parse('{"topic":"t","messages":[ ]}').messages, []);
});

Deno.test("nesting is allowed up to its limit, and a body in another encoding is refused", () => {
  const nested = (levels: number) => `{"topic":"t","messages":[${"[".repeat(levels)}${"]".repeat(levels)}]}`;
  assert.equal(parse(nested(MAX_NESTING)).messages.length, 1);
  assert.throws(() => parse(nested(MAX_NESTING + 1)), { status: 400, message: /nesting limit of 64/ });
  assert.throws(() => parsePosting(Uint8Array.of(0x22, 0xe9, 0x22), 1), {
    status: 400,
    message: /not UTF-8/,
  });
});

Deno.test("lines far longer than the pipe's buffer arrive whole among many writers and readers", async () => {
  const pipe = await LinePipe.create(join(tempFolder(), "pipe"));
  assert(Deno.statSync(pipe.path).isFifo);
  const received: string[] = [];
  const readers = [1, 2, 3].map(async () => {
    for (let lines; (lines = await pipe.take(2));) received.push(...lines);
  });
  const sent = Array.from(
    { length: 30 },
    (_, at) => `${at}:${"é✈\u2028".repeat(at % 3 === 0 ? 40_000 : at)}`,
  );
  await Promise.all(sent.map((line) => pipe.write([line])));
  await pipe.end();
  await Promise.all(readers);
  await pipe.remove();
  assert.deepEqual(received, sent);
});

Deno.test("the failure files stay under their cap, and keep the latest", () => {
  const failures = new FailureFile(join(tempFolder(), "failures.ndjson"), 2_000);
  failures.dump("t", Array.from({ length: 200 }, (_, at) => String(at)), "no store");
  failures.dump("t", [JSON.stringify("x".repeat(5_000))], "no store");
  assert(failures.bytes > 900 && failures.bytes <= 2_000);
  const text = Deno.readTextFileSync(`${failures.path}.1`) + Deno.readTextFileSync(failures.path);
  const [small, large] = text.trim().split("\n").slice(-2).map((line) => JSON.parse(line));
  assert.deepEqual([small.message, small.reason, large.omitted_bytes], [199, "no store", 5_002]);
});

Deno.test("availability falls as a store fills or slows, and recovers once it has rested", () => {
  assert.deepEqual([rate(1, 0), rate(0.5, 100), rate(1, 1_000), rate(0.5, 500), rate(-1, 0)], [
    1,
    0.5,
    0.25,
    0.25,
    0,
  ]);
  const delay = new RecentDelay();
  for (let commit = 0; commit < 20; commit++) delay.record(1_000, 0);
  assert(rate(1, delay.at(0)) < 0.3);
  assert.equal(rate(1, delay.at(30_000)), 1);
});

Deno.test("a store takes all of a post or none, and frees the room of what is removed", async () => {
  const store = new MessageStore(join(tempFolder(), "store.db"), 200);
  const indices = await store.add({ topic: "t", messages: ["1", "2"] });
  await assert.rejects(store.add({ topic: "t", messages: ["3", "4"] }), StoreFull);
  assert.deepEqual(store.topics().map((it) => [it.topic, it.depth]), [["t", 2]]);
  const future = `${store.series}-${parseIndex(indices[1]).number + 1}`;
  assert.deepEqual(await store.remove([...indices, future, "other"]), 2);
  assert.deepEqual(store.latestRemoved.after(0).indices, indices);
  assert.deepEqual([store.totals().bytes, store.topics(), store.removed.size], [0, [], 1]);
  store.close();
});

Deno.test("a store leaves room on its disk, and uses the pages of removed messages again", async () => {
  let freeBytes = DISK_RESERVE_BYTES + 150_000;
  const store = new MessageStore(join(tempFolder(), "store.db"), 1e9, undefined, () => freeBytes);
  const add = (length: number) => store.add({ topic: "t", messages: ["1".repeat(length)] });
  assert.equal(store.roomBytes, 150_000);
  const indices = await add(100_000);
  freeBytes = DISK_RESERVE_BYTES;
  await assert.rejects(add(80_000), { name: "StoreFull", message: /disk/ });
  await store.remove(indices);
  assert.equal((await add(80_000)).length, 1);
  store.close();
});

Deno.test("a store that is restored from a backup uses no index again", async () => {
  const [path, backup] = ["store.db", "backup.db"].map((name) => join(tempFolder(), name));
  new MessageStore(path, 1_000).close();
  Deno.copyFileSync(path, backup);
  const indices = [];
  for (const file of [path, backup]) {
    const store = new MessageStore(file, 1_000);
    indices.push(...await store.add({ topic: "t", messages: ["1"] }));
    store.close();
  }
  assert.equal(parseIndex(indices[0]).series, parseIndex(indices[1]).series);
  assert.notEqual(indices[0], indices[1]);
});

import assert from "node:assert/strict";
import { movedShare } from "../../../lib/fleet/retire.ts";
import { processorName } from "../../../lib/protocol/names.ts";
import { Random } from "../../../lib/simulator/random.ts";
import { ConfirmedSender } from "../../../lib/transport/amqp/confirms.ts";
import { withSession } from "../../../lib/transport/amqp/link.ts";
import {
  bindToFrames,
  declareFramesExchange,
  declareQueue,
  unbindFromFrames,
} from "../../../lib/transport/amqp/topology.ts";
import { startRabbitMq } from "../../support/servers.ts";
import { settingsFrom } from "../../support/settings.ts";
import { testWith } from "../../support/test.ts";
import { until } from "../../support/wait.ts";

const FIVE = [1, 2, 3, 4, 5];
const ADDRESSES = (() => {
  const random = new Random(1);
  const drawn = new Set();
  while (drawn.size < 5_000) {
    drawn.add(random.integer(0, 0xffffff).toString(16).toUpperCase().padStart(6, "0"));
  }
  return [...drawn];
})();

/** Publishes a message for each address, and returns the processor that each one reached. */
function placement(settings) {
  return withSession(settings, "test", async (session) => {
    const placed = new Map();
    const channel = await session.channel();
    for (const id of FIVE) {
      await channel.consume(processorName(id), ({ fields }) => placed.set(fields.routingKey, id), {
        noAck: true,
      });
    }
    const sender = await ConfirmedSender.open(session);
    await sender.send(
      { exchange: "skyfollower-adsb" },
      ADDRESSES.map((key) => ({ key, body: new Uint8Array(1) })),
    );
    await until("every message", () => placed.size === ADDRESSES.length);
    return placed;
  });
}

testWith(
  ["rabbitmq"],
  "a resize moves the share of 5,000 aircraft that the table and `retire` say",
  async () => {
    await using broker = await startRabbitMq();
    const settings = settingsFrom(broker.env);
    const change = (unbind, bind) =>
      withSession(settings, "test", async (session) => {
        await declareFramesExchange(session, "classic");
        for (const id of FIVE) await declareQueue(session, processorName(id), "classic");
        for (const id of unbind) await unbindFromFrames(session, processorName(id));
        for (const id of bind) await bindToFrames(session, processorName(id));
      }).then(() => placement(settings));

    const four = await change([], [1, 2, 3, 4]);
    const five = await change([], [5]);
    /** Where the aircraft that are not where they were among five have gone. */
    const moved = (what, placed, expectedShare) => {
      const elsewhere = ADDRESSES.filter((address) => placed.get(address) !== five.get(address));
      const share = elsewhere.length / ADDRESSES.length;
      console.log(`${what}: ${(100 * share).toFixed(1)}% moved`);
      // Three standard deviations of a sample of 5,000.
      assert(Math.abs(share - expectedShare) <= (expectedShare === 0 ? 0 : 0.021), `${what}: ${share}`);
      return elsewhere;
    };

    assert(moved("add the fifth", four, 0.2).every((address) => five.get(address) === 5));
    moved("all restart, in another order", await change([], [3, 5, 1, 4, 2]), 0);

    await broker.restart();
    moved("kill and restart the broker", await placement(settings), 0);

    const withoutLast = await change([5], []);
    const spread = Map.groupBy(
      moved("remove the last", withoutLast, movedShare(4, 5)),
      (it) => withoutLast.get(it),
    );
    for (const id of [1, 2, 3, 4]) assert(Math.abs(spread.get(id).length / ADDRESSES.length - 0.05) < 0.01);

    for (const id of [1, 2, 3, 4]) {
      await withSession(settings, "test", async (session) => {
        for (const each of FIVE) await unbindFromFrames(session, processorName(each));
        for (const each of FIVE) await bindToFrames(session, processorName(each));
      });
      moved(`remove number ${id} of 5`, await change([id], []), movedShare(id - 1, 5));
    }
  },
);

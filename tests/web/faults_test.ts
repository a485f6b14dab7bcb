/** What every role's console shows under each fault. A row runs alone with `--filter`. */
import assert from "node:assert/strict";
import { ADSB_TOPIC, encodeAdsbMessage } from "../../lib/relay/adsb.ts";
import { flying, Sky } from "../lib/tracking/sky.ts";
import { plainClient } from "../support/plain_client.ts";
import { shared, testWith } from "../support/test.ts";
import { until } from "../support/wait.ts";
import { ROLES, startWatchedFleet, SUPERVISED } from "./watched_fleet.ts";

const fleet = shared(startWatchedFleet);

interface Fault {
  name: string;
  /** Breaks something, and returns what mends it. */
  cause(fleet): Promise<() => unknown>;
  /** The role whose own console is gone. */
  gone?: string;
  /** What every other console lists as a problem. */
  named: RegExp;
  /** What every other console's pipeline and tiles must show, and must not. */
  shown?: RegExp[];
  never?: RegExp[];
  /** A queue that fills. Each console must give its depth as the broker does. */
  fills?: [queue: string, unit: string];
  /** The roles whose /readyz must fail. Every other role's must not, unless `othersMayFail`. */
  unready?: string[];
  othersMayFail?: boolean;
  /** What the Fleet page must show. */
  listed?: RegExp;
  /** What the webhook on the relay is told. */
  alert?: RegExp;
}

const killed = (server) => async (fleet) => {
  await fleet[server].kill();
  return () => fleet[server].start();
};

function freeze({ child }) {
  child.signal("SIGSTOP");
  return () => child.signal("SIGCONT");
}

const hung = (server) => (fleet) => Promise.resolve(freeze(fleet[server]));

const denied = (method) => ({ policy }) => {
  policy.denied = method;
  return Promise.resolve(() => policy.denied = "");
};

const FLIGHTS_PASS = /[1-9][\d,.]* flights\/h/;
const NO_BROKER = {
  shown: [/Broker Unavailable/, /Messages: not known Flights: not known/],
  never: [/\d (messages?|flights?) queued/, /RabbitMQ Available/, FLIGHTS_PASS],
};
const NO_ARCHIVE = {
  shown: [/Archiver (here )?Spooling [1-9]\d* flights? on disk 0 flights\/h S3 Un/],
  unready: ["archiver"],
};
const NO_REDIS = { named: /Redis unreachable for/, shown: [/No Redis/], unready: ["processor", "archiver"] };

const SERVER_FAULTS: Fault[] = [
  {
    name: "the archive is unwritable",
    cause: denied("PUT"),
    named: /S3 unavailable for .*flights? safe on disk.*needs s3:PutObject/,
    listed: /archiver S3 unavailable .*? Held up \d+ \w+ 0 flights\/h/,
    alert: /needs s3:PutObject/,
    ...NO_ARCHIVE,
  },
  {
    name: "the archive is unreadable",
    cause: denied("GET"),
    named: /S3 unavailable for .*needs s3:GetObject/,
    ...NO_ARCHIVE,
  },
  {
    name: "MinIO is killed",
    cause: killed("minio"),
    named: /S3 unreachable for .*flights? safe on disk/,
    ...NO_ARCHIVE,
  },
  {
    name: "MinIO hangs",
    cause: hung("minio"),
    named: /Archiving has stalled for .*The archive does not answer|S3 unreachable for .*does not answer/,
    shown: [/[1-9]\d* flights? on disk 0 flights\/h S3 Un/],
    unready: ["archiver"],
  },
  { name: "Valkey is killed", cause: killed("redis"), ...NO_REDIS },
  { name: "Valkey hangs", cause: hung("redis"), ...NO_REDIS },
  {
    name: "RabbitMQ hangs",
    cause: hung("broker"),
    named: /RabbitMQ (has not answered|unreachable) for/,
    unready: ["receiver"],
    othersMayFail: true,
    ...NO_BROKER,
  },
  {
    name: "RabbitMQ is killed",
    cause: killed("broker"),
    named: /RabbitMQ unreachable for/,
    unready: ["receiver", "processor", "archiver", "bridge", "agent"],
    ...NO_BROKER,
  },
];

/** What each role's absence shows, however the role went. */
const ABSENT = {
  receiver: { never: [/Receiver (here )?Running/, /Connected/, /\d frames? on disk/] },
  processor: { shown: [/ID 1 down/, /0 of 1 running/], never: [/\d aircraft tracked/, FLIGHTS_PASS] },
  archiver: { shown: [/Archive Unknown/], never: [/Archiver Running/, /since start/] },
  relay: { never: [/Relay (Running|Reachable)/], unready: ["store", "bridge"] },
  store: { never: [/Store (Running|Reachable)/], unready: ["relay"] },
  bridge: { never: [/Bridge Running/], unready: [] },
  agent: {},
};
const FILLS = {
  processor: ["skyfollower-message-processor-1", "message"],
  archiver: ["archive", "flight"],
};
const DELETED = {
  receiver: /The fleet has no receiver/,
  processor: /Processor 1 is not running/,
  archiver: /The fleet has no archiver; \d+ flights? safe in RabbitMQ/,
  relay: /A relay unreachable for/,
  store: /The pool of stores unavailable for/,
  bridge: /Bridging has stalled for .*1 message waiting.*Check that a bridge runs/,
};

/** A relay without a bridge may be serving other programs. It is at fault once a station's frames wait in it. */
async function postAsAStation({ urlOf }) {
  const [{ bytes }] = new Sky().hear(flying(0, 2)).batches;
  const body = `{"topic":"${ADSB_TOPIC}","messages":[${encodeAdsbMessage({ key: "4CA123", body: bytes })}]}`;
  const headers = { "content-type": "application/json" };
  const response = await fetch(`${urlOf("relay")}/messages`, { method: "POST", body, headers });
  assert(response.ok, await response.text());
}

const deleted = (role): Fault => ({
  name: `the ${role} is deleted`,
  async cause(fleet) {
    await fleet.remove(role);
    if (role === "bridge") await postAsAStation(fleet);
    return () => fleet.restore(role);
  },
  gone: role,
  named: DELETED[role],
  fills: FILLS[role],
  ...ABSENT[role],
});

const nameOf = (role) => role === "processor" ? "Processor 1 is not running.*The processor" : `${role}\\S*`;

const stopped = (role): Fault => ({
  name: `the ${role} is stopped`,
  async cause({ unsupervised }) {
    // An agent takes its children with it.
    if (role === "agent") { for (const name of SUPERVISED) await unsupervised(name); }
    const process = await unsupervised(role);
    await process.stop();
    return () => process.restart();
  },
  gone: role,
  named: new RegExp(`${nameOf(role)} has stopped`),
  fills: FILLS[role],
  ...ABSENT[role],
});

const frozen = (role): Fault => ({
  name: `the ${role} hangs`,
  cause: async ({ unsupervised }) => freeze(await unsupervised(role)),
  gone: role,
  named: new RegExp(`${nameOf(role)} has timed out, and was last heard`),
  listed: /Timed out \d+ \w+ – – – – –/,
  ...ABSENT[role],
  // The broker does not count what it has handed to a consumer that has hung.
  never: [...ABSENT[role].never ?? [], ...FILLS[role] ? [new RegExp(`\\b0 ${FILLS[role][1]}s queued`)] : []],
});

async function read({ page }) {
  const [bar, problems, tiles, pipeline] = await page.evaluate(() =>
    [".bar .badge", "[aria-label=Problems]", ".tiles", "[aria-label=Pipeline]"].map((selector) =>
      document.querySelector<HTMLElement>(selector)?.innerText.replace(/\s+/g, " ").trim() ?? ""
    )
  );
  return { bar, problems, figures: `${tiles} ${pipeline}` };
}

/** Waits until `check` passes for each of these consoles in one round. */
function onEach({ tabs }, roles, what, check) {
  return until(what, async () => {
    for (const role of roles) {
      const seen = await read(tabs[role]);
      await Promise.try(check, seen, role).catch((error) => {
        throw new Error(`${role}: ${error.message.split("\n")[0]}\n${JSON.stringify(seen, null, 1)}`);
      });
    }
    return true;
  }, { intervalMs: 250 });
}

async function isReady({ get }, role) {
  const response = await get(role, "/readyz");
  await response.body.cancel();
  return response.ok;
}

async function untilAllIsWell(fleet) {
  const archived = async () => (await fleet.statusOf("archiver")).counters.flights_archived;
  const before = await archived();
  await until("a flight to be archived", async () => await archived() > before, { intervalMs: 250 });
  await onEach(fleet, ROLES, "every console to say Healthy", async ({ bar }, role) => {
    assert.equal(bar, "Healthy");
    assert(await isReady(fleet, role), "it is not ready");
  });
}

/** A figure is a moment old, so it must lie between the broker's counts from before and after it was read. */
async function checkDepth(fleet, roles, [queue, unit]) {
  await using client = await plainClient(fleet.broker.url);
  const depth = async () => (await client.channel.checkQueue(queue)).messageCount;
  const before = await until("the queue to fill", depth);
  let most = 0;
  await onEach(fleet, roles, `the depth of ${queue}`, ({ figures }) => {
    const shown = Number(new RegExp(`(\\d+) ${unit}s? queued`).exec(figures)?.[1]);
    assert(shown >= before, `it shows ${shown} of at least ${before}`);
    most = Math.max(most, shown);
  });
  assert(most <= await depth());
}

async function checkFleetPage({ page, follow }, listed) {
  await follow("Fleet");
  try {
    await until("the Fleet page to agree", async () => {
      assert.match(
        (await page.getByRole("region", { name: "Node attic" }).innerText()).replace(/\s+/g, " "),
        listed,
      );
      return true;
    });
  } finally {
    await follow("Overview");
  }
}

async function checkFault(
  fleet,
  { gone, named, shown = [], never = [], unready, othersMayFail, fills, listed }: Fault,
) {
  const roles = ROLES.filter((role) => role !== gone);
  await onEach(fleet, roles, "every console to tell the truth", async ({ bar, problems, figures }, role) => {
    assert.match(bar, /^\d+ problems?$/);
    assert.match(problems, named);
    for (const pattern of shown) assert.match(figures, pattern);
    for (const pattern of never) assert.doesNotMatch(figures, pattern);
    if (unready?.includes(role)) assert(!await isReady(fleet, role), "it is ready");
    else if (!othersMayFail) assert(await isReady(fleet, role), "it is not ready");
    assert.match(
      await (await fleet.get(role, "/metrics")).text(),
      /^skyfollower_health\{state="healthy"\} 0$/m,
    );
  });
  if (listed) await checkFleetPage(fleet.tabs[roles[0]], listed);
  if (fills) await checkDepth(fleet, roles, fills);
  if (gone) {
    await onEach(fleet, [gone], "its own console to notice", ({ bar }) => assert.equal(bar, "No contact"));
  }
}

const FAULTS = [
  ...SERVER_FAULTS,
  ...SUPERVISED.map(deleted),
  ...ROLES.flatMap((role) => [stopped(role), frozen(role)]),
];
let isWell = false;

for (const fault of FAULTS) {
  testWith(
    ["chromium", "rabbitmq", "redis", "minio"],
    `every console tells the truth when ${fault.name}`,
    async () => {
      const running = await fleet();
      if (!isWell) await untilAllIsWell(running);
      isWell = false;
      if (fault.alert) {
        await until(
          "earlier troubles to end",
          async () => (await running.statusOf("relay")).detail.alerts.episodes.length === 0,
        );
      }
      const mend = await fault.cause(running);
      try {
        await checkFault(running, fault);
        if (fault.alert) {
          await until("the alert", () => running.hooks.on("/").some(({ text }) => fault.alert.test(text)));
        }
      } finally {
        await mend();
      }
      await untilAllIsWell(running);
      isWell = true;
      // A console that is gone cannot be fetched from, and a role without its peers answers 503.
      for (const tab of Object.values(running.tabs)) tab.assertClean(/Failed to load resource/);
    },
  );
}

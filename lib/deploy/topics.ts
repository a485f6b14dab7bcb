/** What each role is asked, a subject at a time. Each subject's connection is tried before the next. */
import { checkFeeds } from "../doctor/feeds.ts";
import type { Finding } from "../doctor/finding.ts";
import { checkBroker, checkBucket, checkMqttBroker, checkRedis, checkRelays } from "../doctor/servers.ts";
import { WITHOUT_REDIS } from "../doctor/settings.ts";
import { type Settings, settingsNamed } from "../runtime/settings/table.ts";
import { accountKindOf } from "./accounts.ts";
import type { Answers } from "./answers.ts";
import type { InstanceRole } from "./roles.ts";

interface Topic {
  /** The beginnings of the names of its settings. */
  prefixes: string[];
  ask(answers: Answers, role: InstanceRole): Promise<unknown>;
  check?(settings: Settings, role: InstanceRole): Promise<Finding[]>;
}

const feeds: Topic = {
  prefixes: ["RECEIVER_SOURCES"],
  ask: (answers) => answers.ask("RECEIVER_SOURCES"),
  check: checkFeeds,
};

const position: Topic = {
  prefixes: ["LATITUDE", "LONGITUDE"],
  async ask(answers): Promise<void> {
    if (await answers.ask("LATITUDE")) await answers.ask("LONGITUDE", { required: true });
    else answers.clear("LONGITUDE");
  },
};

const broker: Topic = {
  prefixes: ["RABBITMQ_"],
  async ask(answers): Promise<void> {
    const byUrl = answers.get("RABBITMQ_URL") !== "";
    if (byUrl) await answers.ask("RABBITMQ_URL");
    else {
      await answers.ask("RABBITMQ_HOST", { required: true });
      await answers.ask("RABBITMQ_PORT");
    }
    await answers.ask("RABBITMQ_USERNAME");
    await answers.ask("RABBITMQ_PASSWORD");
  },
  check: (settings, role) => checkBroker(settings, role !== "archiver", accountKindOf(role)),
};

const redis: Topic = {
  prefixes: ["REDIS_"],
  async ask(answers): Promise<void> {
    if (answers.get("REDIS_URL")) await answers.ask("REDIS_URL");
    else if (await answers.ask("REDIS_HOST")) await answers.ask("REDIS_PORT");
    else return answers.dialog.tell("warning", WITHOUT_REDIS);
    await answers.ask("REDIS_PASSWORD");
  },
  check: checkRedis,
};

const bucket: Topic = {
  prefixes: ["S3_", "AWS_"],
  async ask(answers): Promise<void> {
    // A shell often holds AWS keys that are meant for something else.
    if (!await answers.ask("S3_BUCKET")) return answers.clear(...settingsNamed("AWS_"));
    const ownService = await answers.ask("AWS_ENDPOINT_URL") !== "";
    await answers.ask("AWS_DEFAULT_REGION");
    if (await answers.ask("AWS_ACCESS_KEY_ID", { required: ownService })) {
      await answers.ask("AWS_SECRET_ACCESS_KEY", { required: true });
    } else answers.clear("AWS_SECRET_ACCESS_KEY");
  },
  check: checkBucket,
};

const mqtt: Topic = {
  prefixes: ["MQTT_"],
  async ask(answers): Promise<void> {
    if (!await answers.ask("MQTT_HOST")) return answers.clear("MQTT_PORT", "MQTT_USERNAME", "MQTT_PASSWORD");
    await answers.ask("MQTT_PORT");
    if (await answers.ask("MQTT_USERNAME")) await answers.ask("MQTT_PASSWORD");
    else answers.clear("MQTT_PASSWORD");
  },
  check: checkMqttBroker,
};

const relays: Topic = {
  prefixes: ["RELAY_"],
  async ask(answers, role): Promise<void> {
    await answers.ask("RELAY_URLS", { required: true });
    if (role !== "receiver") await answers.ask("RELAY_TOKEN");
    // A station gets the lesser token where there are both.
    else if (await answers.ask("RELAY_POST_TOKEN")) answers.clear("RELAY_TOKEN");
  },
  check: (settings, role) => checkRelays(settings, role === "receiver"),
};

const ownRelay: Topic = {
  prefixes: ["RELAY_"],
  async ask(answers): Promise<void> {
    await answers.ask("RELAY_URLS", {
      note: "Comma-separated addresses of other relays; blank for the first",
    });
    await answers.ask("RELAY_TOKEN", { generated: true });
    await answers.ask("RELAY_POST_TOKEN", { generated: true });
  },
  check: (settings) => checkRelays(settings, false),
};

const TOPICS: Record<Exclude<InstanceRole, "receiver">, Topic[]> = {
  standalone: [feeds, position, bucket, mqtt],
  processor: [broker, redis, position, mqtt],
  archiver: [broker, redis, bucket, mqtt],
  relay: [ownRelay],
  store: [relays],
  bridge: [relays, broker],
};

async function uplinkOf(answers: Answers): Promise<Topic> {
  if (answers.isSettled("RELAY_URLS")) return relays;
  const direct = answers.isSettled("RABBITMQ_HOST") || await answers.dialog.choose({
        message: "Where does this station send its frames?",
        flag: "--rabbitmq-host or --relay-urls",
        options: [
          { value: "broker", label: "to RabbitMQ" },
          { value: "relay", label: "to a relay", hint: "over HTTP, where RabbitMQ is out of reach" },
        ],
        offered: answers.get("RELAY_URLS") ? "relay" : "broker",
      }) === "broker";
  if (direct) answers.clear(...settingsNamed("RELAY_"));
  return direct ? broker : relays;
}

/** Asks, tries the connection, and lets the user mend a failure. */
async function settle(topic: Topic, answers: Answers, role: InstanceRole, tries: boolean): Promise<void> {
  const { dialog } = answers;
  await topic.ask(answers, role);
  while (tries && topic.check) {
    const findings = await topic.check(answers.settings, role);
    for (const { outcome, subject, text } of findings) dialog.tell(outcome, `${subject}: ${text}`);
    if (findings.every(({ outcome }) => outcome !== "failed")) return;
    const next = await dialog.choose({
      message: "What now?",
      flag: "--no-check",
      options: [
        { value: "change", label: "Change these answers" },
        { value: "retry", label: "Try again" },
        { value: "keep", label: "Keep them", hint: "the role keeps trying by itself" },
      ],
      offered: dialog.interactive ? "change" : "keep",
    });
    if (next === "keep") return;
    if (next === "change") {
      answers.reopen(settingsNamed(...topic.prefixes));
      await topic.ask(answers, role);
    }
  }
}

export async function askAbout(role: InstanceRole, answers: Answers, tries: boolean): Promise<void> {
  if (role === "receiver") await settle(feeds, answers, role, tries);
  for (const topic of role === "receiver" ? [await uplinkOf(answers), mqtt] : TOPICS[role]) {
    await settle(topic, answers, role, tries);
  }
}

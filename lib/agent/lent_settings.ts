/**
 * The installer keeps accounts, the bucket and relay tokens in each instance's own file, so that no other role gets
 * them. An added instance gets a copy of these lines from an instance of a similar role on the same node, its
 * lender, so that no secret crosses the bus.
 */
import { Unusable } from "../base/errors.ts";
import type { FleetInstance } from "../bus/types.ts";
import { isLoopback } from "../http/address.ts";
import { loadSettings } from "../runtime/settings/load.ts";
import { hasBroker } from "../transport/amqp/address.ts";
import { type Launcher, SERVER_SETTING, type Texts } from "./launch.ts";
import type { NodeLayout } from "./layout.ts";
import {
  installAdvice,
  type Lender,
  lendersInRoles,
  lendersOn,
  type Newcomer,
  only,
  type RoleName,
} from "./lenders.ts";
import { relaySettingsFor } from "./lent_relays.ts";

const BROKER_SETTING = /^RABBITMQ_/;
const ARCHIVE_LIMIT = /^ARCHIVE_/;
/** The installer's accounts that may not do a role's work. */
const UNFIT_ACCOUNT: Partial<Record<RoleName, RegExp>> = {
  archiver: /^skyfollower-(receiver|processor)$/,
  processor: /^skyfollower-(receiver|archiver)$/,
  receiver: /^skyfollower-archiver$/,
  bridge: /^skyfollower-archiver$/,
};

/** The lines that a new instance's file needs in order to work. Throws what this node cannot give it. */
export function lentSettings(layout: NodeLayout, launcher: Launcher, newcomer: Newcomer): Texts {
  const { spec, fleet } = newcomer;
  const common = launcher.commonSettings;
  const lenders = lendersOn(layout, common);
  const lent = {
    ...serversFor(spec.role, lenders),
    ...relaySettingsFor(newcomer, lenders, common),
  };
  const lack = lackOf(spec.role, launcher.settingsOf(spec, lent), fleet);
  if (lack !== null) throw new Unusable(lack);
  return lent;
}

function serversFor(role: RoleName, lenders: Lender[]): Texts {
  if (role === "relay" || role === "store") return {};
  // A bridge publishes frames, as a receiver does.
  const publishes = role === "receiver" || role === "bridge";
  const kin: RoleName[] = publishes ? [role, "receiver", "bridge"] : [role];
  const wanted = publishes ? BROKER_SETTING : SERVER_SETTING;
  const loans = lendersInRoles(lenders, kin).map(({ own }) => {
    // The archive's limits go with its bucket. An instance with a folder of its own is lent none.
    const limits = !publishes && own.S3_BUCKET ? only(own, ARCHIVE_LIMIT) : {};
    return { ...only(own, wanted), ...limits };
  });
  return loans.find((loan) => loan.S3_BUCKET) ?? loans.find((loan) => Object.keys(loan).length > 0) ?? {};
}

/** What the instance would lack with these settings, and how to provide it. Null when it lacks nothing. */
function lackOf(role: RoleName, environment: Texts, fleet: FleetInstance[]): string | null {
  const settings = loadSettings({ environment });
  const hasRelay = Boolean(settings.RELAY_URLS?.length);
  if ((role === "store" || role === "bridge") && !hasRelay) {
    return `a ${role} needs a relay, and this node knows none: add a relay first, or give its address (relay_urls)`;
  }
  if ((role === "relay" || role === "store") && !settings.RELAY_TOKEN && !isLoopback(settings.HTTP_HOST)) {
    return `a ${role} that other machines can reach needs the pool's RELAY_TOKEN, and this node does not have it. ` +
      installAdvice(role);
  }
  if (role in UNFIT_ACCOUNT && !(role === "receiver" && hasRelay)) {
    if (!hasBroker(settings)) return `this node has no RabbitMQ settings. ${installAdvice(role)}`;
    const account = URL.parse(settings.RABBITMQ_URL ?? "")?.username || settings.RABBITMQ_USERNAME;
    if (UNFIT_ACCOUNT[role]!.test(account)) {
      return `this node's RabbitMQ account, ${account}, may not do that role's work. ${installAdvice(role)}`;
    }
  }
  if (role !== "archiver" || settings.S3_BUCKET) return null;
  const others = fleet.filter((one) => one.role === "archiver");
  if (others.some(({ status }) => status?.dependencies.some(({ name }) => name === "S3"))) {
    return `the fleet archives to a bucket, and this node does not have its settings. ${installAdvice(role)}`;
  }
  const running = others.find(({ state }) => state === "Running" || state === "Suspended");
  return running
    ? `${running.instance} archives to its own folder, which a second archiver cannot share: ` +
      "move the fleet to a bucket first"
    : null;
}

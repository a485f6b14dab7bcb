/**
 * Home Assistant's sensors and button for the whole station or fleet.
 *
 * Invariant: only the instance that keeps the archive publishes them, and no state is retained. So when nobody
 * keeps the archive, the sensors expire and show nothing stale.
 */
import { messageOf } from "../base/errors.ts";
import { sceneOf } from "../health/fleet_view.ts";
import type { Sky } from "../protocol/console.ts";
import { log } from "../runtime/log.ts";
import { keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { stationOf } from "../runtime/settings/load.ts";
import { Doorbell } from "../runtime/wait.ts";
import { FlightsToday } from "./flights_today.ts";
import { answerPresses } from "./loud_button.ts";
import { MQTT_SETTING_NAMES, MqttConnections, type MqttLink } from "./mqtt.ts";
import { SKY_TOPICS, skyDiscovery } from "./sky_discovery.ts";
import { isSkyKnown, type SkyState, skyStateOf, UNKNOWN_SKY } from "./sky_state.ts";
import { styleOf } from "./style.ts";

const PUBLISH_EVERY_MS = 5_000;

async function readSky(role: Role): Promise<SkyState> {
  const sky = await role.api.ask<Sky>("/api/console/aircraft");
  const { settings } = role;
  const nowMs = Date.now();
  if (!isSkyKnown(sky, sceneOf(role.readings(), role.fleetView()), nowMs)) return UNKNOWN_SKY;
  const { units } = styleOf(settings);
  return skyStateOf(sky, { station: stationOf(settings), elevationFt: settings.ELEVATION_FT, units, nowMs });
}

/** Publishes until the link is closed. */
function publishSky(role: Role, link: MqttLink, isActive: () => boolean, doorbell: Doorbell): void {
  const signal = AbortSignal.any([role.signal, link.signal]);
  const count = new FlightsToday(role);
  const repeat = (step: () => Promise<void>, doorbell?: Doorbell): void => {
    const loop = keepRunning(() => link.connected && isActive() ? step() : "idle", {
      signal,
      idleMs: PUBLISH_EVERY_MS,
      doorbell,
      onError(error): void {
        // The link reports a lost connection itself.
        if (!link.connected || signal.aborted) return;
        log.warnRarely(`Home Assistant's sensors of the sky are not up to date: ${messageOf(error)}`);
      },
    });
    role.onStop(() => loop);
  };

  const countBell = new Doorbell();
  let announcedState = "";
  repeat(async () => {
    const { units } = styleOf(role.settings);
    // Discovery is sent again for new units, and after a new connection, since the broker may have lost retained
    // messages.
    const discoveryState = `${link.connections} ${units.system}`;
    if (discoveryState !== announcedState) {
      const messages = [...skyDiscovery(link.device, units, role.consoleUrl)];
      await Promise.all(messages.map(([topic, text]) => link.publish(topic, text, true, signal)));
      announcedState = discoveryState;
    }
    const state = { ...await readSky(role), flights_today: count.flights };
    await link.publish(SKY_TOPICS.state, JSON.stringify(state), false, signal);
  }, doorbell);
  // Counting has a loop of its own, since a count waits for its turn behind the archive's searches.
  repeat(async () => {
    if (await count.countIfDue()) doorbell.ring();
  }, countBell);
  link.whenConnected(() => [doorbell, countBell].forEach((bell) => bell.ring()));
  answerPresses(role, link, isActive);
}

/** For a role that keeps the archive. `isActive` must be true in at most one instance of a fleet. */
export function attachSkySensors(role: Role, isActive: () => boolean): void {
  const doorbell = new Doorbell();
  const start = (): void => {
    const link = MqttConnections.of(role).links.find(({ device }) => device.role === "archiver");
    if (link) publishSky(role, link, isActive, doorbell);
  };
  start();
  role.onChange(MQTT_SETTING_NAMES, start);
  role.onChange(["UNITS", "LATITUDE", "LONGITUDE", "ELEVATION_FT"], () => doorbell.ring());
}

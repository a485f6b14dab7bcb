import { messageOf } from "../base/errors.ts";
import type { FeedStatus } from "../protocol/status.ts";
import { log } from "../runtime/log.ts";
import { discoveryTopic, statisticTopic } from "./devices.ts";
import type { MqttLink } from "./mqtt.ts";
import { feedKeyOf, feedStatisticNames } from "./statistics.ts";

/**
 * Takes the sensors of a receiver's former feeds out of Home Assistant, which removes a sensor when its retained
 * discovery message is emptied. The broker's retained values tell which feeds there were, whichever release sent them.
 */
export function clearRemovedFeeds(link: MqttLink, feeds: readonly FeedStatus[]): void {
  const { device } = link;
  const topicsOf = (feedKey: string): string[] =>
    feedStatisticNames(feedKey).flatMap((
      name,
    ) => [discoveryTopic(device, name), statisticTopic(device, name)]);
  const inUse = new Set(feeds.flatMap((feed) => topicsOf(feedKeyOf(feed))));
  const complain = (error: unknown): void =>
    log.warnRarely(`the sensors of removed feeds stay in Home Assistant for now: ${messageOf(error)}`);

  const clear = async (key: string): Promise<void> => {
    // A former feed is found by its `_connected` value. That topic is cleared last, so an interrupted sweep is repeated.
    for (const topic of topicsOf(key)) if (!inUse.has(topic)) await link.publish(topic, "", true);
  };
  link.hearRetained(`${device.root}/statistic/+`, (topic) => {
    const key = /\/([^/]+_\d+)_connected$/.exec(topic)?.[1];
    if (key) clear(key).catch(complain);
  }).catch(complain);
}

/** The topics of the sky's sensors and button, and the messages that make Home Assistant create them. */
import type { Units } from "../protocol/units.ts";
import { type Device, entityConfig, TOPIC_ROOT } from "./devices.ts";

export const SKY_TOPICS = {
  state: `${TOPIC_ROOT}/sky/state`,
  press: `${TOPIC_ROOT}/sky/loud/press`,
  answer: `${TOPIC_ROOT}/sky/loud/answer`,
};
export const PRESS_PAYLOAD = "PRESS";
/** Home Assistant shows a sensor as unavailable when nobody has published the state for this long. */
const EXPIRE_SECONDS = 30;

type Entity = [component: "sensor" | "button", key: string, name: string, config: Record<string, unknown>];

function skySensor(key: string, name: string, config: Record<string, unknown>): Entity {
  // The template turns a null into "None", which Home Assistant reads as unknown.
  const source = { state_topic: SKY_TOPICS.state, value_template: `{{ value_json.${key} }}` };
  return ["sensor", key, name, { ...source, expire_after: EXPIRE_SECONDS, ...config }];
}

function lengthConfig(units: Units, measure: "distance" | "height"): Record<string, unknown> {
  const { symbol, decimals } = units.of(measure);
  return {
    device_class: "distance",
    state_class: "measurement",
    unit_of_measurement: symbol === "NM" ? "nmi" : symbol,
    suggested_display_precision: decimals,
  };
}

function entitiesIn(units: Units): Entity[] {
  return [
    skySensor("aircraft_in_view", "Aircraft in view", {
      state_class: "measurement",
      unit_of_measurement: "aircraft",
      icon: "mdi:radar",
    }),
    skySensor("nearest_aircraft", "Nearest aircraft", {
      json_attributes_topic: SKY_TOPICS.state,
      json_attributes_template: "{{ value_json.nearest | tojson }}",
      icon: "mdi:airplane",
    }),
    skySensor("nearest_distance", "Nearest aircraft distance", lengthConfig(units, "distance")),
    skySensor("nearest_height", "Nearest aircraft height", lengthConfig(units, "height")),
    skySensor("flights_today", "Flights today", {
      state_class: "total_increasing",
      unit_of_measurement: "flights",
      icon: "mdi:counter",
    }),
    ["button", "that_was_loud", "That was loud", {
      command_topic: SKY_TOPICS.press,
      payload_press: PRESS_PAYLOAD,
      icon: "mdi:volume-high",
    }],
    ["sensor", "loud_aircraft", "Loud aircraft", {
      state_topic: SKY_TOPICS.answer,
      value_template: "{{ value_json.text }}",
      json_attributes_topic: SKY_TOPICS.answer,
      icon: "mdi:airplane-alert",
    }],
  ];
}

/** The discovery messages, by topic. The entities form a device of their own, which is available while `archive` is. */
export function skyDiscovery(archive: Device, units: Units, consoleUrl: string | null): Map<string, string> {
  const device = { ...archive, id: `${TOPIC_ROOT}_sky`, name: "SkyFollower Sky" };
  return new Map(
    entitiesIn(units).map(([component, key, name, config]) =>
      entityConfig(device, component, key, { name, ...config }, consoleUrl)
    ),
  );
}

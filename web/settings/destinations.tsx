/** The settings that say where alerts are sent. */
import type { VNode } from "preact";
import type { Draft, Part } from "./draft.ts";
import { Folded, SecretSetting, SwitchSetting, TextSetting, UrlListSetting } from "./fields.tsx";
import { TestAlert } from "./test_alert.tsx";

const MQTT_NAMES = ["MQTT_HOST", "MQTT_PORT", "MQTT_USERNAME", "MQTT_PASSWORD", "MQTT_TLS"];
const LIST_NAMES = ["NTFY_URLS", "DISCORD_WEBHOOK_URLS", "WEBHOOK_URLS"];

function Fields({ draft }: { draft: Draft }): VNode {
  const here = new URL(".", location.href).href.replace(/\/$/, "");
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  const { NTFY_URLS: topics, NTFY_TOKEN: token } = draft.page.settings;
  return (
    <>
      <UrlListSetting
        draft={draft}
        name="NTFY_URLS"
        label="ntfy"
        noun="ntfy topic"
        placeholder="https://ntfy.sh/a-name-nobody-guesses"
        hint="Notifications on a phone: subscribe to a topic in the ntfy app, and give its address here."
      />
      {(topics.is_set || token.is_set || "NTFY_URLS" in draft.changes) && (
        <SecretSetting
          draft={draft}
          name="NTFY_TOKEN"
          label="ntfy access token"
          hint="Only for a protected topic."
        />
      )}
      <UrlListSetting
        draft={draft}
        name="DISCORD_WEBHOOK_URLS"
        label="Discord"
        noun="Discord webhook"
        placeholder="https://discord.com/api/webhooks/…"
        hint="A channel's webhook, from its settings under Integrations."
      />
      <UrlListSetting
        draft={draft}
        name="WEBHOOK_URLS"
        label="Webhooks"
        noun="webhook"
        placeholder="http://homeassistant.local:8123/api/webhook/…"
        hint="Each alert is posted there as JSON."
      />
      <Folded draft={draft} names={MQTT_NAMES} summary="MQTT, as for Home Assistant">
        <div class="fields pairs">
          <TextSetting draft={draft} name="MQTT_HOST" label="MQTT host" placeholder="None" />
          <TextSetting draft={draft} name="MQTT_PORT" label="MQTT port" />
          <TextSetting draft={draft} name="MQTT_USERNAME" label="MQTT account" placeholder="None" />
          <SecretSetting draft={draft} name="MQTT_PASSWORD" label="MQTT password" />
        </div>
        <SwitchSetting draft={draft} name="MQTT_TLS">Use TLS, which is usually on port 8883</SwitchSetting>
      </Folded>
      <div class="fields">
        <TextSetting
          draft={draft}
          name="ALERT_LINK_URL"
          label="Address for links in alerts"
          placeholder="This instance's own"
          hint={`This console's address, as a phone reaches it.${
            isLoopback ? ` ${location.hostname} works only on this machine.` : ""
          }`}
          extra={draft.text("ALERT_LINK_URL") !== here && (
            <button
              type="button"
              onClick={() => draft.edit({ ALERT_LINK_URL: here })}
            >
              Use {here}
            </button>
          )}
        />
        <TextSetting
          draft={draft}
          name="ALERT_SUMMARY_TIME"
          label="Daily summary at"
          placeholder="Never"
          hint="A time such as 21:00, in the station's time zone."
        />
      </div>
      <TestAlert draft={draft} />
    </>
  );
}

export const DESTINATIONS: Part = {
  id: "alerts",
  title: "Alert destinations",
  about:
    "Where to tell you that a rule has matched, or that a feed has died. Alerts always show in the console too.",
  names: [...LIST_NAMES, "NTFY_TOKEN", ...MQTT_NAMES, "ALERT_LINK_URL", "ALERT_SUMMARY_TIME"],
  Fields,
  prepare: (changes) =>
    Object.fromEntries(
      Object.entries(changes).map(([name, value]) => [
        name,
        Array.isArray(value) ? value.filter((item) => typeof item !== "string" || item.trim()) : value,
      ]),
    ),
};

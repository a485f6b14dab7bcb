import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Session } from "../../lib/protocol/console.ts";
import { useApi } from "../app/hooks.ts";
import { Notice } from "../ui/basics.tsx";
import type { Draft, Part } from "./draft.ts";
import { SecretSetting, SwitchSetting } from "./fields.tsx";

/** 32 characters that are hard to mistake for each other, so that each carries five bits. */
const ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789";
const TOKEN_LENGTH = 20;

function newToken(): string {
  const random = crypto.getRandomValues(new Uint8Array(TOKEN_LENGTH));
  return Array.from(random, (byte) => ALPHABET[byte % ALPHABET.length]).join("").replace(/.{5}(?!$)/g, "$&-");
}

function Fields({ draft }: { draft: Draft }): VNode {
  const session = useApi<Session>("session");
  // The token is kept here because the field empties on saving, before the user has passed the token on.
  const [lastTyped, setLastTyped] = useState("");
  const typed = draft.text("VIEWER_TOKEN");
  if (!draft.isSaved && typed !== lastTyped) setLastTyped(typed);
  return (
    <>
      {session.data?.access === "open" && (
        <Notice tone="info" title="Sharing needs ADMIN_TOKEN">
          Without a password of your own, you would be a viewer too. Start SkyFollower with{" "}
          <code>ADMIN_TOKEN</code> set, and with <code>HTTP_HOST=0.0.0.0</code>{" "}
          so that other machines can reach it.
        </Notice>
      )}
      <p>
        A viewer sees the map, the history and the statistics, and can change nothing. A viewer is never given
        the station's position, distances from it, rules, areas, alerts, notes, settings or the fleet.{" "}
        <b>The area in which aircraft are heard still hints at where the station is.</b>
      </p>
      <SecretSetting
        draft={draft}
        name="VIEWER_TOKEN"
        label="Viewer token"
        hint="The password that you give to friends."
        isReadable
        extra={
          <button type="button" onClick={() => draft.edit({ VIEWER_TOKEN: newToken() })}>Make one up</button>
        }
      />
      {draft.isSaved && lastTyped && (
        <Notice tone="good" title="Copy the token now, since it is not shown again">
          <code class="token">{lastTyped}</code>
        </Notice>
      )}
      <SwitchSetting draft={draft} name="PUBLIC_VIEW">
        Let anyone who can reach this console view it, with no token
      </SwitchSetting>
    </>
  );
}

export const SHARING: Part = {
  id: "sharing",
  title: "Sharing",
  about: "Let others watch your sky through this console.",
  names: ["VIEWER_TOKEN", "PUBLIC_VIEW"],
  Fields,
};

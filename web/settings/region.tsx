import type { VNode } from "preact";
import { useShared } from "../app/context.ts";
import { UNIT_CHOICES } from "../app/display.ts";
import { browserZone, zoneNames } from "../app/local_time.ts";
import type { Draft, Part } from "./draft.ts";
import { ChoiceSetting } from "./fields.tsx";

function Fields({ draft }: { draft: Draft }): VNode {
  const { site } = useShared();
  const machine = draft.page.settings.TIMEZONE.is_set ? "The machine's" : `The machine's (${site.timezone})`;
  return (
    <div class="fields">
      <ChoiceSetting
        draft={draft}
        name="TIMEZONE"
        label="Time zone"
        hint="For “today”, quiet hours and the times in alerts."
        options={[["", machine], ...zoneNames(site).map((zone) => [zone, zone] as const)]}
        extra={(draft.text("TIMEZONE") || site.timezone) !== browserZone() && (
          <button
            type="button"
            onClick={() => draft.edit({ TIMEZONE: browserZone() })}
          >
            Use this browser's, {browserZone()}
          </button>
        )}
      />
      <ChoiceSetting
        draft={draft}
        name="UNITS"
        label="Units"
        hint="For alerts, and for each browser that has not chosen its own."
        options={UNIT_CHOICES}
      />
    </div>
  );
}

export const REGION: Part = {
  id: "units",
  title: "Time and units",
  about: "How this station tells the time, and gives heights, speeds and distances.",
  names: ["TIMEZONE", "UNITS"],
  Fields,
};

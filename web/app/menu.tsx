/** The bar's menu: this browser's units, clock and theme, and the login. */
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Site } from "../../lib/protocol/console.ts";
import type { UnitSystem } from "../../lib/protocol/units.ts";
import { Field, Select } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { chooseClock, chooseUnits, clockChoice, UNIT_CHOICES, unitsChoice } from "./display.ts";
import { localZoneOf, zoneOf } from "./local_time.ts";
import type { Theming } from "./theme.ts";

interface MenuProps {
  site: Site;
  theming: Theming;
  /** The `timezone` in the URL. */
  askedZone: string | null;
  /** Each callback is null when the user cannot log in, or out, just now. */
  onLogin: (() => void) | null;
  onLogout: (() => void) | null;
}

function Choices({ site, theming, askedZone }: MenuProps): VNode {
  const shownZone = zoneOf(site, askedZone);
  return (
    <>
      <Field label="Units">
        <Select<UnitSystem | "">
          value={unitsChoice() ?? ""}
          options={[
            ["", `The station's (${site.units})`],
            ...UNIT_CHOICES,
          ]}
          onChange={(system) => chooseUnits(system || null)}
        />
      </Field>
      <Field
        label="Clock"
        hint={shownZone === zoneOf(site)
          ? undefined
          : `This page's link names ${shownZone}, and keeps to that zone.`}
      >
        <Select
          value={clockChoice()}
          options={[["local", `Local time (${localZoneOf(site)})`], ["utc", "UTC"]]}
          onChange={chooseClock}
        />
      </Field>
      <Field label="Theme">
        <Select
          value={theming.choice}
          options={[["system", "The device's"], ["light", "Light"], ["dark", "Dark"]]}
          onChange={theming.choose}
        />
      </Field>
    </>
  );
}

/** The menu is a native popover, which follows its button in the tab order, and closes on Escape or a click outside. */
export function Menu(props: MenuProps): VNode {
  const { site, onLogin, onLogout } = props;
  const popover = useRef<HTMLDivElement>(null);
  const [isOpen, setIsOpen] = useState(false);
  const button = (label: string, act: (() => void) | null): VNode | null =>
    act && (
      <button
        type="button"
        onClick={() => {
          popover.current!.hidePopover();
          act();
        }}
      >
        {label}
      </button>
    );
  return (
    <>
      <button
        type="button"
        class="quiet"
        popovertarget="bar-menu"
        aria-label="Menu"
        title="Units, clock and theme"
      >
        <Icon name="sliders" />
      </button>
      <div
        ref={popover}
        id="bar-menu"
        popover="auto"
        onBeforeToggle={(event) => setIsOpen(event.newState === "open")}
      >
        {isOpen && (
          <div class="stack">
            <Choices {...props} />
            {site.is_viewer && <p class="note">You are a viewer of this station.</p>}
            {button("Log in as the owner", onLogin)}
            {button("Log out", onLogout)}
          </div>
        )}
      </div>
    </>
  );
}

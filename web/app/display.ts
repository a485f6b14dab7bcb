/**
 * The units and the clock in which this browser shows every page. A change renders the page again without resetting
 * its state, so an effect or a memo that uses the units must list `units().system` among its dependencies.
 */
import { useState } from "preact/hooks";
import type { Site } from "../../lib/protocol/console.ts";
import { capital } from "../../lib/protocol/phrases.ts";
import { UNIT_SYSTEMS, Units, type UnitSystem } from "../../lib/protocol/units.ts";
import { useWindowEvent } from "./hooks.ts";
import { storage } from "./storage.ts";

/** Fired when the units or the clock have changed. */
const DISPLAY_CHANGED = "skyfollower:display-changed";

const KEYS = { units: "skyfollower-units", clock: "skyfollower-clock" };

export type Clock = "local" | "utc";

/** The systems of units as the options of a list, with labels such as "Metric: m, km/h, km". */
export const UNIT_CHOICES: (readonly [UnitSystem, string])[] = UNIT_SYSTEMS.map((system) => {
  const measures = ["height", "speed", "distance"] as const;
  const symbols = measures.map((measure) => new Units(system).of(measure).symbol);
  return [system, `${capital(system)}: ${symbols.join(", ")}`];
});

let station: Pick<Site, "units" | "timezone"> = { units: "aviation", timezone: "UTC" };
let chosenUnits = UNIT_SYSTEMS.find((system) => system === storage()?.getItem(KEYS.units));
let chosenClock: Clock = storage()?.getItem(KEYS.clock) === "utc" ? "utc" : "local";

/** Takes over the station's time zone, and its units, which apply until this browser chooses its own. */
export function followSite(site: Site): void {
  station = site;
}

export function stationZone(): string {
  return station.timezone;
}

/** Renders the calling component and its children again whenever the units or the clock change. */
export function useDisplay(): void {
  const [, setChanges] = useState(0);
  useWindowEvent(DISPLAY_CHANGED, () => setChanges((changes) => changes + 1));
}

/** The units that this browser has chosen, or null while the station's units apply. */
export function unitsChoice(): UnitSystem | null {
  return chosenUnits ?? null;
}

export function units(): Units {
  return new Units(chosenUnits ?? station.units);
}

export function clockChoice(): Clock {
  return chosenClock;
}

/** Null goes back to the station's units. */
export function chooseUnits(system: UnitSystem | null): void {
  chosenUnits = system ?? undefined;
  if (system) storage()?.setItem(KEYS.units, system);
  else storage()?.removeItem(KEYS.units);
  dispatchEvent(new Event(DISPLAY_CHANGED));
}

export function chooseClock(clock: Clock): void {
  chosenClock = clock;
  storage()?.setItem(KEYS.clock, clock);
  dispatchEvent(new Event(DISPLAY_CHANGED));
}

/** The words for decoded values, which the map's panel and the flight's page share. */
import type { Advisory, NavMode, PositionSource } from "../../lib/protocol/radio.ts";
import { capital, UNKNOWN, words } from "../app/format.ts";

export const SOURCE_NAMES: Record<PositionSource, string> = {
  adsb: "ADS-B",
  mlat: "MLAT",
  tisb: "TIS-B",
  adsr: "ADS-R",
  other: "Relayed",
};

export const SOURCE_MEANINGS: Record<PositionSource, string> = {
  adsb: "sent by the aircraft",
  mlat: "worked out by several receivers",
  tisb: "from a ground radar",
  adsr: "repeated by a ground station",
  other: "not sent by the aircraft",
};

/** By the emitter category that an aircraft broadcasts. */
export const EMITTER_NAMES: Record<string, string> = {
  A1: "light",
  A2: "small",
  A3: "large",
  A4: "large, with a strong wake",
  A5: "heavy",
  A6: "high performance",
  A7: "rotorcraft",
  B1: "glider",
  B2: "lighter than air",
  B3: "parachutist",
  B4: "ultralight",
  B6: "unmanned",
  B7: "spacecraft",
  C1: "emergency vehicle",
  C2: "service vehicle",
  C3: "obstacle",
  C4: "group of obstacles",
  C5: "line of obstacles",
};

export const MODE_NAMES: Record<NavMode, string> = {
  autopilot: "Autopilot on",
  vnav: "VNAV",
  althold: "Altitude hold",
  approach: "Approach",
  lnav: "LNAV",
  tcas: "TCAS on",
};

export function advisoryText({ advisory, reversal, crossing, threat }: Advisory): string {
  return [
    advisory === "unspecified" ? "Instruction not known" : capital(words(advisory)),
    reversal && "reversing the advice before",
    crossing && "through the other aircraft's altitude",
    threat && `to avoid ${threat}`,
  ].filter(Boolean).join(", ");
}

export function signalText(levelDbfs: number | null | undefined): string {
  return levelDbfs === undefined || levelDbfs === null ? UNKNOWN : `${levelDbfs.toFixed(1)} dBFS`;
}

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

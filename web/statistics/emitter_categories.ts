/** What each broadcast category means (ICAO Doc 9871, register 0,8). A1 to A5 are named as their wake categories are. */
const MEANINGS: Record<string, string> = {
  A1: "light aircraft, under 7 t",
  A2: "medium aircraft, 7 to 34 t",
  A3: "medium aircraft, 34 to 136 t",
  A4: "medium aircraft with a strong wake",
  A5: "heavy aircraft, over 136 t",
  A6: "high-performance aircraft",
  A7: "helicopter",
  B1: "glider",
  B2: "balloon or airship",
  B3: "parachutist",
  B4: "ultralight, hang glider or paraglider",
  B6: "unmanned aircraft",
  B7: "spacecraft",
  C1: "emergency vehicle",
  C2: "service vehicle",
  C3: "obstacle or tethered balloon",
  C4: "cluster of obstacles",
  C5: "line obstacle",
};

/** "A7: helicopter". A code that has no meaning assigned stands alone. */
export function emitterText(category: string): string {
  return Object.hasOwn(MEANINGS, category) ? `${category}: ${MEANINGS[category]}` : category;
}

// @ts-types="@types/leaflet"
import * as L from "leaflet";
import css from "leaflet/dist/leaflet.css" with { type: "text" };
import { adoptStyles } from "../ui/library_styles.ts";

adoptStyles(css);

export { L };

/** Leaflet treats a string as HTML, so whatever a user or an aircraft wrote goes in as an element. */
export function textElement(text: string): HTMLElement {
  return Object.assign(document.createElement("span"), { textContent: text });
}

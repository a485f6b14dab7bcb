import type { Plane } from "./plane.ts";

function comparable(text: string): string {
  return text.trim().toUpperCase().replaceAll("-", "");
}

/** Whether the text begins with the first part, ends with the last, and has the others in order between them. */
function fitsParts(text: string, [first, ...others]: string[]): boolean {
  let at = text.startsWith(first) ? first.length : Infinity;
  for (const part of others.slice(0, -1)) {
    const found = text.indexOf(part, at);
    at = found < at ? Infinity : found + part.length;
  }
  return at <= text.length - others.at(-1)!.length && text.endsWith(others.at(-1)!);
}

/** Case and hyphens do not count. Plain text may be any part of a value; with `*`, the whole value must fit. */
export function planeFilter(typed: string): (plane: Plane) => boolean {
  const wanted = comparable(typed);
  const parts = wanted.includes("*") ? wanted.split("*") : ["", wanted, ""];
  return ({ name, hex, registration, type, squawk }) =>
    wanted === "" ||
    [name, hex, registration, type, squawk].some((text) =>
      text !== null && fitsParts(comparable(text), parts)
    );
}

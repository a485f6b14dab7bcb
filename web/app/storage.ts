/**
 * The browser's `localStorage`, or null. A browser that blocks site data throws when that property is read, and the
 * user's choices then last only until a reload.
 */
export function storage(): Storage | null {
  try {
    return globalThis.localStorage;
  } catch {
    return null;
  }
}

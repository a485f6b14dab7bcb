/** A small cache for files and replies that the map loads again and again. */
import { setBounded } from "../../lib/protocol/bounded_map.ts";

const MAX_REMEMBERED = 60;

/** Caches what `load` gives for the latest keys. A load that has failed is forgotten, so that it is tried again. */
export function remembering<Key extends string, Value>(
  load: (key: Key) => Promise<Value>,
): (key: Key) => Promise<Value> {
  const known = new Map<Key, Promise<Value>>();
  return (key) => {
    if (!known.has(key)) {
      const loading = load(key).catch((error) => {
        known.delete(key);
        throw error;
      });
      setBounded(known, key, loading, MAX_REMEMBERED);
    }
    return known.get(key)!;
  };
}

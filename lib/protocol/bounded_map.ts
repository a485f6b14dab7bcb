/** Sets an entry, and forgets the one added first when that makes more than `maxEntries`. */
export function setBounded<Key, Value>(
  map: Map<Key, Value>,
  key: Key,
  value: Value,
  maxEntries: number,
): void {
  map.set(key, value);
  if (map.size > maxEntries) map.delete(map.keys().next().value!);
}

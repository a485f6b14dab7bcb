/** Keeps unsaved work through Back, a reload and an ended login, for as long as the browser's tab lives. */
import { parseOrUndefined } from "../../lib/protocol/json.ts";

function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch (error) {
    if (error instanceof DOMException) return undefined;
    throw error;
  }
}

export class UnsavedWork<Work> {
  /** A copy that still survives Back when the browser blocks site data, or has no room for the work. */
  readonly #inMemory = new Map<string, Work | null>();

  /** Raise the number in `name` when the shape of the work changes, since a tab can outlive an upgrade. */
  constructor(private readonly name: string) {}

  /** `item` names what is being edited. */
  of(item: string): Work | null {
    if (this.#inMemory.has(item)) return this.#inMemory.get(item)!;
    const text = withStorage((storage) => storage.getItem(this.#keyOf(item)));
    return text ? parseOrUndefined(text) as Work ?? null : null;
  }

  /** Null forgets the work. */
  keep(item: string, work: Work | null): void {
    this.#inMemory.set(item, work);
    withStorage((storage) => {
      storage.removeItem(this.#keyOf(item));
      if (work) storage.setItem(this.#keyOf(item), JSON.stringify(work));
    });
  }

  /** Consoles behind one proxy share an origin, and differ in their paths. */
  #keyOf(item: string): string {
    return `skyfollower-${this.name} ${location.pathname} ${item}`;
  }
}

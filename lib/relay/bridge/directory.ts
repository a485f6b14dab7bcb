import type { Client } from "../client.ts";
import { Link } from "../link.ts";
import { Availability, type Member, StoreList } from "../wire.ts";

/** The relays and stores that a bridge can reach. One that fails is left out until a check here finds it back. */
export class Directory {
  readonly relays: readonly Link[];
  readonly #stores = new Map<string, Link>();
  /** The stores that each relay last listed. */
  readonly #listed = new Map<Link, Member[]>();

  constructor(
    private readonly client: Client,
    addresses: readonly string[],
    private readonly onChange: () => void,
  ) {
    this.relays = addresses.map((address) => new Link(`The relay at ${address}`, address));
  }

  get stores(): Link[] {
    return [...this.#stores.values()];
  }

  /** Starts a round of checks, and waits for none. */
  refresh(): void {
    for (const relay of this.relays) {
      relay.check(async () => {
        this.#listed.set(relay, (await this.client.call(relay, "/stores", { reply: StoreList })).stores);
      }).then(() => this.#checkStores());
    }
  }

  async settled(): Promise<void> {
    await Promise.all(this.relays.map((link) => link.settled));
    await Promise.all(this.stores.map((link) => link.settled));
  }

  #checkStores(): void {
    const listed = Map.groupBy([...this.#listed.values()].flat(), (member) => member.instance_id);
    for (const id of this.#stores.keys()) if (!listed.has(id)) this.#stores.delete(id);
    for (const [id, entries] of listed) {
      const store = this.#stores.get(id) ?? new Link(`The store ${id}`, entries[0].address, id);
      this.#stores.set(id, store);
      if (store.reachable) continue;
      store.check(() => this.#find(store, entries)).then(this.onChange);
    }
  }

  /** Relays may know one store under several addresses, of which only some work from here. */
  async #find(store: Link, entries: readonly Member[]): Promise<void> {
    const addresses = new Set(entries.map((entry) => entry.address));
    store.address = await Promise.any([...addresses].map(async (address) => {
      await this.client.call({ address, instanceId: store.instanceId }, "/availability", {
        reply: Availability,
      });
      return address;
    })).catch((error: AggregateError) => Promise.reject(error.errors[0]));
  }
}

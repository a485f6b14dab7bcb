import { z } from "zod";
import { Unusable } from "../../runtime/errors.ts";
import { yieldToEventLoop } from "../../runtime/wait.ts";
import type { SetAside } from "../../spool/set_aside.ts";
import type { Publisher } from "../../transport/transport.ts";
import { ADSB_TOPIC, decodeAdsbMessage } from "../adsb.ts";
import { ANY_OBJECT, type Client, parseOrUndefined } from "../client.ts";
import type { Link } from "../link.ts";
import { Listing, type Reference, referencesOf } from "../wire.ts";
import type { Directory } from "./directory.ts";

/** About 7,500 frames, for one fetch from each store, one wait for confirms and one removal. */
const ROUND_SIZE = 500;
const STORE_TIMEOUT_MS = 10_000;

const Waiting = Listing.extend({ depth: z.number() });
const Fetched = z.object({
  messages: z.array(z.object({ index: z.string(), message: z.unknown() })),
  deferred: z.array(z.string()).default([]),
});

/** What the stores said about one round's references. One that is in none of these has a store that failed. */
interface Haul {
  messages: Map<string, unknown>;
  /** Removed already: the relay that listed it has not heard yet. */
  gone: Set<string>;
  /** Beyond the size of one reply. */
  deferred: Set<string>;
}

/**
 * Moves the topic `adsb` into RabbitMQ. It keeps nothing itself: a message is removed from its store only once
 * the broker has confirmed it, so a crash at any point repeats messages and loses none.
 */
export class Bridge {
  readonly counters = { messages_bridged: 0, frames_published: 0, messages_set_aside: 0 };
  /** References that wait, for stores that are down too. Null when no relay answers. */
  depth: number | null = null;
  lastDeliveryAt: Date | null = null;
  suspended = false;

  constructor(
    private readonly client: Client,
    private readonly directory: Directory,
    private readonly publisher: Publisher,
    private readonly setAside: SetAside,
  ) {
    setAside.onRetry(ADSB_TOPIC, (body) => {
      return this.#publish([decodeAdsbMessage(parseOrUndefined(new TextDecoder().decode(body)))]);
    });
  }

  async round(): Promise<"again" | "idle"> {
    const stores = this.directory.stores.filter((store) => store.reachable);
    const paused = this.suspended || !this.publisher.health.available;
    const listed = await this.#oldest(stores, paused ? 1 : ROUND_SIZE);
    if (paused || listed.length === 0) return "idle";
    const haul = await this.#fetch(stores, listed);
    // Nothing overtakes a deferred message; only those of a store that is down are passed over.
    const end = listed.findIndex(({ index }) => haul.deferred.has(index));
    const due = listed.slice(0, end < 0 ? undefined : end).filter(({ index }) => haul.messages.has(index));
    await this.#deliver(due.map(({ index }) => haul.messages.get(index)));
    await Promise.all([this.#remove(stores, due), this.#drop([...haul.gone])]);
    return due.length + haul.gone.size > 0 ? "again" : "idle";
  }

  /** Asks every relay, since each hears of the others' references only at its next sync. */
  async #oldest(stores: readonly Link[], limit: number): Promise<Reference[]> {
    const ids = stores.map((store) => store.instanceId).join(",");
    const query = new URLSearchParams({
      topic: ADSB_TOPIC,
      limit: String(limit),
      stores: ids,
      detail: "true",
    });
    const byIndex = new Map<string, Reference>();
    const depths: number[] = [];
    await this.#withEachRelay(async (relay) => {
      const reply = await this.client.call(relay, `/references?${query}`, { reply: Waiting });
      depths.push(reply.depth);
      for (const reference of referencesOf(reply)) byIndex.set(reference.index, reference);
    });
    this.depth = depths.length > 0 ? Math.max(...depths) : null;
    return [...byIndex.values()].sort((a, b) => a.position - b.position).slice(0, limit);
  }

  async #fetch(stores: readonly Link[], references: readonly Reference[]): Promise<Haul> {
    const haul: Haul = { messages: new Map(), gone: new Set(), deferred: new Set() };
    await withEachStore(stores, references, async (store, indices) => {
      const options = { body: { indices }, reply: Fetched, timeoutMs: STORE_TIMEOUT_MS };
      const { messages, deferred } = await this.client.call(store, "/messages/fetch", options);
      for (const { index, message } of messages) haul.messages.set(index, message);
      for (const index of deferred) haul.deferred.add(index);
      for (const index of indices) {
        if (!haul.messages.has(index) && !haul.deferred.has(index)) haul.gone.add(index);
      }
    });
    return haul;
  }

  async #deliver(messages: readonly unknown[]): Promise<void> {
    const unusable: [unknown, Unusable][] = [];
    await this.#publish(messages.flatMap((message) => {
      try {
        return decodeAdsbMessage(message);
      } catch (error) {
        if (!(error instanceof Unusable)) throw error;
        unusable.push([message, error]);
        return [];
      }
    }));
    // Only now, or each retry during an outage would set them aside once more.
    for (const [message, cause] of unusable) {
      this.setAside.add(ADSB_TOPIC, new TextEncoder().encode(JSON.stringify(message)), cause);
      this.counters.messages_set_aside++;
      await yieldToEventLoop();
    }
  }

  async #publish(batches: readonly ReturnType<typeof decodeAdsbMessage>[]): Promise<void> {
    if (batches.length === 0) return;
    await this.publisher.publish(batches);
    this.counters.messages_bridged += batches.length;
    for (const { frames } of batches) this.counters.frames_published += frames;
    this.lastDeliveryAt = new Date();
  }

  #remove(stores: readonly Link[], references: readonly Reference[]): Promise<void> {
    return withEachStore(stores, references, (store, indices) => {
      const options = { body: { indices }, reply: ANY_OBJECT, timeoutMs: STORE_TIMEOUT_MS };
      return this.client.call(store, "/messages/remove", options);
    });
  }

  /** A relay that its store cannot reach would list these until its next poll, ahead of all newer ones. */
  async #drop(indices: readonly string[]): Promise<void> {
    if (indices.length === 0) return;
    await this.#withEachRelay((relay) =>
      this.client.call(relay, "/references/drop", { body: { indices }, reply: ANY_OBJECT })
    );
  }

  async #withEachRelay(work: (relay: Link) => Promise<unknown>): Promise<void> {
    const inReach = this.directory.relays.filter((relay) => relay.reachable);
    await Promise.all(inReach.map((relay) => relay.attempt(() => work(relay))));
  }
}

async function withEachStore(
  stores: readonly Link[],
  references: readonly Reference[],
  work: (store: Link, indices: string[]) => Promise<unknown>,
): Promise<void> {
  await Promise.all(stores.map(async (store) => {
    const indices = references.filter((it) => it.storeId === store.instanceId).map((it) => it.index);
    if (indices.length > 0) await store.attempt(() => work(store, indices));
  }));
}

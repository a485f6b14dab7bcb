import { z } from "zod";
import { messageOf, NewerFormat, Unusable } from "../../base/errors.ts";
import { parseOrUndefined } from "../../protocol/json.ts";
import { formatsHealth, type Health } from "../../runtime/health.ts";
import { log } from "../../runtime/log.ts";
import { sleep, yieldToEventLoop } from "../../runtime/wait.ts";
import type { SetAside } from "../../spool/set_aside.ts";
import type { Publisher } from "../../transport/transport.ts";
import { ADSB_TOPIC, decodeAdsbMessage } from "../adsb.ts";
import { ANY_REPLY, type Client } from "../client.ts";
import type { Link } from "../link.ts";
import { Listing, MAX_ITEMS, type Reference, referencesOf } from "../wire.ts";
import type { Directory } from "./directory.ts";

/** About 30,000 frames, for one fetch from each store, one wait for confirms and one removal. */
const ROUND_SIZE = 2_000;
const STORE_TIMEOUT_MS = 10_000;
/** A round goes on without a store that takes longer than this. Processors take 5 s of disorder unharmed. */
const PATIENCE_MS = 2_500;

/** A relay that tells no depth is another program, which does not leave out stores either. */
const Waiting = Listing.extend({ depth: z.number().optional() });
const Fetched = z.object({
  messages: z.array(z.object({ index: z.string(), message: z.unknown() })),
  deferred: z.array(z.string()).default([]),
});

/** What a store gave for its share of a round. */
interface Haul {
  messages: Map<string, unknown>;
  /** Removed already: the relay that listed it has not heard yet. */
  gone: string[];
  /** Beyond the size of one reply. */
  deferred: string[];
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
  readonly formats: Health = formatsHealth();
  /** Stores that a round has left behind. Each finishes its share alone, and is in no round until then. */
  readonly #lagging = new Map<Link, Promise<void>>();

  constructor(
    private readonly client: Client,
    private readonly directory: Directory,
    private readonly publisher: Publisher,
    private readonly setAside: Pick<SetAside, "add" | "onRetry">,
  ) {
    setAside.onRetry(ADSB_TOPIC, (body) => {
      return this.#publish([decodeAdsbMessage(parseOrUndefined(new TextDecoder().decode(body)))]);
    });
  }

  async round(): Promise<"again" | "idle"> {
    const stores = this.directory.stores.filter((store) => store.reachable && !this.#lagging.has(store));
    const paused = this.suspended || !this.publisher.health.available;
    const listed = await this.#oldest(stores, paused || !this.formats.available ? 1 : ROUND_SIZE);
    if (listed.length === 0 && this.depth === 0) this.formats.up();
    if (paused || listed.length === 0) return "idle";
    const hauls = await this.#withPatience(
      stores,
      (store) => this.#fetch(store, indicesAt(store, listed)),
      async (store, haul) => this.#remove(store, await this.#forward(listed, [haul])),
    );
    const done = await this.#forward(listed, hauls);
    await this.#withPatience(
      stores.filter((store) => !this.#lagging.has(store)),
      (store) => this.#remove(store, done),
    );
    // Waiting for a few more makes fewer, fuller rounds: each costs every store and relay a commit.
    const isMore = listed.length === ROUND_SIZE || done.length < listed.length;
    return isMore && (done.length > 0 || hauls.some((haul) => haul.gone.length > 0)) ? "again" : "idle";
  }

  /** Resolves when no store is finishing its share alone. */
  async settled(): Promise<void> {
    await Promise.all(this.#lagging.values());
  }

  /** Asks every relay, since each hears of the others' references only at its next sync. */
  async #oldest(stores: readonly Link[], limit: number): Promise<Reference[]> {
    const ids = stores.map((store) => store.instanceId);
    const byIndex = new Map<string, Reference>();
    const depths: number[] = [];
    await this.#withEachRelay(async (relay) => {
      const ask = async (count: number): Promise<Reference[]> => {
        const query = { topic: ADSB_TOPIC, limit: String(count), stores: ids.join(), detail: "true" };
        const reply = await this.client.call(relay, `/references?${new URLSearchParams(query)}`, {
          reply: Waiting,
        });
        depths.push(reply.depth ?? reply.references.length);
        return referencesOf(reply, relay.address);
      };
      const inReach = ({ storeId }: Reference): boolean => ids.includes(storeId);
      let found = await ask(limit);
      // References to a store that is down may fill the whole page, and so hide all others.
      if (found.length === ROUND_SIZE && !found.every(inReach)) found = await ask(MAX_ITEMS);
      for (const reference of found.filter(inReach)) byIndex.getOrInsert(reference.index, reference);
    });
    this.depth = depths.length > 0 ? Math.max(...depths) : null;
    return [...byIndex.values()].sort((a, b) => a.position - b.position).slice(0, limit);
  }

  /** The results of the stores that answer in time. Any other's goes to `late`, outside the rounds. */
  async #withPatience<Result>(
    stores: readonly Link[],
    work: (store: Link) => Promise<Result>,
    late?: (store: Link, result: Result) => Promise<void>,
  ): Promise<Result[]> {
    const ended = new AbortController();
    const impatience = sleep(PATIENCE_MS, ended.signal);
    const results = await Promise.all(stores.map(async (store) => {
      const working = work(store);
      const inTime = await Promise.race([working.then((result) => [result]), impatience]);
      if (inTime) return inTime;
      const finishing = working.then((result) => late?.(store, result)).catch(reportWaiting);
      this.#lagging.set(store, finishing.finally(() => this.#lagging.delete(store)));
      return [];
    })).finally(() => ended.abort());
    return results.flat();
  }

  /** A store that fails gives nothing. */
  async #fetch(store: Link, indices: string[]): Promise<Haul> {
    const haul: Haul = { messages: new Map(), gone: [], deferred: [] };
    if (indices.length === 0) return haul;
    await store.attempt(async () => {
      const options = { body: { indices }, reply: Fetched, timeoutMs: STORE_TIMEOUT_MS };
      const { messages, deferred } = await this.client.call(store, "/messages/fetch", options);
      for (const { index, message } of messages) haul.messages.set(index, message);
      haul.deferred = deferred;
      haul.gone = indices.filter((index) => !haul.messages.has(index) && !deferred.includes(index));
    });
    return haul;
  }

  /** Publishes the hauls in the order of `listed`, and returns the references of what may now be removed. */
  async #forward(listed: readonly Reference[], hauls: readonly Haul[]): Promise<Reference[]> {
    const messages = new Map(hauls.flatMap((haul) => [...haul.messages]));
    const deferred = new Set(hauls.flatMap((haul) => haul.deferred));
    // Nothing overtakes a deferred message; only those of a store that is down or slow are passed over.
    const end = listed.findIndex(({ index }) => deferred.has(index));
    const due = listed.slice(0, end < 0 ? undefined : end).filter(({ index }) => messages.has(index));
    const delivered = await this.#deliver(due.map(({ index }) => messages.get(index)));
    await this.#drop(hauls.flatMap((haul) => haul.gone));
    return due.slice(0, delivered);
  }

  /**
   * Returns how many messages were published or set aside. One from a newer release stays in its store, as do all
   * after it.
   */
  async #deliver(messages: readonly unknown[]): Promise<number> {
    const batches: ReturnType<typeof decodeAdsbMessage>[] = [];
    const unusable: [unknown, Unusable][] = [];
    for (const message of messages) {
      try {
        batches.push(decodeAdsbMessage(message));
      } catch (error) {
        if (!(error instanceof Unusable)) throw error;
        if (error instanceof NewerFormat) {
          this.formats.down(error);
          break;
        }
        unusable.push([message, error]);
      }
    }
    await this.#publish(batches);
    // Messages are set aside only after publishing, or each retry during an outage would set them aside again.
    for (const [message, cause] of unusable) {
      this.setAside.add(ADSB_TOPIC, new TextEncoder().encode(JSON.stringify(message)), cause);
      this.counters.messages_set_aside++;
      await yieldToEventLoop();
    }
    const dealtWith = batches.length + unusable.length;
    if (dealtWith > 0 && dealtWith === messages.length) this.formats.up();
    return dealtWith;
  }

  async #publish(batches: readonly ReturnType<typeof decodeAdsbMessage>[]): Promise<void> {
    if (batches.length === 0) return;
    await this.publisher.publish(batches);
    this.counters.messages_bridged += batches.length;
    for (const { frames } of batches) this.counters.frames_published += frames;
    this.lastDeliveryAt = new Date();
  }

  async #remove(store: Link, references: readonly Reference[]): Promise<void> {
    const indices = indicesAt(store, references);
    const options = { body: { indices }, reply: ANY_REPLY, timeoutMs: STORE_TIMEOUT_MS };
    if (indices.length > 0) await store.attempt(() => this.client.call(store, "/messages/remove", options));
  }

  /** A relay that its store cannot reach would list these until its next poll, ahead of all newer ones. */
  async #drop(indices: readonly string[]): Promise<void> {
    if (indices.length === 0) return;
    await this.#withEachRelay((relay) =>
      this.client.call(relay, "/references/drop", { body: { indices }, reply: ANY_REPLY })
    );
  }

  async #withEachRelay(work: (relay: Link) => Promise<unknown>): Promise<void> {
    const inReach = this.directory.relays.filter((relay) => relay.reachable);
    await Promise.all(inReach.map((relay) => relay.attempt(() => work(relay))));
  }
}

export function reportWaiting(error: unknown): void {
  log.warnRarely(`messages wait in their stores: ${messageOf(error)}`, "bridging");
}

function indicesAt(store: Link, references: readonly Reference[]): string[] {
  return references.filter((it) => it.storeId === store.instanceId).map((it) => it.index);
}

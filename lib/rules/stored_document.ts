import { Buffer } from "node:buffer";
import { messageOf, Unusable } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import { log } from "../runtime/log.ts";
import type { SharedState } from "../state/shared_state.ts";
import { Backup, type Saved, savedAtMsOf, stampOf } from "./backup.ts";
import { DOCUMENTS, itemsOf, type Kind, MAX_DOCUMENT_BYTES } from "./document.ts";
import { documentKey } from "./saved_anywhere.ts";

/**
 * The rules or the areas, in shared state and in this instance's backup. Of two versions the one saved later
 * wins, wherever it is found, so an emptied Redis is refilled and a stale backup never has the last word.
 * `reconcile` and `replace` need the store's lock.
 */
export class StoredDocument {
  /** The latest usable version that this instance has seen. Replaced, never changed. */
  items: readonly unknown[] = [];
  /** Why the text in shared state cannot be used. */
  problem: string | null = null;

  readonly #key: string;
  readonly #backup: Backup | null;
  #held: Saved | null = null;
  #backedUp = true;
  #seen: { text: string | null; stamp: string | null } | null = null;

  constructor(readonly kind: Kind, private readonly state: SharedState, dataDir?: string) {
    this.#key = documentKey(kind);
    this.#backup = dataDir === undefined ? null : new Backup(dataDir, kind);
    try {
      this.#held = this.#backup?.read() ?? null;
      if (this.#held) this.items = itemsOf(kind, JSON.parse(this.#held.text));
    } catch (error) {
      this.#held = null;
      log.warn(`${this.#backup?.path} is not used: ${messageOf(error)}`);
    }
  }

  /** Whether this instance has any version to go by. */
  get known(): boolean {
    return this.#held !== null || this.#seen !== null;
  }

  /**
   * Takes in what shared state holds, when that needs no write there. False asks for `reconcile`.
   * It compares the text itself, since other programs may write it and leave the version key stale.
   */
  async refresh(): Promise<boolean> {
    const [text, stamp] = await this.#read();
    if (text !== this.#seen?.text || stamp !== this.#seen.stamp) {
      if (text === null && this.#held) return false;
      const items = text === null ? null : this.#parse(text);
      if (text !== null && items) {
        const savedAtMs = savedAtMsOf(text, stamp);
        if (savedAtMs <= 0 || savedAtMs < (this.#held?.savedAtMs ?? 0)) return false;
        this.#hold({ text, savedAtMs }, items);
      } else if (text === null) this.problem = null;
      this.#seen = { text, stamp };
    }
    this.#backUp();
    return true;
  }

  async reconcile(): Promise<void> {
    while (!await this.refresh()) {
      const [text, stamp] = await this.#read();
      const savedAtMs = text === null ? 0 : savedAtMsOf(text, stamp);
      if (text !== null && savedAtMs <= 0) {
        // Another program wrote it, which makes it the latest version.
        await this.state.set(`${this.#key}:stamp`, stampOf({ text, savedAtMs: this.#nextStampMs() }));
      } else if (this.#held && (text === null || savedAtMs < this.#held.savedAtMs)) {
        if (!await this.#write(text, { ...this.#held, savedAtMs: this.#held.savedAtMs || 1 })) continue;
        log.warn(
          `${this.#key} was ${text === null ? "missing" : "out of date"}, and is restored from the backup`,
        );
      }
    }
  }

  /** False when another program has written since `reconcile`. */
  async replace(items: readonly unknown[]): Promise<boolean> {
    const { wrap, maxItems } = DOCUMENTS[this.kind];
    const saved = { text: JSON.stringify(wrap(items)), savedAtMs: this.#nextStampMs() };
    if (items.length > Math.max(maxItems, this.items.length)) {
      throw new Unusable(`there can be at most ${maxItems} ${this.kind}`);
    }
    if (Buffer.byteLength(saved.text) > MAX_DOCUMENT_BYTES) {
      throw new Unusable(`all ${this.kind} together may take at most ${MAX_DOCUMENT_BYTES} bytes`);
    }
    if (!await this.#write(this.#seen!.text, saved)) return false;
    this.#hold(saved, items);
    this.#backUp();
    return true;
  }

  /**
   * Replaces each item that equals a held one with that held object, so that the checks cached for the object still
   * apply.
   */
  withKnownItems(items: readonly unknown[]): readonly unknown[] {
    const held = new Set(this.items);
    const kept = new Set(items);
    const dropped = this.items.filter((item) => !kept.has(item));
    if (dropped.length === 0) return items;
    const byText = new Map(dropped.map((item) => [JSON.stringify(item), item]));
    return items.map((item) => held.has(item) ? item : byText.get(JSON.stringify(item)) ?? item);
  }

  #read(): Promise<[string | null, string | null]> {
    return Promise.all([this.state.get(this.#key), this.state.get(`${this.#key}:stamp`)]);
  }

  async #write(expected: string | null, saved: Saved): Promise<boolean> {
    if (!await this.state.compareAndSet(this.#key, expected, saved.text)) return false;
    await this.state.set(`${this.#key}:stamp`, stampOf(saved));
    await this.state.set(`${this.#key}:version`, sha256Hex(saved.text));
    return true;
  }

  /** Later than any version seen, even where this machine's clock is behind. */
  #nextStampMs(): number {
    return Math.max(Date.now(), (this.#held?.savedAtMs ?? 0) + 1);
  }

  #parse(text: string): readonly unknown[] | null {
    try {
      const items = text === this.#held?.text
        ? this.items
        : this.withKnownItems(itemsOf(this.kind, JSON.parse(text)));
      this.problem = null;
      return items;
    } catch (error) {
      const cause = messageOf(error);
      this.problem = `${this.#key} cannot be read (${cause}), so the last good ${this.kind} stay in use`;
      log.warnRarely(this.problem);
      return null;
    }
  }

  #hold(saved: Saved, items: readonly unknown[]): void {
    this.#held = saved;
    this.items = items;
    this.problem = null;
    this.#backedUp = false;
  }

  /** A full disk must not keep new rules from applying, so a failure is only tried again. */
  #backUp(): void {
    if (this.#backedUp || !this.#held) return;
    try {
      this.#backup?.write(this.#held);
      this.#backedUp = true;
    } catch (error) {
      log.warnRarely(`the ${this.kind} have no backup: ${messageOf(error)}`);
    }
  }
}

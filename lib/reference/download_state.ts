/**
 * What a fleet shares about its downloads of reference data. Invariant: only the holder of the claim downloads, or
 * writes the attempts. A claim that is not renewed runs out, so a killed instance does not block the others.
 */
import { z } from "zod";
import { parseOrUndefined } from "../protocol/json.ts";
import { log } from "../runtime/log.ts";
import { Turnstile } from "../runtime/turnstile.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { ReferenceKind } from "./datasets.ts";

const CLAIM_KEY = "reference:downloading";
const ATTEMPTS_KEY = "reference:downloads";
const CLAIM_MS = 30_000;

const ATTEMPT = z.object({
  at: z.iso.datetime(),
  /** How many attempts in a row have failed, with this one. */
  failures: z.int().min(0),
  detail: z.string(),
});
/** The latest attempt at each kind. Kinds that only a newer release knows are kept. */
const ATTEMPTS = z.record(z.string(), ATTEMPT);
export type Attempt = z.output<typeof ATTEMPT>;
export type Attempts = Partial<Record<ReferenceKind, Attempt>>;

const PROGRESS = z.object({
  instance: z.string(),
  /** The kinds that have not ended. The first is being loaded, and `bytes` and `rows` are about that one. */
  kinds: z.array(z.string()),
  bytes: z.number(),
  rows: z.number(),
});
export type Progress = z.output<typeof PROGRESS>;

async function read<Value>(state: SharedState, key: string, schema: z.ZodType<Value>): Promise<Value | null> {
  const text = await state.get(key);
  if (text === null) return null;
  const { data = null } = schema.safeParse(parseOrUndefined(text));
  if (data === null) log.warnRarely(`the key ${key} is damaged, and is ignored`);
  return data;
}

/** The latest attempt at each kind. */
export async function readAttempts(state: SharedState): Promise<Attempts> {
  return await read(state, ATTEMPTS_KEY, ATTEMPTS) ?? {};
}

/** Null while no instance downloads. */
export function readProgress(state: SharedState): Promise<Progress | null> {
  return read(state, CLAIM_KEY, PROGRESS);
}

/** The right to download, which one instance has at a time. The claim's value is the holder's progress. */
export class Claim {
  readonly progress: Progress;
  readonly #id = crypto.randomUUID();
  readonly #writing = new Turnstile(1, Infinity);
  #written: string | null = null;

  private constructor(private readonly state: SharedState, instance: string, kinds: ReferenceKind[]) {
    this.progress = { instance, kinds, bytes: 0, rows: 0 };
  }

  /** Null while another download is under way. */
  static async take(state: SharedState, instance: string, kinds: ReferenceKind[]): Promise<Claim | null> {
    const claim = new Claim(state, instance, kinds);
    return await claim.renew() ? claim : null;
  }

  /** Publishes the progress. False when the claim has been lost. */
  renew(): Promise<boolean> {
    return this.#writing.pass(async () => {
      const text = JSON.stringify({ id: this.#id, ...this.progress });
      const isHeld = await this.state.compareAndSet(CLAIM_KEY, this.#written, text, CLAIM_MS);
      if (isHeld) this.#written = text;
      return isHeld;
    });
  }

  async note(attempts: Attempts): Promise<void> {
    await this.state.set(ATTEMPTS_KEY, JSON.stringify({ ...await readAttempts(this.state), ...attempts }));
  }

  async release(): Promise<void> {
    await this.#writing.pass(() => this.state.compareAndSet(CLAIM_KEY, this.#written, null));
  }
}

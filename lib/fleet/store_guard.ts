/**
 * A fleet has one archive. Redis names its store, and each archiver keeps a copy of that record for when Redis is
 * away or emptied. An archiver whose store is another neither takes the queue nor writes a flight. The first active
 * archiver makes the record, and only the task `adopt-store` points the record to another store.
 */
import { join } from "node:path";
import { Failure, messageOf } from "../base/errors.ts";
import { RoleBus } from "../bus/attach.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import { readTextIfPresent, replaceFile } from "../runtime/files.ts";
import { Health } from "../runtime/health.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { QueueConsumer } from "../transport/amqp/consumer.ts";
import { inBackground } from "./background.ts";
import {
  ownStoreRecord,
  parseStoreRecord,
  readStoreId,
  STORE_KEY,
  STORE_RECORD,
  type StoreRecord,
  writeStoreId,
} from "./store_record.ts";

const ADOPT_TASK = "adopt-store";
const CHECK_MS = 1_000;
const REREAD_ID_MS = 10_000;

interface Guarded {
  consumer: Pick<QueueConsumer, "ownsQueue" | "link">;
  /** Whether the archiver can use its store. A mistyped bucket must not become the fleet's. */
  storeHealth: Health;
  onAdopted(): void;
}

export class StoreGuard {
  readonly #health = new Health("Archiving to the fleet's store", true);
  readonly #copyPath: string;
  readonly #firstVerdict = Promise.withResolvers<void>();
  #isAccepted = false;
  /** The fleet's record as text. Null while none is known. */
  #fleetRecord: string | null;
  /** The text of the copy on disk. */
  #savedRecord: string | null;
  /** The record that this run last wrote. */
  #publishedRecord: string | null = null;
  #ownId: { id: string | null; forRecord: string | null; atMs: number } | null = null;

  /** `objects` is a client of the guard's own, so that a policy that denies the ID does not count as an outage. */
  constructor(
    private readonly role: Role,
    private readonly state: SharedState,
    private readonly objects: ObjectStore,
  ) {
    this.#copyPath = join(role.dataDir, "fleet_store.json");
    this.#savedRecord = readTextIfPresent(this.#copyPath);
    this.#fleetRecord = this.#savedRecord && parseStoreRecord(this.#savedRecord) ? this.#savedRecord : null;
    if (this.#savedRecord !== this.#fleetRecord) {
      log.warn(`${this.#copyPath} cannot be read, and is made again`);
    }
    role.signal.addEventListener("abort", () => {
      objects.close();
      this.#firstVerdict.resolve();
    });
  }

  /** False until the store has been compared with the fleet's, and while it differs. */
  get isAccepted(): boolean {
    return this.#isAccepted;
  }

  /** As `isAccepted`, once the first comparison has been made. */
  async mayTakeQueue(): Promise<boolean> {
    await this.#firstVerdict.promise;
    return this.#isAccepted;
  }

  start({ consumer, storeHealth, onAdopted }: Guarded): void {
    const { role } = this;
    const adopt = (): Promise<string> => this.#adopt(onAdopted);
    role.watches(() => this.#health);
    role.report(({ detail }) => {
      detail.fleet_store = this.#fleetRecord === null ? null : parseStoreRecord(this.#fleetRecord) ?? null;
    });
    inBackground(role, CHECK_MS, "comparing the store with the fleet's", async () => {
      await this.#syncRecord();
      const objection = await this.#objection();
      this.#isAccepted = objection === null;
      this.#firstVerdict.resolve();
      if (objection !== null) {
        this.#health.down(objection);
        role.tasks.set(ADOPT_TASK, adopt);
        // The queue's lock ends with the connection.
        if (consumer.ownsQueue) consumer.link.session?.fail(new Failure("the fleet has another store now"));
        return;
      }
      this.#health.up();
      role.tasks.delete(ADOPT_TASK);
      if (consumer.ownsQueue && storeHealth.available) await this.#publish();
    });
  }

  /**
   * The record in Redis wins. An empty Redis is given this archiver's copy, or the record that another archiver
   * reports.
   */
  async #syncRecord(): Promise<void> {
    const { state } = this;
    this.#fleetRecord ??= this.#recordFromBus();
    try {
      if (state.health.available) {
        const stored = await state.get(STORE_KEY);
        if (stored !== null) this.#fleetRecord = stored;
        else if (this.#fleetRecord !== null) await state.compareAndSet(STORE_KEY, null, this.#fleetRecord);
      }
      if (this.#fleetRecord !== null && this.#fleetRecord !== this.#savedRecord) {
        replaceFile(this.#copyPath, this.#fleetRecord);
      }
      this.#savedRecord = this.#fleetRecord;
    } catch (error) {
      log.warnRarely(`the record of the fleet's store was not brought up to date: ${messageOf(error)}`);
    }
  }

  #recordFromBus(): string | null {
    const others = this.role.partsOf(RoleBus)[0]?.roster.instances() ?? [];
    const [record] = others.filter(({ role }) => role === "archiver")
      .flatMap(({ status }) => STORE_RECORD.safeParse(status?.detail.fleet_store).data ?? []);
    return record ? JSON.stringify(record) : null;
  }

  /** Why this archiver must not archive, and what to do. Null when it may. */
  async #objection(): Promise<string | null> {
    if (this.#fleetRecord === null) return null;
    const fleetStore = parseStoreRecord(this.#fleetRecord);
    if (!fleetStore) {
      return `${STORE_KEY} in Redis is damaged, or from a newer release: upgrade, or run the task ${ADOPT_TASK}`;
    }
    const own = ownStoreRecord(this.role, null);
    const both = `this archiver's store is ${own.place}, and the fleet's is ${fleetStore.place}`;
    try {
      if (await this.#isSameStore(own, fleetStore)) return null;
    } catch (error) {
      return `${both}. Whether they are the same cannot be checked now: ${messageOf(error)}`;
    }
    const remedy = fleetStore.bucket === null
      ? "Archivers can share only a bucket, or a folder that both mount"
      : "Give it the fleet's S3_BUCKET and AWS_ settings";
    return `${both}, so it takes no flights. ${remedy}. ` +
      `To move the fleet to this archiver's store on purpose, run its task ${ADOPT_TASK}`;
  }

  async #isSameStore(own: StoreRecord, fleetStore: StoreRecord): Promise<boolean> {
    if (own.place === fleetStore.place) return true;
    if (own.bucket !== fleetStore.bucket || fleetStore.id === null) return false;
    let read = this.#ownId;
    const isStale = !read || read.forRecord !== this.#fleetRecord ||
      performance.now() - read.atMs > REREAD_ID_MS;
    // An ID that matched is not read again, so that an outage of the store does not cost this archiver the queue.
    if (!read || (read.id !== fleetStore.id && isStale)) {
      read = { id: await readStoreId(this.objects), forRecord: this.#fleetRecord, atMs: performance.now() };
      this.#ownId = read;
    }
    return read.id === fleetStore.id;
  }

  /**
   * The active archiver writes the record with its own address of the store. The first such write creates the
   * record.
   */
  async #publish(): Promise<void> {
    const before = this.#fleetRecord;
    if (!this.state.health.available || (before !== null && before === this.#publishedRecord)) return;
    const id = await readStoreId(this.objects) ?? await writeStoreId(this.objects);
    const text = JSON.stringify(ownStoreRecord(this.role, id));
    if (await this.state.compareAndSet(STORE_KEY, before, text)) {
      this.#fleetRecord = this.#publishedRecord = text;
    }
  }

  async #adopt(onAdopted: () => void): Promise<string> {
    await this.objects.check();
    // The store gets a new ID, because a store that was copied from the old one has the old ID.
    const record = ownStoreRecord(this.role, await writeStoreId(this.objects));
    await this.state.set(STORE_KEY, JSON.stringify(record));
    onAdopted();
    return `the fleet's store is now ${record.place}. No flight was copied to it`;
  }
}

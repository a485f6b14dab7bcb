import { HttpError } from "../../http/api.ts";
import { MS_PER_DAY } from "../../protocol/time.ts";
import type { Database } from "../../runtime/database.ts";
import { log } from "../../runtime/log.ts";
import { Link } from "../link.ts";

export const MAX_POOL_SIZE = 256;
/** A member that has been silent for this long, and that nothing waits for, leaves the pool. */
const FORGET_AFTER_DAYS = 7;

/** A store or a peer in a relay's pool. */
export class PoolMember extends Link {
  declare instanceId: string;
  /** How far its changes have been merged. */
  cursor = "0";
  /** False for another program, which has only the whole dump, or as a store not even that. */
  tellsChanges = true;
  /** Its last poll or sync that worked. */
  answeredAt: Date | null = null;
  /** A store that has told its own address, which then counts for more than what a peer says. */
  joinedItself = false;
  /** A peer in RELAY_URLS, whose address there counts for more than the one that it tells. */
  configured = false;
  /** A store's rating. */
  availability = 0;
  /** The series of a store's indices, once it has told. */
  series: string | null = null;
}

/** The stores or the peers of a relay, kept in the table of that name. */
export class Pool {
  readonly #members = new Map<string, PoolMember>();
  readonly #noun: string;

  constructor(private readonly db: Database, private readonly table: "stores" | "relays") {
    this.#noun = table === "stores" ? "store" : "peer";
    type Row = { instance_id: string; address: string; availability?: number; series?: string | null };
    for (const row of db.all<Row>(`SELECT * FROM ${table}`)) {
      const member = this.#admit(row.instance_id, row.address);
      member.availability = row.availability ?? 0;
      member.series = row.series ?? null;
    }
  }

  /** In the order of their IDs. */
  get members(): PoolMember[] {
    return [...this.#members.values()].sort((a, b) => a.instanceId < b.instanceId ? -1 : 1);
  }

  get(id: string): PoolMember | undefined {
    return this.#members.get(id);
  }

  /** As `join`, for a peer that may not have told its ID. Until it does, it is named after its address. */
  joinPeer(id: string | undefined, address: string): PoolMember {
    const makeshiftId = address.replace(/^\w+:\/\//, "").replace(/[^\w.:@-]/g, "_").slice(-64);
    id ??= this.members.find((member) => member.address === address)?.instanceId ?? makeshiftId;
    if (id !== makeshiftId && this.#members.has(makeshiftId)) this.remove(makeshiftId);
    return this.join(id, address);
  }

  /** Adds a member, or notes that it is still there, and where. An unchanged row is not written. */
  join(id: string, address: string): PoolMember {
    const known = this.#members.get(id);
    if (!known && this.#members.size >= MAX_POOL_SIZE) {
      throw new HttpError(429, `the pool is at its limit of ${MAX_POOL_SIZE} ${this.table}`);
    }
    this.db.run(
      `INSERT INTO ${this.table} (instance_id, address, seen_on_day) VALUES (?1, ?2, ?3)
       ON CONFLICT DO UPDATE SET address = ?2, seen_on_day = ?3 WHERE address != ?2 OR seen_on_day != ?3`,
      id,
      address,
      today(),
    );
    if (!known) log.info(`the ${this.#noun} ${id} has joined, at ${address}`);
    else if (known.address !== address) {
      log.warnRarely(
        `the ${this.#noun} ${id} has moved to ${address}; if it has not, two share one INSTANCE_ID`,
      );
      known.address = address;
    }
    return known ?? this.#admit(id, address);
  }

  /** Writes down that a member has answered, and a store's rating. */
  save({ instanceId: id, availability, series, reachable }: PoolMember): void {
    if (reachable) {
      const seen = `UPDATE ${this.table} SET seen_on_day = ?2 WHERE instance_id = ?1 AND seen_on_day != ?2`;
      this.db.run(seen, id, today());
    }
    if (this.table !== "stores") return;
    this.db.run(
      `UPDATE stores SET availability = ?2, series = ?3
       WHERE instance_id = ?1 AND (availability != ?2 OR series IS NOT ?3)`,
      id,
      availability,
      series,
    );
  }

  remove(id: string): void {
    this.db.run(`DELETE FROM ${this.table} WHERE instance_id = ?`, id);
    this.#members.delete(id);
    log.info(`the ${this.#noun} ${id} has left the pool`);
  }

  removeSilent(isNeeded: (id: string) => boolean = () => false): void {
    const silent = `SELECT instance_id AS id FROM ${this.table} WHERE seen_on_day < ?`;
    for (const { id } of this.db.all<{ id: string }>(silent, today() - FORGET_AFTER_DAYS)) {
      if (!isNeeded(id)) this.remove(id);
    }
  }

  #admit(id: string, address: string): PoolMember {
    const member = new PoolMember(`The ${this.#noun} ${id}`, address, id);
    this.#members.set(id, member);
    return member;
  }
}

function today(): number {
  return Math.floor(Date.now() / MS_PER_DAY);
}

import { Health } from "../runtime/health.ts";
import { Doorbell } from "../runtime/wait.ts";
import type { Spool } from "../spool/spool.ts";
import type { Consumer, Delivery } from "../transport/transport.ts";

/**
 * Takes deliveries into s3.db and then acknowledges them. Every flight goes this way, so the order in which
 * flights are stitched survives a crash, and an outage of the object store needs no second path.
 */
export class Inbox {
  readonly disk: Health = new Health("The archiver's disk", true);
  readonly arrived: Doorbell = new Doorbell();
  #deliveries: Delivery[] = [];
  #stopped = false;

  constructor(consumer: Consumer, private readonly spool: Spool) {
    consumer.start((delivery) => {
      if (this.#deliveries.push(delivery) === 1) queueMicrotask(() => this.flush());
    });
  }

  /** What the disk cannot take stays unacknowledged, and the consumer's prefetch stops more from coming. */
  flush(): void {
    if (this.#stopped || this.#deliveries.length === 0) return;
    const taken: Delivery[] = [];
    let bytes = 0;
    for (const delivery of this.#deliveries) {
      bytes += delivery.body.length;
      if (taken.length > 0 && !this.spool.hasRoomFor(bytes)) break;
      taken.push(delivery);
    }
    try {
      this.spool.append(taken.map(({ body }) => ({ body })));
    } catch (error) {
      return this.disk.down(error);
    }
    this.#deliveries = this.#deliveries.slice(taken.length);
    // The disk counts as well again only once nothing waits, or a full spool would log two lines for each flight.
    if (this.#deliveries.length === 0) this.disk.up();
    taken[taken.length - 1].ackThrough();
    this.arrived.ring();
  }

  stop(): void {
    this.#stopped = true;
  }
}

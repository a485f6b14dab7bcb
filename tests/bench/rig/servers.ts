import {
  type Minio,
  type RabbitMq,
  type Redis,
  startMinio,
  startRabbitMq,
  startRedis,
} from "../../support/servers.ts";

/** One for each fleet of a benchmark. When they run out, the broker is replaced. */
const VHOSTS = 24;

/** RabbitMQ, Valkey and MinIO, each started at its first use and shared by the measures after that. */
export class Servers implements AsyncDisposable {
  #broker: RabbitMq | null = null;
  #redis: Redis | null = null;
  #minio: Minio | null = null;
  #fleets = 0;

  async redis(): Promise<Redis> {
    return this.#redis ??= await startRedis();
  }

  /** Settings that name an empty bucket. */
  async freshBucket(): Promise<Minio["env"]> {
    return (this.#minio ??= await startMinio()).freshBucket();
  }

  /** The broker, and settings that name an empty virtual host, database and bucket. */
  async forFleet(): Promise<{ broker: RabbitMq; vhost: string; env: Record<string, string> }> {
    if (this.#fleets++ % VHOSTS === 0) {
      await this.#broker?.[Symbol.asyncDispose]();
      this.#broker = null;
    }
    const broker = this.#broker ??= await startRabbitMq({ vhosts: VHOSTS });
    const { vhost, env } = broker.freshVhost();
    const others = { ...(await this.redis()).freshDatabase().env, ...await this.freshBucket() };
    return { broker, vhost, env: { ...env, ...others } };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const server of [this.#broker, this.#redis, this.#minio]) await server?.[Symbol.asyncDispose]();
  }
}

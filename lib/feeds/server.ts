import { Failure, messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { Doorbell, sleep } from "../runtime/wait.ts";

export const USUAL_PORTS = { beast: 30005, avr: 30002, dump978: 30978 };

const MAX_CLIENTS = 64;
const HEARTBEAT_MS = 30_000;
/** A client that reads nothing for this long is dropped, if it is keeping others waiting. */
const STALL_MS = 30_000;

interface Client {
  connection: Deno.Conn;
  /** The end of its queue of writes. */
  written: Promise<void>;
}

/** Serves one stream of bytes to every client, on loopback, as a decoder's output port does. */
export class FeedServer {
  readonly host = "127.0.0.1";
  readonly port: number;
  readonly #listener: Deno.TcpListener;
  readonly #clients = new Set<Client>();
  readonly #arrival = new Doorbell();
  readonly #closing = new AbortController();
  readonly #background: Promise<unknown>;
  #sending = 0;

  /** Port 0 takes a free one. `heartbeat` is sent twice a minute. */
  constructor(port: number, private readonly heartbeat: Uint8Array | null = null) {
    try {
      this.#listener = Deno.listen({ hostname: this.host, port });
    } catch (error) {
      const cause = error instanceof Deno.errors.AddrInUse ? "it is taken" : messageOf(error);
      throw new Failure(`cannot listen on port ${port}: ${cause}; choose another with --port`);
    }
    this.port = this.#listener.addr.port;
    this.#background = Promise.all([this.#accept(), this.#beat()]);
  }

  get clients(): number {
    return this.#clients.size;
  }

  /** Resolves once a client is connected, or `signal` aborts, or the server closes. */
  async waitForClient(signal?: AbortSignal): Promise<void> {
    while (this.clients === 0 && !signal?.aborted && !this.#closing.signal.aborted) {
      await this.#arrival.wait(HEARTBEAT_MS, signal);
    }
  }

  /**
   * Sends whole records to the clients of this moment. Resolves when all have taken them, so a slow
   * client slows the sender and loses nothing. `close` ends the wait.
   */
  async send(bytes: Uint8Array): Promise<void> {
    if (bytes.length === 0) return;
    this.#sending++;
    await Promise.all([...this.#clients].map((client) => {
      return client.written = client.written.then(() => this.#write(client, bytes));
    }));
    this.#sending--;
  }

  /** Clients still get what `send` has handed over. It can be called twice. */
  async close(): Promise<void> {
    if (!this.#closing.signal.aborted) {
      this.#closing.abort();
      this.#listener.close();
      this.#arrival.ring();
      for (const client of this.#clients) this.#drop(client, "the feed has ended");
    }
    await this.#background;
  }

  async #accept(): Promise<void> {
    while (!this.#closing.signal.aborted) {
      try {
        const connection = await this.#listener.accept();
        if (this.clients < MAX_CLIENTS && !this.#closing.signal.aborted) this.#admit(connection);
        else {
          connection.close();
          log.warnRarely(`refused a client: port ${this.port} serves ${MAX_CLIENTS} at most`);
        }
      } catch (error) {
        if (this.#closing.signal.aborted) return;
        log.warnRarely(`port ${this.port} cannot accept a client: ${messageOf(error)}`);
        await sleep(1_000, this.#closing.signal);
      }
    }
  }

  #admit(connection: Deno.TcpConn): void {
    // What `send` is given is due now, so the system must not hold it back to gather more.
    connection.setNoDelay(true);
    const client: Client = { connection, written: Promise.resolve() };
    this.#clients.add(client);
    void this.#discardInput(client);
    this.#arrival.ring();
  }

  /** Beast clients send settings. Left unread, they would turn our close into a reset that loses data. */
  async #discardInput(client: Client): Promise<void> {
    try {
      const buffer = new Uint8Array(1_024);
      while (await client.connection.read(buffer) !== null);
      this.#drop(client, "it left");
    } catch (error) {
      this.#drop(client, messageOf(error));
    }
  }

  async #write(client: Client, bytes: Uint8Array): Promise<void> {
    let written = 0, writtenAtLastCheck = 0;
    const stallCheck = setInterval(() => {
      if (written === writtenAtLastCheck && this.clients > 1) {
        log.warn(`dropped a client of port ${this.port} that read nothing for ${STALL_MS / 1000} s`);
        this.#drop(client, "it stalled");
      }
      writtenAtLastCheck = written;
    }, STALL_MS);
    try {
      while (written < bytes.length) written += await client.connection.write(bytes.subarray(written));
    } catch (error) {
      this.#drop(client, messageOf(error));
    } finally {
      clearInterval(stallCheck);
    }
  }

  #drop(client: Client, reason: string): void {
    if (!this.#clients.delete(client)) return;
    client.connection.close();
    log.debug(`a client of port ${this.port} is gone: ${reason}`);
  }

  async #beat(): Promise<void> {
    const { signal } = this.#closing;
    for (await sleep(HEARTBEAT_MS, signal); !signal.aborted; await sleep(HEARTBEAT_MS, signal)) {
      if (this.heartbeat && this.#sending === 0) await this.send(this.heartbeat);
    }
  }
}

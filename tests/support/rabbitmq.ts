import { delimiter, dirname, join } from "node:path";
import type { Certificates } from "./certificates.ts";
import { Child, runProgram } from "./child.ts";
import { freePort, isListening } from "./ports.ts";
import { onPath, programPath } from "./programs.ts";
import { Server } from "./server.ts";

const USERNAME = "skyfollower";
const PASSWORD = "rabbit-secret";
/** One scheduler that never spins: a broker's default keeps every core busy. */
const THRIFTY = "+S 1:1 +SDcpu 1:1 +sbwt none +sbwtdcpu none +sbwtdio none";
const LOOPBACK_ONLY = "-kernel inet_dist_use_interface {127,0,0,1}";

interface RabbitMqAccount {
  name: string;
  password: string;
  /** Regular expressions, as for `rabbitmqctl set_permissions`; they hold in every virtual host. */
  configure: string;
  write: string;
  read: string;
}

interface RabbitMqOptions {
  /** False leaves out the consistent-hash exchange. */
  plugin?: boolean;
  /** Also listens for amqps on `tlsPort`. */
  tls?: Certificates;
  /** How many empty virtual hosts `freshVhost` can hand out. */
  vhosts?: number;
  accounts?: RabbitMqAccount[];
}

export class RabbitMq extends Server {
  readonly tlsPort: number = freePort();
  readonly #distributionPort = freePort();
  readonly #epmdPort = freePort();
  readonly #bin = dirname(programPath("rabbitmq"));
  #epmd: Child | null = null;
  #vhostsUsed = 0;

  constructor(private readonly options: RabbitMqOptions = {}) {
    super();
    const { plugin = true, tls, vhosts = 0, accounts = [] } = options;
    const hosts = ["/", ...Array.from({ length: vhosts }, (_, index) => `v${index + 1}`)];
    const users = [
      { name: USERNAME, password: PASSWORD, configure: ".*", write: ".*", read: ".*" },
      ...accounts,
    ];
    const definitions = {
      vhosts: hosts.map((name) => ({ name })),
      users: users.map(({ name, password }) => ({ name, password, tags: [] })),
      permissions: hosts.flatMap((vhost) =>
        users.map(({ name, configure, write, read }) => ({ user: name, vhost, configure, write, read }))
      ),
    };
    const lines = [
      `listeners.tcp.1 = 127.0.0.1:${this.port}`,
      "distribution.listener.interface = 127.0.0.1",
      `load_definitions = ${join(this.folder, "definitions.json")}`,
      ...tls
        ? [
          `listeners.ssl.1 = 127.0.0.1:${this.tlsPort}`,
          `ssl_options.cacertfile = ${tls.caFile}`,
          `ssl_options.certfile = ${tls.certFile}`,
          `ssl_options.keyfile = ${tls.keyFile}`,
          "ssl_options.verify = verify_none",
        ]
        : [],
    ];
    Deno.writeTextFileSync(join(this.folder, "definitions.json"), JSON.stringify(definitions));
    Deno.writeTextFileSync(join(this.folder, "rabbitmq.conf"), `${lines.join("\n")}\n`);
    Deno.writeTextFileSync(
      join(this.folder, "plugins"),
      plugin ? "[rabbitmq_consistent_hash_exchange]." : "[].",
    );
  }

  get url(): string {
    return this.urlFor();
  }

  /** Settings for a role. */
  get env(): Record<string, string> {
    return {
      RABBITMQ_HOST: "127.0.0.1",
      RABBITMQ_PORT: String(this.port),
      RABBITMQ_USERNAME: USERNAME,
      RABBITMQ_PASSWORD: PASSWORD,
    };
  }

  /** `port` may be a proxy's. */
  urlFor({ port = this.port, vhost = "", name = USERNAME, password = PASSWORD } = {}): string {
    return `${port === this.tlsPort ? "amqps" : "amqp"}://${name}:${password}@127.0.0.1:${port}/${vhost}`;
  }

  /** An empty virtual host, so that tests can share a broker and no queues. */
  freshVhost(): { vhost: string; url: string; env: { RABBITMQ_URL: string } } {
    if (++this.#vhostsUsed > (this.options.vhosts ?? 0)) throw new Error("start RabbitMQ with more vhosts");
    const vhost = `v${this.#vhostsUsed}`;
    return { vhost, url: this.urlFor({ vhost }), env: { RABBITMQ_URL: this.urlFor({ vhost }) } };
  }

  /** Runs rabbitmqctl, which takes about a second. */
  ctl(...args: string[]): Promise<string> {
    const env = {
      ...this.#environment(),
      RABBITMQ_CTL_ERL_ARGS: `${THRIFTY} -start_epmd false ${LOOPBACK_ONLY}`,
    };
    const unwrapped = onPath("rabbitmqctl", [], [join(this.#bin, "../lib/rabbitmq/sbin"), this.#bin])!;
    return runProgram(unwrapped, ["--quiet", ...args], { env, cwd: this.folder });
  }

  /** While the alarm is on, the broker blocks every connection that publishes. */
  async memoryAlarm(on: boolean): Promise<void> {
    await this.ctl("set_vm_memory_high_watermark", ...on ? ["absolute", "1000"] : ["0.6"]);
  }

  override async start(): Promise<this> {
    if (!this.#epmd) {
      // Left to RabbitMQ, epmd would become a daemon and outlive the test.
      const args = ["-port", this.#epmdPort, "-address", "127.0.0.1"];
      this.#epmd = new Child(onPath("epmd", [], [this.#bin])!, args);
      await this.#epmd.until("epmd to start", () => isListening(this.#epmdPort));
    }
    return super.start();
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await this.kill();
    await this.#epmd?.kill();
    this.#epmd = null;
  }

  protected spawn(): Child {
    return new Child(programPath("rabbitmq"), [], { env: this.#environment(), cwd: this.folder });
  }

  protected override isReady(): boolean {
    return this.child!.output.includes("Server startup complete");
  }

  #environment(): Record<string, string | number> {
    return {
      PATH: `${this.#bin}${delimiter}${Deno.env.get("PATH")}`,
      HOME: this.folder,
      LANG: "C.UTF-8",
      ERL_EPMD_PORT: this.#epmdPort,
      ERL_EPMD_ADDRESS: "127.0.0.1",
      ERL_CRASH_DUMP_SECONDS: 0,
      // Makes the start script exec the broker, so that a signal reaches the broker itself.
      RUNNING_UNDER_SYSTEMD: "true",
      RABBITMQ_CONF_ENV_FILE: join(this.folder, "absent.conf"),
      RABBITMQ_CONFIG_FILE: join(this.folder, "rabbitmq.conf"),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(this.folder, "plugins"),
      RABBITMQ_MNESIA_BASE: join(this.folder, "data"),
      RABBITMQ_LOG_BASE: join(this.folder, "log"),
      RABBITMQ_LOGS: "-",
      RABBITMQ_PID_FILE: join(this.folder, "pid"),
      RABBITMQ_NODENAME: `rabbit${this.port}@localhost`,
      RABBITMQ_DIST_PORT: this.#distributionPort,
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: `${THRIFTY} -start_epmd false`,
    };
  }
}

export function startRabbitMq(options?: RabbitMqOptions): Promise<RabbitMq> {
  return new RabbitMq(options).start();
}

/** Answers `first_seen` in a processor, from the hash of first times, to which it adds its own flights in progress. */
import { messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { keepRunning } from "../runtime/retry.ts";
import type { Role } from "../runtime/role.ts";
import { Doorbell } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import type { ObservedFlight } from "../tracking/observer.ts";
import { FIRST_KINDS } from "./condition_types.ts";
import type { Firsts } from "./facts.ts";
import { fieldOf, fieldsOf, firstsOf, type FirstTimes } from "./first_times.ts";
import { COMPLETE, FIRST_TIMES_KEY, lowerTo } from "./first_times_hash.ts";

const RETRY_MS = 1_000;

/** Asks the shared state in batches and in the background, so that no frame waits for an answer. */
export class FirstSeen {
  readonly #answers = new WeakMap<ObservedFlight, { asked: string; firsts: Firsts }>();
  readonly #waiting = new Set<ObservedFlight>();
  readonly #doorbell = new Doorbell();

  constructor(
    role: Role,
    private readonly state: SharedState,
    private readonly onAnswer: (flight: ObservedFlight) => void,
  ) {
    const loop = keepRunning(() => this.#askForWaiting(), {
      signal: role.signal,
      idleMs: RETRY_MS,
      doorbell: this.#doorbell,
      // An outage has been logged already.
      onError: (error) =>
        state.health.available && log.warnRarely(`first_seen has no answer: ${messageOf(error)}`),
    });
    role.onStop(() => loop);
  }

  /** What is known of the flight now. For a value that has not been asked about yet, `onAnswer` is called later. */
  firstsOf(flight: ObservedFlight): Firsts {
    const answer = this.#answers.get(flight);
    if (answer?.asked === fieldsOf(flight).join()) return answer.firsts;
    this.#waiting.add(flight);
    this.#doorbell.ring();
    return {};
  }

  async #askForWaiting(): Promise<void> {
    for (const flight of this.#waiting) if (!flight.open) this.#waiting.delete(flight);
    if (this.#waiting.size === 0) return;
    const kindFields = FIRST_KINDS.map((kind) => fieldOf(kind));
    const [isComplete, ...kindTimes] = await this.state.hashGet(FIRST_TIMES_KEY, [COMPLETE, ...kindFields]);
    if (!isComplete) return;
    const asked = [...this.#waiting].sort((one, other) => other.firstUs - one.firstUs)
      .map((flight) => ({ flight, fields: fieldsOf(flight) }));
    // The earliest flight comes last, so its time stays in a field that several flights share.
    const own: FirstTimes = new Map(
      asked.flatMap(({ flight, fields }) => fields.map(([, field]) => [field, flight.firstUs])),
    );
    const times = await lowerTo(this.state, own);
    for (const [field, firstUs] of own) times.set(field, Math.min(firstUs, times.get(field) ?? Infinity));
    kindFields.forEach((field, at) => times.set(field, Number(kindTimes[at] ?? Infinity)));
    for (const { flight, fields } of asked) {
      this.#waiting.delete(flight);
      this.#answers.set(flight, { asked: fields.join(), firsts: firstsOf(fields, flight.firstUs, times) });
      this.onAnswer(flight);
    }
  }
}

/** Home Assistant's "That was loud" button. */
import { messageOf } from "../base/errors.ts";
import { HttpError } from "../http/http_error.ts";
import type { LoudFlight } from "../protocol/history.ts";
import { sentence } from "../protocol/phrases.ts";
import { log } from "../runtime/log.ts";
import type { Role } from "../runtime/role.ts";
import { Turnstile } from "../runtime/turnstile.ts";
import { consoleLink } from "./links.ts";
import type { MqttLink } from "./mqtt.ts";
import { PRESS_PAYLOAD, SKY_TOPICS } from "./sky_discovery.ts";
import { line } from "./wording.ts";

/** Home Assistant refuses a longer state. */
const MAX_STATE_LENGTH = 255;
/** The press that is being answered, and those that wait for their turn. */
const MAX_OPEN_PRESSES = 10;

interface LoudAnswer {
  text: string;
  /** Null when no aircraft was found. */
  flight_id: string | null;
  url: string | null;
}

async function reportLoud(role: Role): Promise<LoudAnswer> {
  try {
    const { text, flight: { _id } } = await role.api.ask<LoudFlight>("/api/loud", "POST");
    return { text, flight_id: _id, url: consoleLink(role, `history/${_id}`) ?? null };
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return { text: sentence(error.message), flight_id: null, url: null };
  }
}

/** Answers each press in turn, while `isActive`. */
export function answerPresses(role: Role, link: MqttLink, isActive: () => boolean): void {
  const turns = new Turnstile(1, MAX_OPEN_PRESSES - 1);
  const answer = async (pressedAt: string): Promise<void> => {
    if (role.signal.aborted) return;
    const { text, ...flight } = await reportLoud(role);
    const body = { text: line(text, MAX_STATE_LENGTH), pressed_at: pressedAt, ...flight };
    await link.publish(SKY_TOPICS.answer, JSON.stringify(body), true, role.signal);
  };
  link.hearLive(SKY_TOPICS.press, (payload) => {
    if (payload !== PRESS_PAYLOAD || !isActive()) return;
    if (turns.isFull) {
      return log.warnRarely(
        `a press of "That was loud" is ignored, since ${MAX_OPEN_PRESSES} others still wait`,
      );
    }
    const pressedAt = new Date().toISOString();
    turns.pass(() => answer(pressedAt))
      .catch((error) => log.warnRarely(`a press of "That was loud" got no answer: ${messageOf(error)}`));
  });
  // An empty job has its turn once every earlier press is done.
  role.onStop(() => turns.pass(() => Promise.resolve()));
}

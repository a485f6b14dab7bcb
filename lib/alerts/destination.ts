import { Failure } from "../base/errors.ts";
import type { Alert, DestinationKind, DestinationStatus } from "../protocol/alert.ts";
import type { Health } from "../runtime/health.ts";
import { type SettingName, type Settings, settingsNamed } from "../runtime/settings/table.ts";
import type { Doorbell } from "../runtime/wait.ts";
import { alertIdOf } from "./body.ts";

export const DESTINATION_SETTING_NAMES: SettingName[] = settingsNamed(
  "MQTT_",
  "WEBHOOK_",
  "NTFY_",
  "DISCORD_",
);

/** Somewhere that alerts go. */
export interface Destination {
  /** Identifies the destination in the journal across restarts. The key reveals no secret. */
  readonly key: string;
  /** A rule's `destinations` name a destination by its kind, alone or with its mark. */
  readonly kind?: DestinationKind;
  /** Tells this destination from those of other instances, where `key` does not. */
  readonly mark?: string;
  /** Logs and the status show the destination under `health.name`. */
  readonly health: Health;
  /** Rung when a failed send is worth repeating at once. */
  readonly recovered?: Doorbell;
  /** How much longer nothing may be sent. The next alert is chosen after that, so that an emergency goes first. */
  pauseMs?(): number;
  /** Resolves once the destination has the alert. Throws `Unusable` when it will never take this alert. */
  send(alert: Alert, body: Uint8Array, signal: AbortSignal): Promise<void>;
}

/** Enough to tell destinations apart, and too little to confirm a guess at a secret URL. */
const MARK_LENGTH = 6;

/** The same for every instance that uses this MQTT broker. */
export function brokerMarkOf({ MQTT_HOST, MQTT_PORT }: Settings): string {
  return alertIdOf(String(MQTT_HOST), String(MQTT_PORT)).slice(0, MARK_LENGTH);
}

export function namesOf(
  { health, kind, key, mark = key }: Destination,
): Pick<DestinationStatus, "name" | "kind" | "mark"> {
  return { name: health.name, kind, mark: mark.slice(0, MARK_LENGTH) };
}

/** The destination must be left alone for a while. `advice` is whole sentences, without the last full stop. */
export class RateLimited extends Failure {
  override name = "RateLimited";

  constructor(
    readonly waitMs: number,
    readonly reason: string = "the destination limits the rate of messages",
    advice: string = `The destination asks for a pause of ${Math.ceil(waitMs / 1000)} s`,
    /** When the limit ends by itself, where the destination says so. */
    readonly endsInMs: number = Infinity,
  ) {
    super(`${reason}. ${advice}`);
  }
}

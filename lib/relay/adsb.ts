import { Buffer } from "node:buffer";
import type { Message } from "../transport/transport.ts";

/** The topic that carries a receiver's batches. */
export const ADSB_TOPIC = "adsb";

/** The JSON text of a message of topic `adsb`. */
export function encodeAdsbMessage({ key, body }: Message): string {
  const batch = Buffer.from(body.buffer, body.byteOffset, body.length).toString("base64");
  return `{"icao_hex":${JSON.stringify(key)},"batch":"${batch}"}`;
}

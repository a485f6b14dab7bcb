import { z } from "zod";
import { Unusable } from "../base/errors.ts";
import { attachTrailer, detachTrailer, readBatchHeader } from "../protocol/batch.ts";
import { formatAddress } from "../protocol/frame.ts";
import type { Message } from "../transport/transport.ts";

/** The topic that carries a receiver's batches. */
export const ADSB_TOPIC = "adsb";
/** RabbitMQ closes the channel on a message over 16 MiB, which would look like an outage for ever. */
const MAX_BATCH_BYTES = 8 * 1024 * 1024;

const AdsbMessage = z.object({ icao_hex: z.string(), batch: z.string(), trailer: z.string().optional() });

/** The JSON text of a message of topic `adsb`. A bridge of the first release reads it too, and ignores `trailer`. */
export function encodeAdsbMessage(message: Message): string {
  const { body, trailer } = detachTrailer(message.body);
  return JSON.stringify({ icao_hex: message.key, batch: body.toBase64(), trailer: trailer?.toBase64() });
}

/** Throws `Unusable` for what is not a whole batch of the aircraft that it names. */
export function decodeAdsbMessage(message: unknown): Message & { frames: number } {
  const { data } = AdsbMessage.safeParse(message);
  if (!data) throw new Unusable('the message is not {"icao_hex": "...", "batch": "<base64>"}');
  let body: Uint8Array;
  try {
    const trailer = data.trailer === undefined ? undefined : Uint8Array.fromBase64(data.trailer);
    body = attachTrailer(Uint8Array.fromBase64(data.batch), trailer);
  } catch (cause) {
    throw new Unusable("its batch is not base64", { cause });
  }
  if (body.length > MAX_BATCH_BYTES) {
    throw new Unusable(`its batch is over the limit of ${MAX_BATCH_BYTES} bytes`);
  }
  const { address, count } = readBatchHeader(body);
  // The key picks the processor, so a wrong one would split the aircraft's flight between two.
  const key = formatAddress(address);
  if (key.toLowerCase() !== data.icao_hex.toLowerCase()) {
    throw new Unusable(`its icao_hex is not that of its batch, ${key}`);
  }
  return { key, body, frames: count };
}

/** What the routes that send commands and messages have in common. */
import { z } from "zod";
import { Unusable } from "../base/errors.ts";
import { HttpError } from "../http/api.ts";
import type { Bus, KeyParts } from "./bus.ts";
import type { Exchange } from "./key.ts";
import { type Body, isoTime, type Packet } from "./packet.ts";

export const shortText = z.string().trim().min(1).max(200);
export const lifeSeconds = z.number().positive().max(366 * 86_400).optional();

export function expiry(seconds: number | undefined, defaultMs: number): string {
  return isoTime(Date.now() + (seconds === undefined ? defaultMs : seconds * 1_000));
}

/** As `Bus.pack`, with a 422 for a key that is not valid. */
export function packed<On extends Exchange>(bus: Bus, exchange: On, key: KeyParts<On>, body: Body): Packet {
  try {
    return bus.pack(exchange, key, body);
  } catch (error) {
    throw error instanceof Unusable ? new HttpError(422, error.message) : error;
  }
}

/**
 * Encrypts the shared settings on their way to another instance. Any account on the bus can announce a console and
 * be sent the settings, so only a holder of ADMIN_TOKEN must be able to read the secrets among them.
 */
import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { HttpError } from "../http/api.ts";
import { sign } from "../http/tokens.ts";
import { ENTRIES, type Entries } from "../runtime/settings/saved.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

function keyOf(token: string | undefined): Buffer {
  return Buffer.from(sign(token ?? "", "shared settings"), "base64url");
}

/** Returns the nonce, the authentication tag and the encrypted entries, together in base64. */
export function seal(entries: Entries, token: string | undefined): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, keyOf(token), nonce);
  const text = [cipher.update(JSON.stringify(entries), "utf8"), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...text]).toString("base64");
}

export function unseal(sealed: string, token: string | undefined): Entries {
  try {
    const bytes = Buffer.from(sealed, "base64");
    const cipher = createDecipheriv(CIPHER, keyOf(token), bytes.subarray(0, NONCE_BYTES));
    cipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const text = Buffer.concat([cipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), cipher.final()]);
    return ENTRIES.parse(JSON.parse(text.toString()));
  } catch {
    throw new HttpError(422, "the settings were not sealed with the ADMIN_TOKEN of this instance");
  }
}

/** The headers and the body in which each kind of web destination takes an alert. */
import { Buffer } from "node:buffer";
import type { Alert } from "../protocol/alert.ts";
import { type Style, wordingOf } from "./wording.ts";

const WARNINGS: Alert["kind"][] = ["feed_down", "archiving_stalled", "disk_filling"];
const DISCORD_MAX_CONTENT_LENGTH = 2_000;
const DISCORD_SUPPRESS_EMBEDS = 1 << 2;

export interface Post {
  headers: Record<string, string>;
  body: string;
}

export type Format = (alert: Alert, body: Uint8Array) => Post;

export const plainJson: Format = (alert, body) => ({
  headers: { "content-type": "application/json", "idempotency-key": alert.alert_id },
  body: new TextDecoder().decode(body),
});

function linkOf(alert: Alert): string | undefined {
  return "url" in alert ? alert.url : undefined;
}

export function ntfy(token: string | undefined, style: Style): Format {
  return (alert) => {
    const { title, text, urgent } = wordingOf(alert, style, Date.now());
    const link = linkOf(alert);
    // ntfy reads RFC 2047 in headers, which carries any character as text.
    const isPlain = /^[ -~]*$/.test(title) && !title.includes("=?");
    const headers = {
      "content-type": "text/plain; charset=utf-8",
      title: isPlain ? title : `=?UTF-8?B?${Buffer.from(title).toString("base64")}?=`,
      priority: urgent ? "urgent" : "default",
      tags: urgent ? "rotating_light" : WARNINGS.includes(alert.kind) ? "warning" : "airplane",
      ...(link ? { click: link } : {}),
      ...(token ? { authorization: `Bearer ${token}` } : {}),
    };
    return { headers, body: link ? `${text}\n${link}` : text };
  };
}

/** Keeps Discord from reading a user's text as Markdown, a mention or a link. */
function escapeForDiscord(text: string): string {
  return text.replace(/[\\*_~`|<>[\]@#]|^[-+]|:(?=\/)/gm, "\\$&");
}

export function discord(style: Style): Format {
  return (alert) => {
    const { title, text } = wordingOf(alert, style, Date.now());
    const link = linkOf(alert);
    const linkLine = link ? `\n<${link}>` : "";
    const words = `**${escapeForDiscord(title)}**\n${escapeForDiscord(text)}`;
    const content = words.slice(0, DISCORD_MAX_CONTENT_LENGTH - linkLine.length).toWellFormed() + linkLine;
    return {
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ content, allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS }),
    };
  };
}

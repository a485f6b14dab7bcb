export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
type LogLevel = (typeof LOG_LEVELS)[number];

const REPEAT_AFTER_MS = 60_000;
const MAX_REMEMBERED_LINES = 500;

let threshold = LOG_LEVELS.indexOf("info");
const lastWrittenMs = new Map<string, number>();

export function setLogLevel(level: LogLevel): void {
  threshold = LOG_LEVELS.indexOf(level);
}

/** Hides the password of any URL in the text. */
export function redact(text: string): string {
  return text.replace(/(\b[a-z][a-z0-9+.-]*:\/\/[^\s:/@]*:)[^\s/]*@/gi, "$1***@");
}

function write(level: LogLevel, text: string): void {
  if (LOG_LEVELS.indexOf(level) < threshold) return;
  console.error("%s", `${new Date().toISOString()} ${level.padEnd(5)} ${redact(text)}`);
}

/** One line each, on standard error. */
export const log = {
  debug: (text: string): void => write("debug", text),
  info: (text: string): void => write("info", text),
  warn: (text: string): void => write("warn", text),
  error: (text: string): void => write("error", text),

  /** For faults that recur: one line a minute for each `key`, so that an outage does not fill the disk. */
  warnRarely(text: string, key: string = text): void {
    const nowMs = performance.now();
    if (nowMs - (lastWrittenMs.get(key) ?? -Infinity) < REPEAT_AFTER_MS) return;
    if (lastWrittenMs.size >= MAX_REMEMBERED_LINES) lastWrittenMs.clear();
    lastWrittenMs.set(key, nowMs);
    write("warn", text);
  },
};

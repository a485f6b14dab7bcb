/** Puts what the operating system, `fetch` and the Node.js modules say about a fault into plain words. */

/** Plainer words for the system's own. Messages that are plain already, such as "permission denied", are not listed. */
const PLAINER: Record<string, string> = {
  "no such file or directory": "there is no such file or folder",
  "is a directory": "it is a folder, not a file",
  "illegal operation on a directory": "it is a folder, not a file",
  "not a directory": "a part of the path is a file, not a folder",
  "file exists": "a file of that name is in the way",
  "read-only file system": "the disk is read-only",
  "connection reset by peer": "the other end broke the connection",
  "broken pipe": "the other end has closed",
};

const NETWORK_CODES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: PLAINER["connection reset by peer"],
  EPIPE: PLAINER["broken pipe"],
  ETIMEDOUT: "connection timed out",
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "network is unreachable",
  ENOTFOUND: "the host name is unknown",
  EAI_AGAIN: "the host name could not be looked up",
};

const PHRASES: [RegExp, string][] = [
  // The HTTP client's prefix is removed, since it repeats the URL, which may be a secret.
  [/error sending request(?: from \S+)? for (?:url )?\S+?(?: \(\S+\))?: (?:client error \(\w+\): )?/, ""],
  [/tcp connect error: /, ""],
  [/(?:dns error: )?failed to lookup address information.*/, NETWORK_CODES.ENOTFOUND],
  [/connection closed before message completed/, "the other end closed the connection without an answer"],
  [/invalid HTTP \w+ parsed/, "the answer is not HTTP"],
  [/received corrupt message of type \w+/, "the other end does not use TLS on that port"],
  [/invalid peer certificate: UnknownIssuer/, "the certificate is from an unknown authority"],
  [/The operation was aborted due to timeout/, "it timed out"],
];

/** "Permission denied (os error 13): open '/a'" */
const FROM_DENO = /([A-Z][\w/ -]*) \(os error \d+\)(?:: \w+ '(.+?)'(?: -> '.+?')?(?=$|[;)]))?/g;
/** "EACCES: permission denied, open '/a'" */
const FROM_NODE_FILES = /\bE[A-Z]{3,}: ([a-z][\w/ -]*), \w+(?: '(.+?)'(?: -> '.+?')?(?=$|[;)]))?/g;
/** "connect ECONNREFUSED 127.0.0.1:5672" */
const FROM_NODE_NETWORK = /\b(?:connect|read|write|getaddrinfo) (E[A-Z_]{3,})\b( [\w.:-]*\w)?/g;

/** With `namesFile`, the path of the file that the system refused follows in brackets. */
export function inPlainWords(message: string, namesFile: boolean): string {
  const reworded = (_match: string, words: string, path: string | undefined): string =>
    (PLAINER[words.toLowerCase()] ?? words.toLowerCase()) + (path && namesFile ? ` (${path})` : "");
  return PHRASES.reduce((text, [pattern, plain]) => text.replace(pattern, plain), message)
    .replace(FROM_DENO, reworded)
    .replace(FROM_NODE_FILES, reworded)
    // The error code stays in the text, since callers choose their advice by the code.
    .replace(
      FROM_NODE_NETWORK,
      (match, code, address = "") =>
        NETWORK_CODES[code] ? `${NETWORK_CODES[code]} (${code}${address})` : match,
    );
}

/** Finds lines in JSON text, which JSON.parse does not reliably do. */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

/** The line of the value at `path`, or of the nearest thing around it that exists. The text must be valid. */
export function lineOfPath(text: string, path: readonly (string | number)[]): number {
  const here: (string | number)[] = [];
  let [offset, depthFound, previous] = [0, -1, ""];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const last = here.at(-1);
    if (token === "}" || token === "]") here.pop();
    else if (token === "," && typeof last === "number") here[here.length - 1] = last + 1;
    else if (token === ":") here[here.length - 1] = JSON.parse(previous);
    else if (token !== "," && (typeof last !== "string" || previous === ":")) {
      if (here.length > depthFound && here.every((step, depth) => String(step) === String(path[depth]))) {
        [offset, depthFound] = [index, here.length];
      }
      if (token === "{" || token === "[") here.push(token === "{" ? "" : 0);
    }
    previous = token;
  }
  return lineAt(text, offset);
}

/** Whether the text is JSON, or would be if it went on. */
function startsJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    const { message } = error as SyntaxError;
    return message.startsWith("Unexpected end") ||
      Number(/ at position (\d+)/.exec(message)?.[1]) >= text.length;
  }
}

/** Where and why a text is not JSON. */
export function findSyntaxError(text: string): { line: number; cause: string } {
  if (startsJson(text)) {
    return {
      line: lineAt(text, text.trimEnd().length),
      cause: "it ends before its brackets or quotes are closed",
    };
  }
  let [good, bad] = [0, text.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (startsJson(text.slice(0, middle))) good = middle;
    else bad = middle;
  }
  const found = text[good];
  const before = text.slice(0, good).trimEnd();
  if (before.endsWith(",") && "]}".includes(found)) {
    return { line: lineAt(text, before.length), cause: `JSON allows no comma before ${found}` };
  }
  const line = lineAt(text, good);
  if ("/#".includes(found)) return { line, cause: "JSON allows no comments" };
  if ("'“”‘’".includes(found)) return { line, cause: `JSON needs plain double quotes, not ${found}` };
  if ("\r\n".includes(found)) return { line, cause: "a quote is not closed" };
  const excerpt = JSON.stringify(text.slice(good, good + 20).split(/[\r\n]/)[0]);
  const hint = /["}\]\w]$/.test(before) && '"{['.includes(found) ? ": is a comma missing before it?" : "";
  return { line, cause: `this is not JSON, from ${excerpt}${hint}` };
}

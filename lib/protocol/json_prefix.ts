/** Finds where a text stops being JSON (RFC 8259), in one pass that builds none of its values. */

const SPACE = /[ \t\r\n]*/y;
// deno-lint-ignore no-control-regex -- JSON allows no control character in a string.
const PLAIN_CHARACTERS = /[^"\\\x00-\x1f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const ESCAPE_START = /(?:\\(?:u[\da-fA-F]{0,3})?)?/y;
const NUMBER_START = /-?(?:(?:0|[1-9]\d*)(?:\.(?!\d)|(?:\.\d+)?(?:[eE][+-]?\d*)?))?/y;
const WORDS = ["true", "false", "null"];

/** The length of the longest start of the text that is JSON, or would be if it went on. */
export function jsonPrefixLength(text: string): number {
  const scanner = new Scanner(text);
  scanner.document();
  return scanner.at;
}

/** Each method moves `at` over as much text as fits, and tells whether its element was complete. */
class Scanner {
  at = 0;

  constructor(private readonly text: string) {}

  document(): void {
    const closers: string[] = [];
    do {
      if (closers.at(-1) === "}" && !(this.#string() && this.#mark(":"))) return;
      const closer = this.#mark("[") ? "]" : this.#mark("{") ? "}" : null;
      if (closer && !this.#mark(closer)) {
        closers.push(closer);
        continue;
      }
      if (!closer && !this.#scalar()) return;
      while (closers.length > 0 && this.#mark(closers.at(-1)!)) closers.pop();
      if (closers.length > 0 && !this.#mark(",")) return;
    } while (closers.length > 0);
    this.#skip(SPACE);
  }

  #scalar(): boolean {
    const { text, at: start } = this;
    if (text[start] === '"') return this.#string();
    const word = WORDS.find((word) => word[0] === text[start]);
    if (word) return [...word].every((letter) => this.#character(letter));
    this.#skip(NUMBER_START);
    return this.at > start && /\d/.test(text[this.at - 1]);
  }

  #string(): boolean {
    if (!this.#mark('"')) return false;
    do this.#skip(PLAIN_CHARACTERS); while (this.#skip(ESCAPE));
    if (this.#character('"')) return true;
    this.#skip(ESCAPE_START);
    return false;
  }

  /** A character, after any white space. */
  #mark(character: string): boolean {
    this.#skip(SPACE);
    return this.#character(character);
  }

  #character(character: string): boolean {
    if (this.text[this.at] !== character) return false;
    this.at++;
    return true;
  }

  #skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }
}

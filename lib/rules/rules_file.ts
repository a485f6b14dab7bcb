/** Parses and checks a file of rules or areas. A refusal names the line at fault. */
import { Unusable } from "../base/errors.ts";
import { exceededJsonLimit, type Fields, isFields, type JsonLimits } from "../protocol/json.ts";
import { decodeText, isUtf16 } from "../runtime/text.ts";
import { checkArea, featureOf, flattenFeature } from "./area.ts";
import { type Checked, describeProblem, identifierOf, type Problem } from "./checked.ts";
import { objectionToDraft } from "./disabled_draft.ts";
import { DOCUMENTS, itemsOf, type Kind, MAX_DOCUMENT_BYTES } from "./document.ts";
import { findSyntaxError, lineOfPath } from "./json_lines.ts";
import { checkRule, type Rule } from "./rule.ts";
import { RuleStore } from "./store.ts";

/**
 * A full file of areas is the densest that is real. With one decimal, a point such as `[10.1,51.4],` takes 12 bytes,
 * which makes 1.4 million lists and 4.2 million values; with a height, 4.8 million values.
 */
const FILE_LIMITS: JsonLimits = { maxDepth: 64, maxContainers: 1_500_000, maxValues: 5_000_000 };

/** A file of rules or areas as someone saved it. */
export class RulesFile {
  readonly #text: string;
  readonly #document: unknown;
  readonly #items: unknown[];

  constructor(readonly kind: Kind, bytes: Uint8Array, private readonly name: string) {
    if (bytes.length > MAX_DOCUMENT_BYTES) {
      throw new Unusable(`${name} is over the limit of ${MAX_DOCUMENT_BYTES} bytes`);
    }
    this.#text = decodeText(bytes);
    if (this.#text.trim() === "") throw new Unusable(`${name} is empty`);
    // The limits are counted in bytes that stand for ASCII, which those of a file in UTF-16 do not.
    const exceeded = exceededJsonLimit(
      isUtf16(bytes) ? new TextEncoder().encode(this.#text) : bytes,
      FILE_LIMITS,
    );
    if (exceeded) throw new Unusable(`${name} ${exceeded}`);
    try {
      this.#document = JSON.parse(this.#text);
    } catch (error) {
      const { line, cause } = findSyntaxError(this.#text);
      throw new Unusable(`${name} line ${line}: ${cause}`, { cause: error });
    }
    try {
      this.#items = itemsOf(kind, this.#document);
    } catch (cause) {
      throw new Unusable(`${name} line 1: ${(cause as Unusable).message}`, { cause });
    }
  }

  /** Checks every item. `incoming` has the items in their stored form, by identifier. */
  check(store: RuleStore): { incoming: Map<string | null, unknown>; warnings: string[]; validRules: Rule[] } {
    const { identify, noun, maxItems } = DOCUMENTS[this.kind];
    // Saving would refuse them too, but only after each had been checked and copied.
    if (this.#items.length > Math.max(maxItems, store[this.kind].items.length)) {
      throw new Unusable(
        `there can be at most ${maxItems} ${this.kind}, and ${this.name} has ${this.#items.length}`,
      );
    }
    const incoming = new Map<string | null, unknown>();
    const warnings: string[] = [];
    const validRules: Rule[] = [];
    // Of two stored rules with one identifier, the first is in use.
    const storedRules = new Map(store.rules.items.toReversed().map((rule) => [identifierOf(rule), rule]));
    for (const [index, item] of this.#items.entries()) {
      const checked = this.kind === "rules"
        ? checkRule(item, { areas: store.shapes })
        : checkFeature(item, warnings);
      const stored = checked.ok ? checked.value : item;
      const identifier = identify(stored);
      const refusal = (problem: Problem): Unusable =>
        new Unusable(
          `${this.name} line ${this.#lineOf(index, problem.field)}: ` +
            `${noun} ${identifier ?? `number ${index + 1}`}: ${describeProblem(problem)}`,
        );
      if (!checked.ok) {
        // The Python engine never looked at a disabled rule, so files from it may hold invalid ones.
        const isDraft = this.kind === "rules" && isFields(item) && item.enabled === false && identifier;
        if (!isDraft) throw refusal(checked.problems[0]);
        const objection = objectionToDraft(item, checked.problems, storedRules.get(identifier), store.shapes);
        if (objection) throw refusal(objection);
        warnings.push(
          `the disabled rule ${identifier} is kept as it is: ${describeProblem(checked.problems[0])}`,
        );
      } else if (this.kind === "rules") validRules.push(stored as Rule);
      if (incoming.has(identifier)) {
        throw refusal({ field: "identifier", message: "appears twice in the file", shape: false });
      }
      incoming.set(identifier, stored);
    }
    return { incoming, warnings, validRules };
  }

  #lineOf(index: number, field: string): number {
    const steps = field.split(".").filter(Boolean);
    const item = this.#items[index];
    if (isFields(item) && "properties" in item && steps[0] !== "geometry") steps.unshift("properties");
    if (item === this.#document) return lineOfPath(this.#text, steps);
    const lists = Array.isArray(this.#document) ? [] : Object.entries(this.#document as Fields);
    const holder = lists.filter(([, value]) => value === this.#items).map(([key]) => key);
    return lineOfPath(this.#text, [...holder, index, ...steps]);
  }
}

/** Drawing tools know nothing of identifiers, so a feature's name can stand in. */
function checkFeature(feature: unknown, warnings: string[]): Checked<Fields> {
  let flat = flattenFeature(feature);
  if (isFields(flat) && (flat.identifier ?? "") === "" && typeof flat.name === "string" && flat.name.trim()) {
    const identifier = flat.name.trim().replace(/\s+/g, "_");
    warnings.push(`an area has no identifier, and takes ${identifier} from its name`);
    flat = { ...flat, identifier };
  }
  const checked = checkArea(flat);
  return checked.ok ? { ok: true, value: featureOf(checked.value) } : checked;
}

/**
 * The index of the search: which pieces of the map have a place that begins with some letters. It repeats nothing
 * else of a place, since every byte of the built data lies in the memory of a role that runs from the bundle. Pure.
 */
import { type Place, TIERS } from "./pieces.ts";

/** A term keeps this many letters of a name, which narrows even "San Pedro" down to a few pieces. */
const TERM_LETTERS = 8;

/** The letters that Unicode does not take apart into a plain letter and an accent. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  þ: "th",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  ħ: "h",
  ı: "i",
  ə: "e",
};

/** "L'Haÿ-les-Roses" → lhay, les, roses. */
export function wordsOf(text: string): string[] {
  return text.toLowerCase().normalize("NFKD")
    .replace(/[^ -~]|['`]/gu, (sign) => /[\p{M}'`‘’ʻʼ]/u.test(sign) ? "" : PLAIN_LETTERS[sign] ?? sign)
    .split(/[^\p{L}\p{N}]+/u).filter((word) => word !== "");
}

const ABBREVIATIONS = new Map([["saint", "st"], ["sankt", "st"], ["sainte", "ste"], ["mount", "mt"]]);

export function abbreviated(word: string): string {
  return ABBREVIATIONS.get(word) ?? word;
}

function termOf(words: string[]): string {
  return words.map(abbreviated).join("").replace(/[^a-z0-9]/g, "_").slice(0, TERM_LETTERS);
}

/** A village is found by the start of its name, a town by any word, and an airport also by its codes and its town. */
export function termsOf({ name, codes, region, rank }: Place): string[] {
  const isVillage = rank < TIERS[1].minRank;
  const words = isVillage ? [] : wordsOf(codes ? `${name} ${codes} ${region}` : name).slice(1);
  return [termOf(wordsOf(name)), ...words.map((word) => termOf([word]))];
}

/** The piece of the index that has the terms which begin as these words do. */
export function termKeyOf(words: string[]): string {
  return `find-${termOf(words).slice(0, 1)}`;
}

/**
 * Terms in their order. Each is one digit, for how many letters it shares with the term before, and then its other
 * letters. The second list has the number of each term's piece of the map.
 */
export type TermColumns = [terms: string, pieces: number[]];
export type Term = [term: string, piece: number];

export function termColumnsOf(terms: Term[]): TermColumns {
  const sorted = terms.toSorted((one, other) => one[0] < other[0] ? -1 : Number(one[0] > other[0]));
  const coded = sorted.map(([term], at) => {
    const before = sorted[at - 1]?.[0] ?? "";
    let shared = 0;
    while (shared < term.length && term[shared] === before[shared]) shared++;
    return shared + term.slice(shared);
  });
  return [coded.join(" "), sorted.map(([, piece]) => piece)];
}

export function termsIn([coded, pieces]: TermColumns): Term[] {
  let term = "";
  return coded.split(" ").map((part, at) => {
    term = term.slice(0, Number(part[0])) + part.slice(1);
    return [term, pieces[at]];
  });
}

/** The pieces in which the words may be a whole name, with or without a region after it, or the start of a name. */
export function piecesFor(terms: Term[], words: string[]): { whole: number[]; begun: number[] } {
  const wholeNames = words.map((_, at) => termOf(words.slice(0, at + 1)));
  const piecesOf = (fits: (term: string) => boolean): number[] =>
    terms.filter(([term]) => fits(term)).map(([, piece]) => piece);
  return {
    whole: piecesOf((term) => wholeNames.includes(term)),
    begun: piecesOf((term) => term.startsWith(wholeNames.at(-1)!)),
  };
}

/** Fetches the pieces of the list of towns and airports, each when it is first needed. */
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { distanceNm } from "../../lib/protocol/sphere.ts";
import { remembering } from "../app/remembering.ts";
import { fileOf, INDEX_FILE, type Place, type PlaceIndex, placesOf, squareOf, TIERS } from "./pieces.ts";
import { piecesFor, termKeyOf, termsIn } from "./terms.ts";

const [PIECES_AT_ONCE, MAX_SEARCHED_PIECES] = [6, 48];

async function fetchAsset<Content>(name: string): Promise<Content> {
  const response = await fetch(`assets/${name}`);
  if (!response.ok) throw new Error(`the list of places answered with status ${response.status}`);
  return await response.json();
}

const loadIndex = remembering(fetchAsset<PlaceIndex>);

function pieceLoader<Stored, Item>(read: (stored: Stored) => Item[]): (key: string) => Promise<Item[]> {
  return remembering(async (key) => {
    const { version, keys } = await loadIndex(INDEX_FILE);
    return keys.includes(key) ? read(await fetchAsset<Stored>(fileOf(version, key))) : [];
  });
}

export const loadPiece: (key: string) => Promise<Place[]> = pieceLoader(placesOf);
const loadTerms = pieceLoader(termsIn);

/**
 * The places that `matches` admits, from the pieces in which the words may be a name. A short or a common start is in
 * hundreds of pieces, so those of the largest places and the nearest squares are read, until `wanted` are found.
 */
export async function placesNamed(
  words: string[],
  near: Coordinates | null,
  wanted: number,
  matches: (place: Place) => boolean,
): Promise<Place[]> {
  const { keys } = await loadIndex(INDEX_FILE);
  const { whole, begun } = piecesFor(await loadTerms(termKeyOf(words)), words);
  const queue = [...new Set([...whole, ...begun])].map((piece) => {
    const { tier, ...middle } = squareOf(keys[piece]);
    const doubt = tier === 0 ? 0 : tier + (whole.includes(piece) ? 0 : TIERS.length);
    return { key: keys[piece], doubt, awayNm: near ? distanceNm(near, middle) : 0 };
  }).sort((one, other) => one.doubt - other.doubt || one.awayNm - other.awayNm).slice(0, MAX_SEARCHED_PIECES);
  const found: Place[] = [];
  while (queue.length > 0 && found.length < wanted) {
    const pieces = await Promise.all(queue.splice(0, PIECES_AT_ONCE).map(({ key }) => loadPiece(key)));
    found.push(...pieces.flat().filter(matches));
  }
  return found;
}

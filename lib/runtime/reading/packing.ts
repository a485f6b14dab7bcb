/** Tells how a file is packed from its first bytes. The file's name is not looked at. */

export type Compression = "gzip" | "zstd";
export type Archive = "zip" | "tar";
export type Packing = Compression | Archive;

/** Enough for every signature. Those of all packings but tar are in the first four bytes. */
export const SIGNATURE_BYTES = 265;

export const IS_SPREADSHEET = "is a spreadsheet; save it as CSV";

/** Each pattern is for the first bytes in hex. */
const SIGNATURES: [RegExp, Packing][] = [
  [/^1f8b/, "gzip"],
  // The second signature is that of a frame to be skipped, with which pzstd starts.
  [/^(28b52ffd|5.2a4d18)/, "zstd"],
  [/^504b(0304|0506)/, "zip"],
  [/^.{514}7573746172(00|202000)/, "tar"],
];

const UNSUPPORTED: [RegExp, string][] = [
  [/^fd377a58/, "is packed with xz; unpack it with `xz -d`"],
  [/^425a683[1-9]/, "is packed with bzip2; unpack it with `bzip2 -d`"],
  [/^377abcaf/, "is a 7z archive; unpack it with `7z x`"],
  [/^526172211a/, "is a RAR archive; unpack it with `unrar x`"],
  [/^504b0304.{5}[13579bdf]/, "is a zip archive with a password; unpack it with `unzip`"],
  [/^d0cf11e0/, IS_SPREADSHEET],
];

function lookUp<Value>(table: [RegExp, Value][], head: Uint8Array): Value | null {
  const hex = head.subarray(0, SIGNATURE_BYTES).toHex();
  return table.find(([signature]) => signature.test(hex))?.[1] ?? null;
}

export function packingOf(head: Uint8Array): Packing | null {
  return lookUp(SIGNATURES, head);
}

/** What to do with a file that is packed in a way that is not read, as in "is packed with xz; unpack it". */
export function whyUnsupported(head: Uint8Array): string | null {
  return lookUp(UNSUPPORTED, head);
}

/** Messages that `flights` and `stats` share. */

export const INCOMPLETE_INDEX_ADVICE =
  "the index is incomplete, so flights may be missing: `start`, an archiver or `reindex` completes it";

export function noArchiveIn(dataDir: string): string {
  return `there is no archive in ${dataDir} yet: \`start\` and \`import\` make one`;
}

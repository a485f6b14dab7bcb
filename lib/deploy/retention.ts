/**
 * Asks how long the archive keeps each form of a flight. A limit that loses detail is written only when the user gives
 * it or says yes to it, and an archive that is there already is offered only what it has.
 */
import type { InstanceSpec } from "../agent/layout.ts";
import { flagOf } from "../runtime/settings/load.ts";
import { settingsNamed } from "../runtime/settings/table.ts";
import type { Answers } from "./answers.ts";
import { archiveFolderOf, type ArchiveRoom, archiveRoomOf } from "./archive_room.ts";
import type { Draft } from "./draft.ts";
import type { Job, Runner } from "./job.ts";

const LIMIT_NAMES = settingsNamed("ARCHIVE_");
const JSON_DAYS = "7";
const SIZE_FLAG = flagOf("ARCHIVE_MAX_BYTES");
const LOSS = "lose their detail for good: only their summaries and thinned paths stay";

async function askJsonDays(answers: Answers, proposes: boolean): Promise<void> {
  await answers.ask("ARCHIVE_JSON_DAYS", {
    note:
      `Days for which each flight's JSON file stays beside the daily tables, which hold the same values. ` +
      `${JSON_DAYS} suits most; leave it blank if other programs read those files`,
    proposed: proposes ? JSON_DAYS : undefined,
  });
}

async function askSizeLimit(answers: Answers, room: ArchiveRoom, proposes: boolean): Promise<void> {
  const { dialog } = answers;
  const hasLimit = answers.get("ARCHIVE_MAX_BYTES") !== "";
  if (answers.isSettled("ARCHIVE_MAX_BYTES") || !dialog.interactive) return;
  dialog.tell("note", room.reason);
  const question = `Limit the archive's size? Above the limit, the oldest flights ${LOSS}`;
  if (!await dialog.confirm(question, hasLimit || proposes)) return answers.clear("ARCHIVE_MAX_BYTES");
  await answers.ask("ARCHIVE_MAX_BYTES", {
    note: "The archive's greatest size, such as 20GB",
    required: true,
    fallback: room.limit ?? undefined,
  });
}

function tellOutcome(answers: Answers, { role }: InstanceSpec, room: ArchiveRoom): void {
  const { dialog, settings: { ARCHIVE_JSON_DAYS, ARCHIVE_DETAIL_DAYS, ARCHIVE_MAX_BYTES, S3_BUCKET } } =
    answers;
  const say = (text: string): void => dialog.tell("note", text);
  if (ARCHIVE_JSON_DAYS !== undefined) {
    say(
      `ARCHIVE_JSON_DAYS=${ARCHIVE_JSON_DAYS}: older days are kept in their tables only, which loses nothing.`,
    );
  }
  if (ARCHIVE_DETAIL_DAYS !== undefined) {
    say(`ARCHIVE_DETAIL_DAYS=${ARCHIVE_DETAIL_DAYS}: older flights ${LOSS}.`);
  }
  if (ARCHIVE_MAX_BYTES !== undefined) {
    say(`ARCHIVE_MAX_BYTES=${answers.get("ARCHIVE_MAX_BYTES")}: above that, the oldest flights ${LOSS}.`);
  } else if (ARCHIVE_DETAIL_DAYS === undefined) {
    const hint = room.limit
      ? ` With ${SIZE_FLAG} ${room.limit}, the oldest flights would lose their detail above that.`
      : "";
    say(
      "The archive has no size limit: nothing is ever thinned, and it grows until its disk or bucket is full." +
        (dialog.interactive ? "" : ` ${room.reason}${hint}`),
    );
  }
  const removesRecords = (ARCHIVE_JSON_DAYS ?? ARCHIVE_DETAIL_DAYS ?? ARCHIVE_MAX_BYTES) !== undefined;
  if (removesRecords && role === "archiver" && S3_BUCKET !== undefined && !room.isEmpty) {
    say("Upgrade every other archiver of this bucket first, since an older one cannot read tables.");
  }
}

/** Limits that were set for one archive would thin another, for which nobody has chosen them. */
function forgetLimitsOfOtherArchive(draft: Draft, spec: InstanceSpec, answers: Answers): void {
  const { S3_BUCKET = "" } = draft.valuesOf(spec);
  if (!draft.has(spec.envFile) || S3_BUCKET === answers.get("S3_BUCKET")) return;
  const names = LIMIT_NAMES.filter((name) => !answers.isSettled(name) && answers.get(name) !== "");
  if (names.length === 0) return;
  answers.clear(...names);
  answers.dialog.tell("warning", `this is another archive, so it does not take over ${names.join(", ")}`);
}

export async function askAboutRetention(
  { draft, dialog }: Job,
  spec: InstanceSpec,
  answers: Answers,
  runner: Runner,
): Promise<void> {
  forgetLimitsOfOtherArchive(draft, spec, answers);
  const { settings } = answers;
  const folder = archiveFolderOf(draft, spec, settings, runner);
  const room = archiveRoomOf(draft, folder, settings.SPOOL_MAX_BYTES);
  const isNew = !draft.has(spec.envFile);
  // A bucket elsewhere may hold years of records that other programs read, so only a person can agree to their removal.
  await askJsonDays(answers, isNew && (room.isEmpty || (folder === null && dialog.interactive)));
  await askSizeLimit(answers, room, isNew && room.isEmpty && room.limit !== null);
  // A limit that was declined would live on in the shared file.
  for (const name of LIMIT_NAMES) {
    const { sharedEnvFile } = draft.layout;
    if (answers.get(name) === "" && name in draft.get(sharedEnvFile)) {
      draft.set(sharedEnvFile, { [name]: "" });
    }
  }
  tellOutcome(answers, spec, room);
}

/** For a core whose archivers run elsewhere, and cannot see its disk. */
export function adviseOnMinio({ draft, dialog }: Job): void {
  const { limit, reason } = archiveRoomOf(draft, draft.path("data", "minio"), 0);
  if (limit === null) return;
  dialog.tell(
    "note",
    `${reason} Nothing sets it for you: install each archiver with ${SIZE_FLAG} ${limit}, ` +
      `and above that the oldest flights ${LOSS}.`,
  );
}

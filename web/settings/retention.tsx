import type { VNode } from "preact";
import type { SettingsPage } from "../../lib/protocol/settings.ts";
import { useShared } from "../app/context.ts";
import { amount, bytes } from "../app/format.ts";
import { archiveSizeText } from "../overview/disk_words.ts";
import type { Draft, Part } from "./draft.ts";
import { TextSetting } from "./fields.tsx";
import type { Changes } from "./source.ts";

function Size(): VNode | null {
  const { status, fleet } = useShared();
  const archive = [status, ...fleet.data?.instances.map((one) => one.status) ?? []]
    .find((one) => one?.detail.archive)?.detail.archive;
  if (!archive) return null;
  return (
    <p>
      The archive holds {archiveSizeText(archive)}
      {archive.disk && `, and its disk has ${bytes(archive.disk.free_bytes)} free`}.
    </p>
  );
}

function Fields({ draft }: { draft: Draft }): VNode {
  return (
    <>
      <Size />
      <div class="fields">
        <TextSetting
          draft={draft}
          name="ARCHIVE_DETAIL_DAYS"
          label="Days of full detail"
          placeholder="For good"
          hint="An older flight keeps only its outline: its summary, and a simplified path."
        />
        <TextSetting
          draft={draft}
          name="ARCHIVE_MAX_BYTES"
          label="Largest size"
          placeholder="No limit"
          hint="Such as 20GB. Above it, the oldest JSON files go, and then the oldest detail."
        />
        <TextSetting
          draft={draft}
          name="ARCHIVE_JSON_DAYS"
          label="Days of JSON files"
          placeholder="Until the disk runs short"
          hint="Older days are kept as compact tables only. Nothing is lost."
        />
      </div>
    </>
  );
}

function losses(changes: Changes, { settings }: SettingsPage): string[] {
  const days = Number(changes.ARCHIVE_DETAIL_DAYS);
  const size = String(changes.ARCHIVE_MAX_BYTES ?? "").trim();
  const found: string[] = [];
  if (days > 0 && days < Number(settings.ARCHIVE_DETAIL_DAYS.value ?? Infinity)) {
    found.push(`Flights older than ${amount(days, "days")} will keep only their outlines.`);
  }
  if (size && size !== settings.ARCHIVE_MAX_BYTES.value) {
    found.push(`While the archive is larger than ${size}, its oldest flights will keep only their outlines.`);
  }
  return found.length === 0 ? [] : [...found, "Raising the limit later does not bring their detail back."];
}

export const RETENTION: Part = {
  id: "retention",
  title: "Retention",
  about:
    "With no limit, nothing that was recorded is ever lost. Under a limit, every flight can still be found and drawn.",
  names: ["ARCHIVE_DETAIL_DAYS", "ARCHIVE_MAX_BYTES", "ARCHIVE_JSON_DAYS"],
  Fields,
  losses,
};

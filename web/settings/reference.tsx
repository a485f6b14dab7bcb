/** The settings of the reference data, and its downloads. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ReferenceKind } from "../../lib/reference/datasets.ts";
import type { DatasetList, DownloadStatus } from "../../lib/reference/schemas.ts";
import { api } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { ago, amount, bytes, duration, secondsBetween } from "../app/format.ts";
import { useAction, useApi } from "../app/hooks.ts";
import { Badge } from "../ui/basics.tsx";
import { Checkbox, ErrorText } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import type { Draft, Part } from "./draft.ts";
import { Folded, SaveNow, SwitchSetting, TextSetting } from "./fields.tsx";

const POLL_MS = 1_000;
const WEEK_DAYS = "7";

const KINDS: Record<ReferenceKind, [title: string, gives: string]> = {
  aircraft: ["Aircraft", "Registrations and types, by Mictronics (ODC-By)"],
  operators: ["Airlines", "The airline behind a callsign, by Mictronics (ODC-By)"],
  airports: ["Airports", "Names and places, by OurAirports (public domain)"],
  runways: ["Runways", "For take-offs and landings, by OurAirports (public domain)"],
  watchlist: ["Watch list", "Notable aircraft, by plane-alert-db (ODbL)"],
  routes: ["Routes", "Where a flight is bound, by Virtual Radar Server (CC0)"],
};

function Outcome(
  { download, datasets }: { download: DownloadStatus; datasets: DatasetList["datasets"] },
): VNode {
  const { now } = useShared();
  const { kind, state, progress, refresh_at: refreshAt } = download;
  if (state === "waiting") return <Badge tone="idle">Waiting</Badge>;
  if (progress) {
    return (
      <>
        <Badge tone="info">Loading</Badge>
        <p class="note">{bytes(progress.bytes)}, {amount(progress.rows, "rows")}</p>
      </>
    );
  }
  const loaded = datasets.filter((dataset) => dataset.kind === kind);
  const waitSeconds = refreshAt === null ? null : secondsBetween(now, refreshAt);
  return (
    <>
      {state === "failed"
        ? <Badge tone="bad">Failed</Badge>
        : loaded.length > 0
        ? <Badge tone="good">Loaded</Badge>
        : <Badge tone="idle">Not loaded</Badge>}
      {loaded.map(({ name, rows, loaded_at: loadedAt, from }) => (
        <p key={name} class="note" title={from}>
          {amount(rows, "rows")}
          {name !== download.source && ` of ${name}`}, {ago(loadedAt, now)}
        </p>
      ))}
      {waitSeconds !== null && (
        <p class="note">
          {waitSeconds > 0 ? `Next download in ${duration(waitSeconds)}` : "A refresh is due"}
        </p>
      )}
    </>
  );
}

function Downloads({ draft }: { draft: Draft }): VNode {
  const list = useApi<DatasetList>("reference", POLL_MS);
  const starting = useAction();
  const [unwanted, setUnwanted] = useState<ReferenceKind[]>([]);
  // The page names the hosts that the saved mirror leads to, so no download starts while another mirror is typed but
  // unsaved.
  const hasNewMirror = "REFERENCE_MIRROR" in draft.changes;
  const start = (kinds: ReferenceKind[]): Promise<void> =>
    starting.run(async () => {
      if (!await draft.save()) return;
      await api("reference/download", { method: "POST", body: { kinds } });
      list.refresh();
    });
  return (
    <Loaded from={list}>
      {/* A processor of the first release lists no downloads. */}
      {({ datasets, downloads = [] }) => {
        const chosen = downloads.filter(({ kind }) => !unwanted.includes(kind));
        const hosts = [...new Set(chosen.flatMap(({ hosts }) => hosts))];
        const isRunning = downloads.some(({ state }) => state === "loading");
        return (
          <>
            <ul class="downloads">
              {downloads.map((download) => {
                const { kind } = download;
                const [title, gives] = KINDS[kind];
                const choose = (isWanted: boolean): void =>
                  setUnwanted(isWanted ? unwanted.filter((other) => other !== kind) : [...unwanted, kind]);
                return (
                  <li key={kind}>
                    <div>
                      <Checkbox value={!unwanted.includes(kind)} onChange={choose}>
                        <b>{title}</b>
                      </Checkbox>
                      <p class="note">{gives}. Contacts {download.hosts.join(" and ")}.</p>
                    </div>
                    <div>
                      <Outcome download={download} datasets={datasets} />
                    </div>
                    {download.state === "failed" && <ErrorText error={download.detail} />}
                  </li>
                );
              })}
            </ul>
            <div class="row">
              <button
                type="button"
                class="primary"
                disabled={isRunning || starting.busy || hasNewMirror || chosen.length === 0}
                onClick={() => start(chosen.map(({ kind }) => kind))}
              >
                {isRunning ? "Downloading…" : "Download"}
              </button>
              <span class="note" aria-live="polite">
                {isRunning
                  ? "You can leave this page. Recording goes on meanwhile."
                  : hasNewMirror
                  ? "Save the mirror first."
                  : downloads.length === 0
                  ? "The fleet's processors must be upgraded before they can download."
                  : hosts.length > 0 && `SkyFollower will contact ${hosts.join(", ")}.`}
              </span>
            </div>
            <ErrorText error={starting.error} />
          </>
        );
      }}
    </Loaded>
  );
}

function Fields({ draft }: { draft: Draft }): VNode {
  const days = draft.text("REFERENCE_REFRESH_DAYS") || WEEK_DAYS;
  return (
    <>
      <Downloads draft={draft} />
      <SwitchSetting draft={draft} name="REFERENCE_REFRESH_DAYS" on={WEEK_DAYS}>
        Refresh what was downloaded {days === WEEK_DAYS ? "weekly" : `every ${amount(Number(days), "days")}`}
      </SwitchSetting>
      <Folded draft={draft} names={["REFERENCE_MIRROR"]} summary="Download from a mirror">
        <TextSetting
          draft={draft}
          name="REFERENCE_MIRROR"
          label="Mirror"
          placeholder="http://nas.local/mirror"
          hint="A server of your own that has each file under its usual host and path."
          extra={"REFERENCE_MIRROR" in draft.changes && <SaveNow draft={draft}>Save the mirror</SaveNow>}
        />
      </Folded>
    </>
  );
}

export const REFERENCE: Part = {
  id: "reference",
  title: "Reference data",
  about:
    "Aircraft send only an address and a callsign. These free lists add the rest, to archived flights too. " +
    "Nothing is fetched until you ask, and nothing about your flights is sent.",
  names: ["REFERENCE_MIRROR", "REFERENCE_REFRESH_DAYS"],
  Fields,
};

/** What the archive holds, how it grows, and how long its disk will last. */
import type { VNode } from "preact";
import { diskForecasts } from "../../lib/health/disk_forecast.ts";
import type { Readings } from "../../lib/protocol/status.ts";
import {
  ARCHIVE_FORMS,
  type ArchiveForm,
  type ArchiveLimits,
  type ArchiveStorage,
} from "../../lib/protocol/storage.ts";
import { useShared, useStatus } from "../app/context.ts";
import { amount, bytes, capital, sentence, shortInstance } from "../app/format.ts";
import { healthOf, isUp } from "../fleet/instance_state.ts";
import { Card, Facts, Notice } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { archiveSizeText, basisText, lastsText, reclaimableText } from "./disk_words.ts";

const MEANINGS: Record<ArchiveForm, string> = {
  records: "A JSON file for each flight, with every value",
  detail: "The same values in daily tables, which are far smaller",
  outlines: "Each flight's summary and a thinned path, kept for good",
};

function Forms({ archive }: { archive: ArchiveStorage }): VNode {
  const growthOf = (form: ArchiveForm): string =>
    archive[form].bytes_per_day === null ? "Not known" : bytes(archive[form].bytes_per_day);
  return (
    <Table
      rows={ARCHIVE_FORMS}
      keyOf={(form) => form}
      columns={[
        { head: "Form", class: "text", cell: (form) => <Noted note={MEANINGS[form]}>{capital(form)}</Noted> },
        { head: "Size", class: "number", cell: (form) => bytes(archive[form].bytes) },
        { head: "A day adds", class: "number", cell: growthOf },
      ]}
    />
  );
}

function limitsText({ json_days, detail_days, max_bytes }: ArchiveLimits): string {
  const isLossy = detail_days !== null || max_bytes !== null;
  return [
    !isLossy && "Nothing is ever thinned: no limit on detail or size is set.",
    json_days !== null &&
    `Records go ${
      json_days < 2 ? "once their day has tables" : `after ${amount(json_days, "days")}`
    }, which loses nothing (ARCHIVE_JSON_DAYS).`,
    detail_days !== null &&
    `After ${amount(detail_days, "days")}, only outlines are kept (ARCHIVE_DETAIL_DAYS).`,
    max_bytes !== null &&
    `Above ${bytes(max_bytes)}, the oldest records go, and then the oldest detail (ARCHIVE_MAX_BYTES).`,
    isLossy && "Flights that matched a rule or declared an emergency keep their detail longest.",
  ].filter(Boolean).join(" ");
}

function workText({ working_on, days_waiting, problems }: ArchiveStorage, { detail }: Readings): string {
  if (working_on !== null) return capital(working_on);
  if (detail.index_warning) return "Waiting for the index";
  if (problems.length > 0) return "Needs a look";
  return days_waiting > 0 ? "Waiting" : "Up to date";
}

function diskFacts(keeper: Readings, archive: ArchiveStorage): Record<string, VNode> {
  const forecast = diskForecasts(keeper).archive;
  if (!forecast || !archive.disk) {
    return { "Disk": <Noted note="Its free space cannot be seen from here.">None: it is in a bucket</Noted> };
  }
  const { freeBytes, totalBytes } = forecast;
  return {
    "Disk lasts": <Noted note={basisText(forecast, archive)}>{lastsText(forecast, keeper)}</Noted>,
    "Disk free": (
      <Noted note={reclaimableText(archive.disk.reclaimable_bytes)}>
        {totalBytes > 0 ? `${bytes(freeBytes)} of ${bytes(totalBytes)}` : "Not known"}
      </Noted>
    ),
  };
}

function Holdings({ keeper, archive }: { keeper: Readings; archive: ArchiveStorage }): VNode {
  const { oldest_day, oldest_full_day, days_waiting, problems } = archive;
  return (
    <>
      {problems.length > 0 && (
        <div class="troubles archive-problems">
          {problems.map((problem, index) => <Notice key={index} tone="warn" title={sentence(problem)} />)}
        </div>
      )}
      <div class="archive">
        <Forms archive={archive} />
        <Facts
          of={{
            "Oldest day": oldest_day ?? "No flights yet",
            "Oldest day in full detail": oldest_day && (oldest_full_day ?? "None"),
            "Compaction": workText(archive, keeper),
            "Days waiting for tables": days_waiting,
            ...diskFacts(keeper, archive),
          }}
        />
      </div>
      <footer>{limitsText(archive.limits)}</footer>
    </>
  );
}

function whyUnknown(archiver: Readings | undefined): string {
  if (!archiver) return "No active archiver is heard from here.";
  if (archiver.detail.archive === undefined) return "The archiver's version does not report its archive.";
  return "The archive is measured once the archiver is running, can reach it, and has a whole index.";
}

/** The archive of this instance, if this instance keeps one, or else that of the fleet's active archiver. */
export function ArchiveCard(): VNode {
  const { fleet: { data: fleet } } = useShared();
  const status = useStatus();
  const peers = (fleet?.instances ?? [])
    .filter((one) => !one.self && isUp(one.state) && healthOf(status, one)?.current)
    .flatMap((one) => one.status ?? []);
  const archivers = [status, ...peers].filter(({ role, detail }) => role === "archiver" && !detail.standby);
  const keeper = status.role === "standalone"
    ? status
    : archivers.at(0) ?? peers.find(({ role }) => role === "standalone");
  const archive = keeper?.detail.archive;
  const total = archive &&
    `${archiveSizeText(archive)} in all`;
  const source = keeper && keeper !== status && `${shortInstance(keeper.instance)} on ${keeper.node}`;
  return (
    <Card title="Archive" aside={[total, source].filter(Boolean).join(" · ")}>
      {keeper && archive
        ? <Holdings keeper={keeper} archive={archive} />
        : <Empty title="Not known just now">{whyUnknown(keeper)}</Empty>}
    </Card>
  );
}

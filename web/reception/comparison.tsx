/** A station's range before and after a change, by bearing. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  COMPARED_SECTOR_DEG,
  type ComparedPeriod,
  type ComparedSector,
  type Comparison,
  type ReceptionReport,
  type StationChange,
  VERDICTS,
} from "../../lib/protocol/statistics.ts";
import { api, apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { amount, rangeText } from "../app/format.ts";
import { useLingering, useLoad } from "../app/hooks.ts";
import { localMinute } from "../app/local_time.ts";
import { go } from "../app/router.ts";
import type { Filters } from "../history/search.ts";
import { Card, Incomplete, Notice } from "../ui/basics.tsx";
import { Select } from "../ui/form.tsx";
import { outlineOf, pointAt, pointsOf, Polar, RIM, Wedge } from "../ui/polar.tsx";
import { Loaded } from "../ui/states.tsx";
import { stationPath } from "./changes.tsx";
import { sectorText } from "./plots.tsx";

const USUAL_DAYS = "7";
const DAYS = ["1", "3", USUAL_DAYS, "14", "30", "90", "365"];
const POLL_MS = 60_000;

/** Each verdict has a sign at the plot's rim, so that colour is not the only way to tell the verdicts apart. */
const VERDICT_WORDS: Record<ComparedSector["verdict"], { name: string; sign: string }> = {
  better: { name: "Better", sign: "+" },
  worse: { name: "Worse", sign: "−" },
  same: { name: "No clear change", sign: "" },
  unknown: { name: "Too few flights to tell", sign: "?" },
};

function Picture({ comparison }: { comparison: Comparison }): VNode {
  const { now } = useShared();
  const { sectors, timezone } = comparison;
  const [chosen, onChoose] = useState<number | null>(null);
  const sector = chosen === null ? null : sectors[chosen];
  const [beforeM, afterM] = [
    sectors.map((one) => one.range_before_m),
    sectors.map((one) => one.range_after_m),
  ];
  const unbroken = (time: string): VNode => <span class="unbroken">{localMinute(time, timezone)}</span>;
  const periodText = ({ from, to }: ComparedPeriod): VNode => (
    <>{unbroken(from)} to {Date.parse(to) > Date.parse(now) ? "now" : unbroken(to)}</>
  );
  const side = (name: "before" | "after", label: string, key: string): VNode => (
    <div>
      <span class={`key ${key}`}>{label}</span>
      <b>
        {sector ? rangeText(sector[`range_${name}_m`] || null) : amount(comparison[name].flights, "flights")}
      </b>
      <p class="note">
        {sector ? amount(sector[`flights_${name}`], "flights") : periodText(comparison[name])}
      </p>
    </div>
  );
  return (
    <div class="plotted">
      <Polar
        label="Range by bearing, before and after the change"
        reachM={Math.max(...beforeM, ...afterM)}
        sectors={{ count: sectors.length, chosen, onChoose }}
      >
        {(scaled) => (
          <>
            {sectors.map(({ verdict, bearing }, at) => (
              <g key={at} class={`is-${verdict}`}>
                <Wedge class="judged" sector={at} of={sectors.length} />
                <text {...pointAt([bearing + COMPARED_SECTOR_DEG / 2, RIM - 5])}>
                  {VERDICT_WORDS[verdict].sign}
                </text>
              </g>
            ))}
            <polygon class="after" points={pointsOf(outlineOf(afterM.map(scaled)))} />
            <polygon class="before" points={pointsOf(outlineOf(beforeM.map(scaled)))} />
          </>
        )}
      </Polar>
      <div class="plot-key">
        <strong aria-live="polite">
          {sector ? sectorText(chosen!, COMPARED_SECTOR_DEG) : "The two periods"}
        </strong>
        {side("before", "Before", "key-1")}
        {side("after", "After", "key-0")}
        {VERDICTS.filter((verdict) => verdict === (sector?.verdict ?? verdict)).map((verdict) => (
          <span key={verdict} class={`is-${verdict}`}>
            <i>{VERDICT_WORDS[verdict].sign}</i> {VERDICT_WORDS[verdict].name}
          </span>
        ))}
      </div>
    </div>
  );
}

function Finding({ comparison }: { comparison: Comparison }): VNode {
  const { enough_data, text, before, after, warning } = comparison;
  return (
    <>
      <Incomplete warning={warning} />
      {enough_data ? <Notice tone="info" title={text} /> : (
        <Notice tone="warn" title={text}>
          Each side needs some hundreds of archived flights with a range. Wait for more, or compare more days.
        </Notice>
      )}
      {before.flights + after.flights > 0 && <Picture comparison={comparison} />}
      <footer>
        Each range is that which an equal share of the period's flights reached, so a busier period is not
        favoured. A period ends early at another change.
      </footer>
    </>
  );
}

interface BeforeAndAfterProps {
  report: ReceptionReport;
  change: StationChange;
  /** The number of days on each side of the change. Blank stands for `USUAL_DAYS`. */
  days: string;
  hrefWith(choice: Filters): string;
}

export function BeforeAndAfter(
  { report: { name, timezone, changes }, change, hrefWith, ...asked }: BeforeAndAfterProps,
): VNode {
  const days = asked.days || USUAL_DAYS;
  const path = apiPath(`${stationPath(name)}/comparison`, { at: change.timestamp, days, timezone });
  // Marking or removing another change can move the ends of the periods.
  const key = `${path} ${changes.map(({ timestamp }) => timestamp)}`;
  const loaded = useLingering(useLoad(key, () => api<Comparison>(path), POLL_MS));
  const choice = (
    <Select
      aria-label="Days on each side"
      value={days}
      options={[...new Set([...DAYS, days])].map((one) =>
        [one, `${one} ${one === "1" ? "day" : "days"} on each side`] as const
      )}
      onChange={(days) => go(hrefWith({ days }), "replace")}
    />
  );
  return (
    <Card title={`Before and after change ${changes.indexOf(change) + 1}`} aside={choice}>
      <Loaded from={loaded}>{(comparison) => <Finding comparison={comparison} />}</Loaded>
    </Card>
  );
}

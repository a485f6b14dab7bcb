/** The card that tries a rule on the archived flights. */
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { heightWords, placeWords } from "../../lib/alerts/sight_words.ts";
import type { ComingPass } from "../../lib/protocol/alert.ts";
import type { DryRunMatch, DryRunResult } from "../../lib/rules/replies.ts";
import type { Rule } from "../../lib/rules/rule.ts";
import { units } from "../app/display.ts";
import { amount, capital, count, dateTime, UNKNOWN } from "../app/format.ts";
import { useAction } from "../app/hooks.ts";
import { chosenZone } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { flightName } from "../history/flight_words.ts";
import { aboveSea } from "../history/heights.tsx";
import { OutlineSign } from "../history/outline.tsx";
import { Card } from "../ui/basics.tsx";
import { ErrorText } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Noted, Table } from "../ui/table.tsx";
import { askDryRun, rateKeyOf, RateLine, useRate } from "./daily_rate.tsx";

interface Run {
  /** The conditions that were tried, as JSON. `rateKey` holds all that `per_day` depends on. */
  tried: string;
  rateKey: string;
  result: DryRunResult;
}

/** A coming pass, in the words that its alert would use. */
function announcement(pass: ComingPass): VNode {
  const { distance_m, bearing, in_seconds } = pass;
  return (
    <Noted note={heightWords(pass, units())}>
      {capital(placeWords(distance_m, bearing, pass, units()))}{" "}
      {in_seconds > 0 ? `in ${in_seconds}\u00a0s` : "now"}
    </Noted>
  );
}

/** The condition `altitude` goes by the pressure altitude, so that is shown under a true height too. */
function heightCell(match: DryRunMatch): ComponentChildren {
  const { altitude, altitude_msl } = match;
  if (altitude_msl === undefined) return altitude === null ? UNKNOWN : aboveSea(match);
  const note = altitude !== null && `${units().text("height", altitude)} by pressure`;
  return <Noted note={note}>{aboveSea(match)}</Noted>;
}

function columnsFor(matches: DryRunMatch[]): Column<DryRunMatch>[] {
  return [
    {
      head: "Flight",
      cell: ({ flight, is_untimed }) => (
        <Noted note={is_untimed && "Not certain"}>
          <a href={href("history", flight._id)} target="_blank">{flightName(flight)}</a>{" "}
          <OutlineSign flight={flight} />
        </Noted>
      ),
    },
    {
      head: "Would have fired",
      cell({ matched_at }): VNode {
        const [day, time] = dateTime(matched_at).split(" ");
        return <Noted note={day}>{time}</Noted>;
      },
    },
    matches.some(({ closest }) => closest)
      ? {
        head: "Announcing",
        class: "text",
        cell: ({ closest }) => closest ? announcement(closest) : UNKNOWN,
      }
      : { head: "Above sea level", class: "number height", cell: heightCell },
  ];
}

/**
 * `rule` is null while the draft is invalid. The matched flights are shown until the conditions change. The rate is
 * also estimated again when the quiet hours or the cool-down change.
 */
export function DryRun({ rule, onWrong }: { rule: Rule | null; onWrong(): void }): VNode {
  const tried = JSON.stringify(rule?.conditions);
  const [last, setLast] = useState<Run | null>(null);
  const action = useAction();
  const result = last && last.tried === tried ? last.result : null;
  const isRateOutdated = result !== null && rateKeyOf(rule!) !== last!.rateKey;
  const newRate = useRate(isRateOutdated ? rule : null);
  const untimed = result?.matches.filter(({ is_untimed }) => is_untimed).length ?? 0;
  const run = (before: DryRunResult | null): Promise<void> =>
    action.run(async () => {
      if (!rule) return onWrong();
      const page = await askDryRun(rule, { cursor: before?.next ?? undefined });
      const sum = (name: "examined" | "unreadable" | "outlines"): number =>
        (page[name] ?? 0) + (before?.[name] ?? 0);
      const matches = [...before?.matches ?? [], ...page.matches];
      setLast({
        tried,
        rateKey: before ? last!.rateKey : rateKeyOf(rule),
        result: {
          matches,
          examined: sum("examined"),
          unreadable: sum("unreadable"),
          outlines: sum("outlines"),
          per_day: (before ?? page).per_day,
          next: page.next,
        },
      });
    });
  const start = (
    <button type="button" disabled={action.busy} onClick={() => run(null)}>
      {action.busy ? "Running…" : "Run"}
    </button>
  );
  return (
    <Card title="Dry run" aside={start}>
      {action.error && (
        <div class="padded">
          <ErrorText error={action.error} />
        </div>
      )}
      {!result && (
        <Empty title="Try it on the archive">
          See which recent flights this rule would have matched, and about how many alerts a day it would
          send. Nothing is saved or sent.
        </Empty>
      )}
      {result && (
        <>
          <div class="rate" aria-live="polite">
            <RateLine rule={rule!} {...isRateOutdated ? newRate : { data: result, error: null }} />
          </div>
          <div class="capped">
            <Table
              rows={result.matches}
              keyOf={(match) => match.flight._id}
              empty={
                <Empty
                  title={result.examined === 0 ? "The archive is empty" : "No flight would have matched"}
                />
              }
              columns={columnsFor(result.matches)}
            />
          </div>
          <footer class="row">
            <span role="status">
              {count(result.matches.length)} of the latest {amount(result.examined, "flights")} matched
              {result.unreadable > 0 && `; ${count(result.unreadable)} could not be read`}
            </span>
            {result.matches.length > 0 && <span>· Times in {chosenZone()}</span>}
            {result.next && (
              <button
                type="button"
                class="last"
                disabled={action.busy}
                onClick={() => run(result)}
              >
                Go further back
              </button>
            )}
          </footer>
          {untimed > 0 && (
            <footer>
              Not certain:{" "}
              {amount(untimed, "flights")}, for which the archive does not say when the squawk or the
              emergency held. It is taken to have held for the whole flight, so the rule may not really have
              fired.
            </footer>
          )}
          {Boolean(result.outlines) && (
            <footer>
              Only the outline is left of {count(result.outlines)}{" "}
              of the flights that were tried. An outline has no speed, heading or vertical speed, so a
              condition on those cannot match it. Its points are up to a minute apart, so a match can be dated
              late, and a brief one can be missed.
            </footer>
          )}
        </>
      )}
    </Card>
  );
}

/** The overflight report of a search for a place, made to be printed. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OverflightReport } from "../../lib/protocol/history.ts";
import type { ListedArea } from "../../lib/rules/area.ts";
import { apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { dayCount, timeText } from "../app/days.ts";
import { units } from "../app/display.ts";
import { count, hoursText, sentence, UNKNOWN } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { useKeptScroll } from "../app/kept_scroll.ts";
import { localMinute, wallClockOf } from "../app/local_time.ts";
import { go, href, type Route } from "../app/router.ts";
import { useAnswer } from "../history/answer.ts";
import { LeftOutFilters } from "../history/left_out.tsx";
import { notedHeight } from "../history/heights.tsx";
import { useElevationFt } from "../history/pass.tsx";
import {
  FIELDS,
  type Filters,
  filtersOf,
  forLink,
  hasPlace,
  passFiltersOf,
  problemOf,
} from "../history/search.ts";
import { Facts, Incomplete } from "../ui/basics.tsx";
import { Field, Form, TextInput } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted } from "../ui/table.tsx";
import { calendarOf } from "./calendar.ts";
import { Method } from "./method.tsx";
import { ByDay, ByHour, Operators, PassList, Section } from "./sections.tsx";
import { heightsText, otherFiltersText, placeText } from "./wording.ts";

function Report({ report, filters }: { report: OverflightReport; filters: Filters }): VNode {
  const { place, timezone: zone, passes, lowest, nearest } = report;
  const now = localMinute(useShared().now, zone);
  const elevationFt = useElevationFt(place);
  const area = useApi<ListedArea>(place.area && `areas/${encodeURIComponent(place.area)}`).data;
  const [from, to] = [filters.from, filters.to].map((typed) => typed && wallClockOf(typed, zone));
  const [firstPass, lastPass] = [report.first_pass, report.last_pass].map((at) =>
    at && localMinute(at, zone)
  );
  const end = to && to < now ? to : now;
  const firstDate = (from || firstPass || end).slice(0, 10);
  // A recording that is imported or replayed can be dated later than the present.
  const lastDate = (lastPass && lastPass > end ? lastPass : end).slice(0, 10);
  const days = dayCount(firstDate, lastDate);
  const list = { elevationFt, zone, query: passFiltersOf(filters) };
  return (
    <article class="card report">
      <div>
        <h1>Overflight report</h1>
        <p class="muted">
          Made on {timeText(now)} with SkyFollower. All days and times are in the zone {zone}.
        </p>
      </div>
      <Incomplete warning={report.warning} />
      <div class="asked">
        <Facts
          of={{
            "Place": placeText(place, filters.near?.toLowerCase() === "station", area?.name),
            "Period": `${from ? `From ${timeText(from)}` : "All that was recorded up"} to ${timeText(end)}`,
            "Hours": filters.time_of_day
              ? `From ${hoursText(filters.time_of_day)} on each day`
              : "All day and night",
            "Heights": heightsText(filters),
            "Aircraft": otherFiltersText(filters),
          }}
        />
      </div>
      <Section title="Totals">
        <div class="totals">
          <Facts
            of={{
              "Passes": (
                <Noted note={passes > 0 && `${(passes / days).toFixed(1)} a day`}>{count(passes)}</Noted>
              ),
              "At night": <Noted note={hoursText(report.night)}>{count(report.night_passes)}</Noted>,
              "Flights": <Noted note={`by ${count(report.aircraft)} aircraft`}>{count(report.flights)}
              </Noted>,
              "Days with a pass": passes > 0 && (
                <Noted note={`of ${count(days)}`}>{count(report.by_day.length)}</Noted>
              ),
              "Lowest": lowest[0] ? notedHeight(lowest[0].closest!) : UNKNOWN,
              "Nearest": nearest[0]
                ? <Noted note="over the ground">{units().distance(nearest[0].closest!.distance_m)}</Noted>
                : UNKNOWN,
            }}
          />
        </div>
        <p>
          {firstPass && lastPass
            ? `The first pass was on ${timeText(firstPass)}, and the last on ${timeText(lastPass)}.`
            : "No aircraft that fits was recorded over this place in this period."}
        </p>
      </Section>
      {passes > 0 && (
        <>
          <ByDay
            rows={calendarOf(report.by_day, firstDate, lastDate)}
            namesYear={firstDate.slice(0, 4) !== lastDate.slice(0, 4)}
          />
          <ByHour report={report} />
          <PassList title="The lowest passes" flights={lowest} {...list} />
          <PassList title="The nearest passes" flights={nearest} {...list} />
          <Operators report={report} />
        </>
      )}
      <Method report={report} elevationFt={elevationFt} />
    </article>
  );
}

export function ReportPage({ route: { query } }: { route: Route }): VNode {
  const filters = filtersOf(query, useShared().site);
  const night = query.get("night") ?? "";
  const path = apiPath("overflights", { ...filters, night });
  const answer = useAnswer<OverflightReport>(hasPlace(filters) ? path : null);
  const [typedNight, setTypedNight] = useState(night);
  const { refusal } = answer;
  const search = href("history", null, forLink(filters));
  useKeptScroll(answer.data && path);
  if (!hasPlace(filters)) {
    return (
      <Empty title="A report is about a place">
        <LeftOutFilters query={query} />
        <a href={search}>Search for a place first</a>
      </Empty>
    );
  }
  return (
    <div class="page sheet">
      <Form
        class="row report-tools"
        onSubmit={() => go(href("report", null, { ...forLink(filters), night: typedNight }))}
      >
        <a class="button" href={search}>Change the search</a>
        <Field label="Night" error={refusal?.field === "night" ? refusal.problem : null}>
          <TextInput placeholder={answer.data?.night} value={typedNight} onChange={setTypedNight} />
        </Field>
        {typedNight !== night && <button type="submit">Apply</button>}
        <button type="button" class="primary last" disabled={!answer.data} onClick={() => print()}>
          Print or save as PDF
        </button>
      </Form>
      <LeftOutFilters query={query} />
      {refusal
        ? (
          <Empty title="This report cannot be made yet">
            <p>
              {refusal.field
                ? `“${FIELDS[refusal.field]?.label ?? refusal.field}” ${problemOf(refusal, filters)}.`
                : sentence(refusal.problem)}
            </p>
          </Empty>
        )
        : <Loaded from={answer}>{(report) => <Report report={report} filters={filters} />}</Loaded>}
    </div>
  );
}

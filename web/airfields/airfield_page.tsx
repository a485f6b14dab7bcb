/** One airfield: its movements by kind and by runway, the runway in use, and the log. */
import type { VNode } from "preact";
import { MOVEMENT_KINDS } from "../../lib/protocol/flight.ts";
import type { AirfieldUse, LoggedMovement, MovementPage } from "../../lib/protocol/statistics.ts";
import { api, apiPath } from "../app/api.ts";
import { count, shareText, UNKNOWN } from "../app/format.ts";
import { useLingering, useLoad } from "../app/hooks.ts";
import { useKeptScroll, useShownOnChange } from "../app/kept_scroll.ts";
import { go, href, type Route } from "../app/router.ts";
import { useAnswer } from "../history/answer.ts";
import { CsvLink } from "../history/csv_link.tsx";
import { AirframeLink, FlightLink } from "../history/flight_links.tsx";
import { aircraftText, routeOf } from "../history/flight_words.ts";
import type { Filters } from "../history/search.ts";
import { Answering, EmptyPeriod } from "../logbook/answering.tsx";
import { type Period, PERIOD_POLL_MS, periodText, usePeriod } from "../logbook/period.ts";
import { PeriodPicker } from "../logbook/period_picker.tsx";
import { Card, PageHead } from "../ui/basics.tsx";
import { Figure } from "../ui/figures.tsx";
import { Select } from "../ui/form.tsx";
import { PagedList } from "../ui/pager.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { countColumns, KIND_PLURALS, movementColumns, MovementNotes, NOT_SURE } from "./movements.tsx";
import { RunwayUse } from "./runway_use.tsx";

const PAGE_SIZE = 25;

interface Props {
  airfield: AirfieldUse;
  period: Period;
  /** The log's filters `kind` and `runway`, and its `cursor`. */
  choice: Filters;
  /** The link to this page with another `choice`. */
  hrefWith(choice: Filters): string;
}

const FLIGHT_COLUMNS: Column<LoggedMovement>[] = [
  { head: "Flight", class: "text", cell: ({ flight }) => <FlightLink flight={flight} /> },
  {
    head: "Aircraft",
    class: "text extra",
    cell: ({ flight }) => (
      <AirframeLink hex={flight.aircraft.icao_hex}>{aircraftText(flight) || null}</AirframeLink>
    ),
  },
  { head: "Route", class: "extra", cell: ({ flight }) => routeOf(flight) ?? UNKNOWN },
];

function Log({ airfield, period, choice, hrefWith }: Props): VNode {
  const { kind, runway, cursor } = choice;
  const asked = { ...period.filters, airport: airfield.airport, kind, runway };
  const path = apiPath("movements", { ...asked, cursor, limit: String(PAGE_SIZE) });
  const list = useLingering(useLoad(`${path} ${airfield.movements}`, () => api<MovementPage>(path)));
  const runways = new Set([...airfield.runways.map((one) => one.runway ?? ""), runway, ""].sort());
  useKeptScroll(list.data && path);
  const holder = useShownOnChange(JSON.stringify(choice));
  const tools = (
    <>
      <Select
        aria-label="Kind"
        value={kind}
        options={[["", "All kinds"], ...Object.entries(KIND_PLURALS)]}
        onChange={(kind) => go(hrefWith({ kind, runway }))}
      />
      <Select
        aria-label="Runway"
        value={runway}
        options={[...runways].map((name) => [name, name || "All runways"] as const)}
        onChange={(runway) => go(hrefWith({ kind, runway }))}
      />
      <CsvLink route="movements" query={asked} />
    </>
  );
  return (
    <div ref={holder}>
      <Card title="Arrivals and departures" aside={tools}>
        <Loaded from={list}>
          {({ movements, ...page }) => (
            <PagedList
              page={page}
              listed={movements.length}
              unit="movements"
              hrefAt={(cursor) => hrefWith({ kind, runway, cursor })}
            >
              <div class="movements">
                <Table<LoggedMovement>
                  rows={movements}
                  keyOf={(movement) => movements.indexOf(movement)}
                  empty={
                    <Empty title="No movements match">
                      <a href={hrefWith({})}>Show all kinds and runways</a>
                    </Empty>
                  }
                  columns={[...movementColumns(page.timezone), ...FLIGHT_COLUMNS]}
                />
              </div>
              <MovementNotes movements={movements} />
            </PagedList>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function Counts({ airfield, hrefWith }: Props): VNode {
  return (
    <div class="tiles">
      {MOVEMENT_KINDS.map((kind) => (
        <Figure key={kind} title={KIND_PLURALS[kind]} href={airfield[kind] > 0 && hrefWith({ kind })}>
          {count(airfield[kind])}
        </Figure>
      ))}
    </div>
  );
}

function Runways({ airfield, hrefWith }: Props): VNode {
  return (
    <Card title="Runways">
      <Table
        rows={airfield.runways}
        keyOf={({ runway }) => runway ?? ""}
        columns={[
          { head: "Runway", cell: ({ runway }) => runway ?? <span class="muted">{NOT_SURE}</span> },
          ...countColumns<AirfieldUse["runways"][number]>(({ runway }, kind) =>
            runway && hrefWith({ runway, kind })
          ),
          {
            head: "Share",
            class: "number",
            cell: ({ movements }) => shareText(movements, airfield.movements),
          },
        ]}
      />
    </Card>
  );
}

export function AirfieldPage({ route: { item, query } }: { route: Route }): VNode {
  const code = item!.toUpperCase();
  const period = usePeriod(query, "7d");
  const answer = useAnswer<AirfieldUse>(
    apiPath(`airfields/${encodeURIComponent(code)}`, period.filters),
    PERIOD_POLL_MS,
  );
  const [kind, runway, cursor] = ["kind", "runway", "cursor"].map((name) => query.get(name) ?? "");
  const hrefFor = (periodQuery: Filters): string => href("airfields", code, periodQuery);
  const choosing = {
    period,
    hrefFor: (periodQuery: Filters): string => hrefFor({ ...periodQuery, kind, runway }),
  };
  const hrefWith = (choice: Filters): string => hrefFor({ ...period.query, ...choice });
  const shown = (airfield: AirfieldUse): VNode => {
    const props = { airfield, period, choice: { kind, runway, cursor }, hrefWith };
    return (
      <>
        <Counts {...props} />
        <div class="cards">
          <RunwayUse airfield={airfield} period={period} hrefFor={hrefFor} />
          <Runways {...props} />
        </div>
        <Log {...props} />
      </>
    );
  };
  return (
    <div class="page">
      <PageHead
        title={[answer.data?.airport ?? code, answer.data?.name].filter(Boolean).join(" · ")}
        about={answer.data && periodText(period)}
      >
        <a href={href("airfields", null, period.query)}>All airfields</a>
      </PageHead>
      <PeriodPicker {...choosing} refusal={answer.refusal} />
      <Answering from={answer}>
        {(airfield) =>
          airfield.movements > 0
            ? shown(airfield)
            : (
              <EmptyPeriod {...choosing} what={`movements at ${airfield.airport}`}>
                A movement is logged when the flight is archived, if the airfield's runways are loaded.
              </EmptyPeriod>
            )}
      </Answering>
    </div>
  );
}

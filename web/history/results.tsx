/** The list of a search: its total, its order, its pages, and why it is empty. */
import type { VNode } from "preact";
import type { FlightPage, ListedFlight, SearchedPlace, Sort } from "../../lib/protocol/history.ts";
import { sentence } from "../app/format.ts";
import { href } from "../app/router.ts";
import { Card } from "../ui/basics.tsx";
import { Select } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { Pager, PastTheEnd, totalText } from "../ui/pager.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Pointing, Table } from "../ui/table.tsx";
import type { Answer, Refusal } from "./answer.ts";
import { CsvLink } from "./csv_link.tsx";
import { FlightCell } from "./flight_links.tsx";
import { FlightTable } from "./flight_table.tsx";
import { flightName } from "./flight_words.ts";
import { HeightNotes, passColumns, passReplayHref, useElevationFt } from "./pass.tsx";
import { FIELDS, type Filters, forLink, hasPlace, isUnfiltered, passFiltersOf } from "./search.ts";

const ORDERS: [Sort, string][] = [
  ["time", "Newest first"],
  ["end", "Latest end first"],
  ["distance", "Nearest first"],
  ["altitude", "Lowest first"],
];

interface ResultsProps {
  answer: Answer<FlightPage>;
  filters: Filters;
  sort: string;
  zone: string;
  pointing: Pointing;
  /** The link to this search with a change. The link leads to the first page, unless the change names a cursor. */
  hrefWith(change: Filters): string;
  onSort(sort: string): void;
}

type PageProps = ResultsProps & { page: FlightPage };

function Passes(
  { page: { flights }, place, filters, zone, pointing }: PageProps & { place: SearchedPlace },
): VNode {
  const elevationFt = useElevationFt(place);
  const query = passFiltersOf(filters);
  const replay = (flight: ListedFlight): VNode => (
    <a
      class="button quiet"
      href={passReplayHref(flight, flight.closest!, place, zone)}
      aria-label={`Replay ${flightName(flight)}`}
      title="Replay this moment"
    >
      <Icon name="play" />
    </a>
  );
  return (
    <div class="passes">
      <Table
        rows={flights}
        keyOf={(flight) => flight._id}
        pointing={pointing}
        columns={[
          { head: "Flight", class: "text", cell: (flight) => <FlightCell flight={flight} query={query} /> },
          ...passColumns(elevationFt, zone),
          { head: "", class: "number", cell: replay },
        ]}
      />
      <div class="footnotes ruled">
        <p class="note">
          Each flight is listed at its closest to{" "}
          {place.radius_m === null ? "the middle of the area" : "the place"}, measured over the ground. Times
          are in {zone}.
        </p>
        <HeightNotes passes={flights.map(({ closest }) => closest!)} elevationFt={elevationFt} />
      </div>
    </div>
  );
}

function NoFlights({ page, filters, hrefWith }: PageProps): VNode {
  const { total, warning } = page;
  if (total > 0) return <PastTheEnd page={page} unit="flights" hrefAt={(cursor) => hrefWith({ cursor })} />;
  if (warning) return <Empty title="No flights found so far">Search again in a moment.</Empty>;
  if (isUnfiltered(filters)) {
    return (
      <Empty title="The archive is empty">A flight is archived some minutes after it was last heard.</Empty>
    );
  }
  return (
    <Empty title="No flights match">
      {hasPlace(filters)
        ? "Try a larger radius, or fewer filters."
        : "Try fewer filters, or * for any characters."}
      {(filters.from || filters.to) && <a href={hrefWith({ from: "", to: "" })}>Search at any time</a>}
    </Empty>
  );
}

function Refused({ refusal: { field, problem }, hrefWith }: ResultsProps & { refusal: Refusal }): VNode {
  if (field === null) {
    return (
      <Empty title="Please narrow the search">
        <p>{sentence(problem)}</p>
      </Empty>
    );
  }
  if (Object.hasOwn(FIELDS, field)) {
    return <Empty title={`Please correct “${FIELDS[field].label}”`}>The form says what is wrong.</Empty>;
  }
  return (
    <Empty title="This link is not right">
      <p>Its “{field}” {problem}.</p>
      <a href={hrefWith({ [field]: "" })}>Search without it</a>
    </Empty>
  );
}

function FlightPager({ page, sort, hrefWith }: PageProps): VNode {
  const isByTime = sort !== "distance" && sort !== "altitude";
  return <Pager page={page} isByTime={isByTime} hrefAt={(cursor) => hrefWith({ cursor })} />;
}

function Tools(props: PageProps): VNode {
  const { page, filters, sort, onSort } = props;
  return (
    <>
      <strong role="status">{totalText(page, page.flights.length, "flights")}</strong>
      <Select
        aria-label="Order"
        value={sort || "time"}
        options={ORDERS.filter(([order]) => order !== "distance" || page.place)}
        onChange={onSort}
      />
      <CsvLink route="flights" query={{ ...filters, sort }} />
      {page.place && <a class="button" href={href("report", null, forLink(filters))}>Overflight report</a>}
      <FlightPager {...props} />
    </>
  );
}

function Page(props: PageProps): VNode {
  const { page, zone, pointing } = props;
  if (page.flights.length === 0) return <NoFlights {...props} />;
  return (
    <>
      {page.place
        ? <Passes {...props} place={page.place} />
        : <FlightTable flights={page.flights} zone={zone} pointing={pointing} />}
      {page.flights.length < page.total && (
        <footer class="row end">
          <FlightPager {...props} />
        </footer>
      )}
    </>
  );
}

export function Results(props: ResultsProps): VNode {
  const { answer } = props;
  return (
    <Card
      title="Flights"
      aside={Boolean(answer.data?.flights.length) && <Tools {...props} page={answer.data!} />}
    >
      {answer.refusal
        ? <Refused {...props} refusal={answer.refusal} />
        : <Loaded from={answer}>{(page) => <Page {...props} page={page} />}</Loaded>}
    </Card>
  );
}

/** The tables of the overflight report. */
import type { VNode } from "preact";
import type { ListedFlight, OverflightReport } from "../../lib/protocol/history.ts";
import { MS_PER_HOUR } from "../../lib/protocol/time.ts";
import { parseDailyHours } from "../../lib/protocol/zone.ts";
import { dateText, isWithinHours, WEEKDAYS } from "../app/days.ts";
import { count, shareText } from "../app/format.ts";
import { href } from "../app/router.ts";
import { sumOf } from "../app/sum.ts";
import { aircraftText, flightName } from "../history/flight_words.ts";
import { HeightNotes, passColumns } from "../history/pass.tsx";
import type { Filters } from "../history/search.ts";
import type { Children } from "../ui/basics.tsx";
import { Noted, Table } from "../ui/table.tsx";
import type { CalendarRow, Day } from "./calendar.ts";
import { passesText } from "./wording.ts";

interface Props {
  report: OverflightReport;
}

export function Section({ title, children }: Children & { title: string }): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function DayCell({ day, namesYear }: { day: Day | null; namesYear: boolean }): VNode {
  if (!day) return <td />;
  return (
    <td>
      <div class="note">
        {dateText(day.date, { day: "numeric", month: "short", year: namesYear ? "numeric" : undefined })}
      </div>
      {day.passes > 0 ? <strong>{count(day.passes)}</strong> : 0}{" "}
      {day.night_passes > 0 && <span class="note">({count(day.night_passes)})</span>}
    </td>
  );
}

export function ByDay({ rows, namesYear }: { rows: CalendarRow[]; namesYear: boolean }): VNode {
  return (
    <Section title="Passes by day">
      <p class="note">Those at night are in brackets.</p>
      <table class="calendar">
        <thead>
          <tr>{WEEKDAYS.map((name) => <th key={name} scope="col">{name}</th>)}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {"days" in row
                ? row.days.map((day, at) => <DayCell key={at} day={day} namesYear={namesYear} />)
                : <td colSpan={7}>No passes from {dateText(row.quietFrom)} to {dateText(row.quietTo)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

export function ByHour({ report: { by_hour: passes, night } }: Props): VNode {
  const nightHours = parseDailyHours(night)!;
  const busiest = Math.max(...passes);
  const row = (hour: number): VNode => {
    const isNight = isWithinHours(nightHours, (hour + 0.5) * MS_PER_HOUR);
    const text = String(hour).padStart(2, "0");
    return (
      <tr key={hour}>
        <td>{text}:00–{text}:59 {isNight && <span class="note">night</span>}</td>
        <td class="number">{count(passes[hour])}</td>
        <td>
          <div class="hour-bar" style={{ width: `${100 * passes[hour] / busiest}%` }} />
        </td>
      </tr>
    );
  };
  return (
    <Section title="Passes by hour of the day">
      <div class="hours">
        {[0, 12].map((first) => (
          <table key={first}>
            <tbody>{Array.from({ length: 12 }, (_, at) => row(first + at))}</tbody>
          </table>
        ))}
      </div>
    </Section>
  );
}

interface PassListProps {
  title: string;
  flights: ListedFlight[];
  elevationFt: number | null;
  zone: string;
  /** The parameters that are added to the link to each flight. */
  query: Filters;
}

export function PassList({ title, flights, elevationFt, zone, query }: PassListProps): VNode | null {
  if (flights.length === 0) return null;
  const name = (flight: ListedFlight): VNode => (
    <Noted note={aircraftText(flight) || `Address ${flight.aircraft.icao_hex}`}>
      <a href={href("history", flight._id, query)}>{flightName(flight)}</a>
    </Noted>
  );
  return (
    <Section title={title}>
      <Table
        rows={flights}
        keyOf={(flight) => flights.indexOf(flight)}
        columns={[{ head: "Flight", class: "text", cell: name }, ...passColumns(elevationFt, zone)]}
      />
      <HeightNotes passes={flights.map(({ closest }) => closest!)} elevationFt={elevationFt} />
    </Section>
  );
}

export function Operators({ report: { operators, passes } }: Props): VNode {
  const unlisted = passes - sumOf(operators, (operator) => operator.passes);
  return (
    <Section title="Operators">
      <Table
        rows={operators}
        keyOf={({ designator }) => designator ?? ""}
        columns={[
          {
            head: "Operator",
            class: "text",
            cell: ({ designator, name }) => name ? `${name} (${designator})` : designator ?? "Not known",
          },
          { head: "Passes", class: "number", cell: (one) => count(one.passes) },
          { head: "Share", class: "number", cell: (one) => shareText(one.passes, passes) },
          { head: "At night", class: "number", cell: (one) => count(one.night_passes) },
        ]}
      />
      {unlisted > 0 && <p class="note">Other operators made {passesText(unlisted)}.</p>}
    </Section>
  );
}

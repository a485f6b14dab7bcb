/** The tables of the overflight report. */
import type { VNode } from "preact";
import { type ListedFlight, LONGEST_LEG_MS, type OverflightReport } from "../../lib/protocol/history.ts";
import { MS_PER_HOUR } from "../../lib/protocol/time.ts";
import { parseDailyHours } from "../../lib/protocol/zone.ts";
import { dateText, WEEKDAYS } from "../app/days.ts";
import { units } from "../app/display.ts";
import { amount, count } from "../app/format.ts";
import { href } from "../app/router.ts";
import { aircraftText, flightName } from "../history/flight_table.tsx";
import { pathErrorText } from "../history/outline.tsx";
import { HeightNotes, passColumns } from "../history/pass.tsx";
import type { Filters } from "../history/search.ts";
import type { Children } from "../ui/basics.tsx";
import { Noted, Table } from "../ui/table.tsx";
import type { CalendarRow, Day } from "./calendar.ts";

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
  const { startMs, endMs } = parseDailyHours(night)!;
  const busiest = Math.max(...passes);
  const row = (hour: number): VNode => {
    const middleMs = (hour + 0.5) * MS_PER_HOUR;
    const isNight = startMs < endMs
      ? middleMs >= startMs && middleMs < endMs
      : middleMs >= startMs || middleMs < endMs;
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
  const unlisted = passes - operators.reduce((sum, operator) => sum + operator.passes, 0);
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
          { head: "Share", class: "number", cell: (one) => `${(100 * one.passes / passes).toFixed(1)}%` },
          { head: "At night", class: "number", cell: (one) => count(one.night_passes) },
        ]}
      />
      {unlisted > 0 && <p class="note">Other operators made {passesText(unlisted)}.</p>}
    </Section>
  );
}

function passesText(passes: number): string {
  return passes === 1 ? "1 pass" : amount(passes, "passes");
}

export function Method(
  { report: { heights, coarse_passes }, elevationFt }: Props & { elevationFt: number | null },
): VNode {
  return (
    <Section title="How these figures were obtained">
      <ul>
        <li>
          The positions are those that were received by radio, mostly from the aircraft themselves (ADS-B).
          Only aircraft that broadcast a position and were received are counted, so the true number can be
          higher. A day without passes may be one on which the station did not record. Sound was not measured.
        </li>
        <li>
          A pass is one visit to the place, and its time and height are those at its closest point. An
          aircraft that leaves and comes back makes another pass. Distances are over the ground.
        </li>
        <li>
          Each path is within {pathErrorText()} of the positions that were received. Positions up to{" "}
          {LONGEST_LEG_MS / 1000}{" "}
          s apart are joined by a straight line, and nothing is assumed across a longer gap.
        </li>
        {heights.above_sea_level > 0 && (
          <li>
            For{" "}
            {passesText(heights.above_sea_level)}, the height above sea level is the aircraft's own satellite
            (GNSS) height, converted to sea level with the EGM96 geoid, or else its pressure altitude
            corrected by the altimeter setting (QNH) that it sent. An aircraft that sends no setting, and
            whose satellite height is above sea level already, is wrong by the geoid: about{" "}
            {units().text("height", 150)} in western Europe, and at most {units().text("height", 350)}.
          </li>
        )}
        {heights.barometric > 0 && (
          <li>
            For{" "}
            {passesText(heights.barometric)}, only the pressure altitude is known, and it stands in for the
            height. It is marked ≈, and is off by {units().text("height", 27)}{" "}
            for each hPa by which the air pressure differed from 1013.
          </li>
        )}
        {heights.on_ground > 0 && <li>In {passesText(heights.on_ground)}, the aircraft was on the ground.
        </li>}
        {heights.unknown > 0 && <li>For {passesText(heights.unknown)}, no height is known.</li>}
        {coarse_passes > 0 && (
          <li>
            For{" "}
            {passesText(coarse_passes)}, the position came from other receivers or from radar (such as MLAT or
            TIS-B), and is less exact.
          </li>
        )}
        {elevationFt !== null && (
          <li>
            A height above the station is the height above sea level less the ground at the station, which is
            given as{" "}
            {units().text("height", elevationFt)}. The ground under the aircraft may be higher or lower.
          </li>
        )}
      </ul>
    </Section>
  );
}

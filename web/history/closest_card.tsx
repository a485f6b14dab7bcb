/** A flight's closest approach: to the place of the search that led to the flight, else to the station. */
import type { VNode } from "preact";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import type { ClosestApproach, SearchedPlace } from "../../lib/protocol/history.ts";
import { apiPath, flightPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { sentence } from "../app/format.ts";
import { NeedsPosition } from "../logbook/hints.tsx";
import { coordinatesText } from "../map/geometry.ts";
import { Card, Facts } from "../ui/basics.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Answer, useAnswer } from "./answer.ts";
import { HeightNotes, passFacts, passReplayHref, useElevationFt } from "./pass.tsx";
import { type Filters, hasPlace } from "./search.ts";

/** Null where the flight has no position, or there is no place to measure from. */
export function useClosest(flight: FlightRecord, search: Filters): Answer<ClosestApproach> | null {
  // An instance without a position of its own uses the position of the station that heard the flight.
  const station = useShared().site.station ?? flight.reception?.find((one) => one.station)?.station;
  const query = hasPlace(search) ? search : station && { near: coordinatesText(station) };
  const path = query && flight.positions.length > 0
    ? apiPath(`${flightPath(flight._id)}/closest`, query)
    : null;
  const answer = useAnswer<ClosestApproach>(path);
  return path ? answer : null;
}

function placeName(place: SearchedPlace, { near }: Filters): string {
  if (place.area && !near) return `the middle of the area ${place.area}`;
  return !near || near.toLowerCase() === "station"
    ? "the station"
    : coordinatesText(place).replace(",", ", ");
}

interface ClosestProps {
  flight: FlightRecord;
  search: Filters;
  zone: string;
  answer: Answer<ClosestApproach> | null;
}

function Approach(
  { flight, zone, approach: { place, closest } }: ClosestProps & { approach: ClosestApproach },
): VNode {
  const elevationFt = useElevationFt(place);
  if (!closest) return <p class="footnotes muted">No part of this flight fits the search.</p>;
  return (
    <>
      <Facts of={passFacts(closest, elevationFt, zone)} />
      <div class="footnotes">
        <HeightNotes passes={[closest]} elevationFt={elevationFt} />
        <a href={passReplayHref(flight, closest, place, zone)}>Replay this moment</a>
      </div>
    </>
  );
}

export function ClosestCard(props: ClosestProps): VNode | null {
  const { flight, search, answer } = props;
  const { is_viewer } = useShared().site;
  if (flight.positions.length === 0 || (is_viewer && !answer)) return null;
  return (
    <Card title="Closest approach" aside={answer?.data && `to ${placeName(answer.data.place, search)}`}>
      {!answer
        ? (
          <div class="footnotes muted">
            <NeedsPosition what="Measuring how near a flight came" />
          </div>
        )
        : answer.refusal
        ? (
          <p class="footnotes muted">
            {sentence(
              `the search in this link is not right: ${answer.refusal.field ?? ""} ${answer.refusal.problem}`,
            )}
          </p>
        )
        : <Loaded from={answer}>{(approach) => <Approach {...props} approach={approach} />}</Loaded>}
    </Card>
  );
}

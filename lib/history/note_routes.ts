/** The routes that star a flight, and keep a note on it. */
import { z } from "zod";
import { optionalField, typedTime } from "../archive/filters.ts";
import { HttpError } from "../http/api.ts";
import type { ListedFlight, LoudFlight } from "../protocol/history.ts";
import { LOUD_FLIGHT, REMARK } from "../protocol/schemas/history.ts";
import { MS_PER_MINUTE, parseTime, US_PER_MS } from "../protocol/time.ts";
import { UNIT_SYSTEMS, Units } from "../protocol/units.ts";
import type { Role } from "../runtime/role.ts";
import * as kind from "../runtime/settings/kinds.ts";
import type { Desk } from "./desk.ts";
import type { Inquiry } from "./inquiry.ts";
import { describePass, slantRangeM } from "./loud.ts";
import { NOTE_FIELD, Notebook } from "./notebook.ts";
import { QUESTION_FIELDS, type TypedQuestion } from "./question.ts";

const LOUD = { minutes: 5, radiusM: 15_000, note: "That was loud" };
/** Only so many of the passes that were nearest over the ground are compared. */
const MAX_PASSES_COMPARED = 200;

const NOTE_CHANGE = z.strictObject({ starred: z.boolean().optional(), note: NOTE_FIELD.optional() }).meta({
  id: "NoteChange",
});
const LOUD_BODY = z.strictObject({ note: NOTE_FIELD.optional() }).optional();
const LOUD_QUERY = z.strictObject({
  near: QUESTION_FIELDS.near.describe("Where it was heard: LATITUDE,LONGITUDE (default: the station)"),
  receiver: QUESTION_FIELDS.receiver,
  radius_m: QUESTION_FIELDS.radius_m.describe(`How far away to look, in metres (default: ${LOUD.radiusM})`),
  at: optionalField(typedTime, "When it was reported (default: now)"),
  minutes: optionalField(kind.decimal(0.1, 1_440), `How far back to look (default: ${LOUD.minutes})`),
  units: optionalField(kind.oneOf(...UNIT_SYSTEMS), "The units of the figures in the text (default: UNITS)"),
});

async function nearestOf(inquiry: Inquiry, groundFt: number): Promise<ListedFlight | undefined> {
  const { matches } = await inquiry.page({ limit: MAX_PASSES_COMPARED });
  const flights = (await inquiry.flightsOf(matches)).filter((flight) => flight !== undefined);
  return flights.sort((one, other) =>
    slantRangeM(one.closest!, groundFt) - slantRangeM(other.closest!, groundFt)
  )[0];
}

export function mountNotes(role: Role, desk: Desk): void {
  const { api } = role;
  const notebook = new Notebook(desk);
  api.route(
    {
      method: "PUT",
      path: "/api/flights/:id/note",
      summary: "Sets a flight's star, its note, or both",
      body: NOTE_CHANGE,
      reply: REMARK,
    },
    async ({ params, body }) => notebook.change(await desk.summaryOf(params.id), body),
  );
  api.route(
    {
      method: "POST",
      path: "/api/loud",
      summary: "Names the aircraft that was nearest in the last minutes, and stars its flight with a note",
      query: LOUD_QUERY,
      body: LOUD_BODY,
      reply: LOUD_FLIGHT,
    },
    async ({ query, body }): Promise<LoudFlight> => {
      const { near = "station", radius_m = LOUD.radiusM, minutes = LOUD.minutes, receiver, at } = query;
      const units = new Units(query.units ?? role.settings.UNITS);
      const fromUs = (at?.timeUs ?? Date.now() * US_PER_MS) - Math.round(minutes * MS_PER_MINUTE) * US_PER_MS;
      const from = { timeUs: fromUs, hasOffset: true, lastsUs: 1 };
      const typed: TypedQuestion = {
        near,
        radius_m,
        receiver,
        from,
        to: at,
        on_ground: false,
        sort: "distance",
      };
      const { flight, place, warning } = await desk.ask(typed, false, async (inquiry) => {
        const place = desk.describe(inquiry.question.place!);
        return { flight: await nearestOf(inquiry, place.station_elevation_ft ?? 0), place };
      });
      if (!flight?.closest) {
        const span = minutes === 1 ? "minute" : `${minutes} minutes`;
        const when = at ? `in the ${span} before that time` : `in the last ${span}`;
        const nothing = `no aircraft that gave its position flew within ${units.distance(radius_m)} ${when}`;
        throw new HttpError(404, warning ? `${nothing}. ${warning}` : nothing);
      }
      const { note } = await notebook.add(
        flight,
        parseTime(flight.closest.timestamp),
        body?.note || LOUD.note,
      );
      return {
        flight: { ...flight, starred: true, note },
        place,
        text: describePass(flight, flight.closest, place, units),
        was_starred: flight.starred === true,
        warning,
      };
    },
  );
}

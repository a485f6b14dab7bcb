/** The routes of the stations' reception. */
import { z } from "zod";
import { optionalField, startUsOf, typedTime } from "../archive/filters.ts";
import { stationSubject } from "../archive/notes.ts";
import { messageOf } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { NOTE_FIELD } from "../history/notebook.ts";
import { HttpError } from "../http/api.ts";
import {
  COMPARISON,
  RECEPTION_REPORT,
  STATION_CHANGE,
  STATION_LIST,
} from "../protocol/schemas/statistics.ts";
import type { RatesByStation, StationChange, StationCoverage } from "../protocol/statistics.ts";
import { formatTime, parseTime, US_PER_MS } from "../protocol/time.ts";
import type { Routes } from "../runtime/routes.ts";
import * as kind from "../runtime/settings/kinds.ts";
import { US_PER_DAY } from "../tables/layout.ts";
import type { Clerk } from "./clerk.ts";
import { comparisonOf } from "./comparison.ts";
import { areasOf } from "./coverage.ts";
import { PERIOD_FIELDS, PERIOD_QUERY } from "./period.ts";
import { StationTally } from "./reception.ts";
import type { Period } from "./topic.ts";

const RATES = "/api/console/rates";
const COMPARED_DAYS = { usual: 7, greatest: 366 };

const COMPARISON_QUERY = z.strictObject({
  at: optionalField(typedTime, "The time of the change (default: that of the latest one that is marked)"),
  days: optionalField(
    kind.decimal(0.01, COMPARED_DAYS.greatest),
    `The days on each side, which end early at another change (default: ${COMPARED_DAYS.usual})`,
  ),
  timezone: PERIOD_FIELDS.timezone,
});
const CHANGE_BODY = z.strictObject({
  note: NOTE_FIELD.refine((text) => text !== "", "must say what was changed"),
  timestamp: typedTime.optional().describe("Default: now"),
}).meta({ id: "NewStationChange" });

/** The rates of the receivers that can be asked now. */
async function ratesIn(api: Routes, { fromUs, toUs }: Period): Promise<RatesByStation["stations"]> {
  const query = new URLSearchParams();
  if (Number.isFinite(fromUs)) query.set("from_ms", String(Math.floor(fromUs / US_PER_MS)));
  if (Number.isFinite(toUs)) query.set("to_ms", String(Math.floor(toUs / US_PER_MS)));
  try {
    return api.has(RATES) ? (await api.ask<RatesByStation>(`${RATES}?${query}`)).stations : [];
  } catch (error) {
    // The rest of a station's page comes from the archive, and does not depend on the receiver's file.
    log.warnRarely(`the rates cannot be read: ${messageOf(error)}`, "rates");
    return [];
  }
}

export function mountStations(api: Routes, clerk: Clerk): void {
  const { logbook, desk } = clerk;
  const changesOf = (name: string): StationChange[] =>
    logbook.index.notes.changesOf(name).map(({ atUs, note }) => ({ timestamp: formatTime(atUs), note }));
  /** A receiver that has heard nothing yet is a station too. */
  const names = async (): Promise<string[]> => {
    const running = (await ratesIn(api, { fromUs: 0, toUs: 0 })).map(({ name }) => name);
    return [...new Set([...logbook.stations, ...running])].sort();
  };
  const ensureKnown = async (name: string): Promise<void> => {
    if (logbook.stations.includes(name) || (await names()).includes(name)) return;
    // A station that is new may have flights that no digest has counted yet.
    const { flights } = await logbook.index.search({ receiver: name, limit: 1 });
    if (flights[0]?.summary.receivers.includes(name)) return;
    throw new HttpError(404, `no station is named "${name}": /api/stations lists them`);
  };
  const isMarked = (name: string, atUs: number): boolean =>
    logbook.index.notes.changesOf(name).some((change) => change.atUs === atUs);
  const mark = (name: string, atUs: number, note: string): Promise<void> =>
    desk.storeMarks(() => [{ icaoHex: stationSubject(name), atUs, starred: false, note }]);

  api.route(
    {
      method: "GET",
      path: "/api/stations",
      summary: "Each station's totals, and the coverage that no other station has",
      query: PERIOD_QUERY,
      reply: STATION_LIST,
    },
    ({ query }) => {
      const { period, zone } = clerk.periodOf(query);
      return clerk.ask(period, zone, async () => {
        const tallies: StationTally[] = [];
        for (const name of await names()) tallies.push(await StationTally.of(logbook, name, period));
        const outlines = tallies.map(({ position, outlineM }) => ({ position, outlineM }));
        const stations = tallies.map((tally, at): StationCoverage => ({
          ...tally.totals,
          sole_flights: tally.soleFlights,
          ...areasOf(outlines[at], outlines.toSpliced(at, 1)),
          outline_m: outlines[at].outlineM,
        }));
        return { stations };
      });
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/stations/:name/reception",
      summary: "A station's range by bearing and altitude, its signal, and its rates",
      query: PERIOD_QUERY,
      reply: RECEPTION_REPORT,
    },
    async ({ params: { name }, query }) => {
      const { period, zone } = clerk.periodOf(query);
      await ensureKnown(name);
      const rates = (await ratesIn(api, period)).find((station) => station.name === name)?.rates ?? null;
      return clerk.ask(period, zone, async () => {
        const { totals, plots } = await StationTally.of(logbook, name, period);
        return { ...totals, ...plots, rates, changes: changesOf(name) };
      });
    },
  );
  api.route(
    {
      method: "GET",
      path: "/api/stations/:name/comparison",
      summary: "A station's reception before and after a change, by bearing",
      query: COMPARISON_QUERY,
      reply: COMPARISON,
    },
    async ({ params: { name }, query }) => {
      const { zone } = clerk.periodOf(query);
      await ensureKnown(name);
      const changesUs = logbook.index.notes.changesOf(name).map(({ atUs }) => atUs);
      const atUs = query.at ? startUsOf(query.at, zone) : changesUs.at(-1);
      if (atUs === undefined) throw new HttpError(422, "at: is required, since no change is marked");
      const spanUs = Math.round((query.days ?? COMPARED_DAYS.usual) * US_PER_DAY);
      const fromUs = Math.max(atUs - spanUs, ...changesUs.filter((timeUs) => timeUs < atUs));
      const toUs = Math.min(atUs + spanUs, ...changesUs.filter((timeUs) => timeUs > atUs)) - 1;
      return clerk.ask(
        { fromUs, toUs },
        zone,
        () => comparisonOf(logbook, name, { fromUs, toUs: atUs - 1 }, { fromUs: atUs, toUs }),
      );
    },
  );
  api.route(
    {
      method: "POST",
      path: "/api/stations/:name/changes",
      summary: "Marks a change to a station, such as a new antenna",
      body: CHANGE_BODY,
      reply: STATION_CHANGE,
      status: 201,
    },
    async ({ params: { name }, body: { note, timestamp } }) => {
      await ensureKnown(name);
      const atUs = timestamp ? startUsOf(timestamp, clerk.periodOf({}).zone) : Date.now() * US_PER_MS;
      if (!(atUs >= 0 && atUs <= Date.now() * US_PER_MS + US_PER_DAY)) {
        throw new HttpError(422, "timestamp: must be a time from 1970 up to today");
      }
      if (isMarked(name, atUs)) throw new HttpError(409, "timestamp: another change is marked at that time");
      await mark(name, atUs, note);
      return { timestamp: formatTime(atUs), note };
    },
  );
  api.route(
    {
      method: "DELETE",
      path: "/api/stations/:name/changes/:timestamp",
      summary: "Removes the mark of a change",
      status: 204,
    },
    async ({ params: { name, timestamp }, context }) => {
      const atUs = parseTime(timestamp);
      if (!isMarked(name, atUs)) {
        throw new HttpError(404, `no change to "${name}" is marked at ${timestamp}`);
      }
      await mark(name, atUs, "");
      return context.body(null, 204);
    },
  );
}

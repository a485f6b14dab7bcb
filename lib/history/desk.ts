/** What the routes of the history share: a role's questions, their limits, and the flights in progress. */
import { Archive, NoSuchFlight } from "../archive/archive.ts";
import type { FlightIndex } from "../archive/flight_index.ts";
import { storeMark } from "../archive/note_objects.ts";
import type { Mark } from "../archive/notes.ts";
import { HttpError } from "../http/api.ts";
import type { ObjectStore } from "../objects/object_store.ts";
import type { FlightRecord, FlightSummary } from "../protocol/flight.ts";
import type { FlightExtras, LivePathQuery, LivePaths, SearchedPlace } from "../protocol/history.ts";
import { count } from "../protocol/phrases.ts";
import type { RuleStore } from "../rules/store.ts";
import type { Role } from "../runtime/role.ts";
import { Turnstile } from "../runtime/turnstile.ts";
import type { SharedState } from "../state/shared_state.ts";
import { flightsInProgress, Inquiry, livePathQueryOf } from "./inquiry.ts";
import { boxOf } from "./moments.ts";
import type { Place } from "./place.ts";
import { BadQuestion, describePlace, type Question, questionOf, type TypedQuestion } from "./question.ts";
import { surroundingsOf } from "./surroundings.ts";

const LIVE_PATHS = "/api/console/paths";
/** Each search takes slices of the thread that records, so only a few run at once. */
const [MAX_RUNNING, MAX_WAITING] = [3, 100];
/** About five seconds' work on a PC. */
const MAX_POINTS_SEARCHED = 30e6;

/** Without these parts, a search knows no areas and no IATA codes, and other archivers do not hear of new stars. */
export interface HistoryParts {
  state?: SharedState;
  rules?: RuleStore;
  /** Tells the other archivers of a fleet that this one changes the archive. */
  announceWrite?(): Promise<void> | undefined;
}

export class Desk {
  readonly archive: Archive;
  readonly turnstile: Turnstile = new Turnstile(MAX_RUNNING, MAX_WAITING);
  /** Marks are stored one at a time, so that the archive and the index end with the same last change. */
  readonly #marking = new Turnstile(1, Infinity);

  /** `indexWarning` says why the index may lack flights. */
  constructor(
    readonly role: Role,
    index: FlightIndex,
    objects: ObjectStore,
    readonly indexWarning: () => string | null,
    readonly parts: HistoryParts,
  ) {
    this.archive = new Archive(index, objects);
  }

  async questionOf(typed: TypedQuestion, cutsPaths = false): Promise<Question> {
    const { state = null, rules } = this.parts;
    const surroundings = surroundingsOf({
      settings: this.role.settings,
      index: this.archive.index,
      state: () => Promise.resolve(state),
      areas: async () => {
        await rules?.refreshOrKeep("areas");
        return rules?.shapes ?? new Map();
      },
    });
    try {
      return await questionOf(typed, surroundings, cutsPaths);
    } catch (error) {
      throw error instanceof BadQuestion ? new HttpError(422, error.message) : error;
    }
  }

  describe(place: Place): SearchedPlace {
    return describePlace(place, this.role.settings.ELEVATION_FT);
  }

  async inTurn<Answer>(work: () => Promise<Answer>): Promise<Answer> {
    if (this.turnstile.isFull) {
      throw new HttpError(503, "too many searches are waiting", { "retry-after": "5" });
    }
    return await this.turnstile.pass(work);
  }

  /** `changed` is called once every earlier change has been stored. */
  storeMarks(changed: () => Mark[]): Promise<void> {
    const { archive: { index: { notes }, objects }, parts } = this;
    return this.#marking.pass(async () => {
      await parts.announceWrite?.();
      for (const mark of changed()) await storeMark(objects, notes, mark);
      await parts.announceWrite?.();
    });
  }

  /** Runs `answer` once a search may run. With `drawsPaths`, or for a place, the flights in progress are searched too. */
  async ask<Answer extends object>(
    typed: TypedQuestion,
    drawsPaths: boolean,
    answer: (inquiry: Inquiry) => Promise<Answer> | Answer,
  ): Promise<Answer & { warning?: string }> {
    const question = await this.questionOf(typed, drawsPaths);
    return await this.inTurn(async () => {
      const { index } = this.archive;
      if (question.place) this.#refuseIfTooWide(question);
      const live = await this.#livePaths(drawsPaths || question.place ? livePathQueryOf(question) : null);
      const inquiry = new Inquiry(index, question, flightsInProgress(index, live.flights));
      // The warning is read before and after the search: a rebuild can end meanwhile, and the search can find damage.
      const before = this.indexWarning() ?? (drawsPaths || inquiry.needsPaths ? inquiry.pathWarning : null);
      const answered = await answer(inquiry);
      const absent = live.missing.map(({ instance, reason }) =>
        `Flights in progress at ${instance} are missing: ${reason}.`
      );
      const indexWarning = before ?? this.indexWarning();
      const warnings = indexWarning === null ? absent : [indexWarning, ...absent];
      return { ...answered, warning: warnings.join(" ") || undefined };
    });
  }

  /** The summary of an archived flight, or of one in progress. */
  async summaryOf(id: string): Promise<FlightSummary> {
    const archived = (): FlightSummary | undefined => this.archive.rowOf(id)?.summary;
    // The flight can be archived while the processors are being asked.
    const summary = archived() ?? (await this.#livePaths({ id })).flights[0] ?? archived();
    if (!summary) throw new HttpError(404, `there is no flight ${id} in the archive`);
    return summary;
  }

  /** The record of an archived flight, or of one in progress. */
  async recordOf(id: string): Promise<FlightRecord & FlightExtras> {
    const summary = await this.summaryOf(id);
    if (summary.end_reason === null) {
      const path = `/api/console/aircraft/${summary.aircraft.icao_hex}`;
      const { flight } = await this.role.api.ask<{ flight: FlightRecord | null }>(path);
      if (flight?._id === id) {
        const { last_message, total_messages, positions, velocities, readings } = flight;
        // These follow from the tracks, so the summary of a flight in progress lacks them.
        const { pending_reading, min_altitude, max_altitude } = flight;
        const record = {
          ...summary,
          ...{ last_message, total_messages, pending_reading, min_altitude, max_altitude },
          ...{ positions, velocities, readings },
        };
        return { ...this.archive.index.notes.annotated(record), in_progress: true };
      }
    }
    return await this.archive.read(id).catch((error) => {
      throw error instanceof NoSuchFlight ? new HttpError(404, error.message) : error;
    });
  }

  #refuseIfTooWide(question: Question): void {
    const pointCount = this.archive.index.paths.pointsWithin(boxOf(question));
    if (pointCount <= MAX_POINTS_SEARCHED) return;
    const [millions, limit] = [count(pointCount / 1e6), MAX_POINTS_SEARCHED / 1e6];
    throw new HttpError(
      422,
      `the question is too wide: its place and its period take in ${millions} million points, and ` +
        `${limit} million is the limit. Ask about a shorter period or a smaller place`,
    );
  }

  #livePaths(query: LivePathQuery | null): Promise<LivePaths> {
    const { api } = this.role;
    if (!query || !api.has(LIVE_PATHS)) return Promise.resolve({ flights: [], missing: [] });
    return api.ask(`${LIVE_PATHS}?${new URLSearchParams(Object.entries(query))}`);
  }
}

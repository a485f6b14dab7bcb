/**
 * The fleet's processors, as one value in Redis. Every processor keeps a copy and merges it back, so the
 * roster outlives an emptied Redis. An entry only moves forward, which makes any two copies mergeable.
 */
import { z } from "zod";
import { Failure } from "../base/errors.ts";
import type { SharedState } from "../state/shared_state.ts";

export const ROSTER_KEY = "fleet:processors";
const FORMAT_VERSION = 1;
const MAX_ATTEMPTS = 100;

/** In the order in which they follow each other. "retiring" is the marker that a processor obeys. */
const STATES = ["reserved", "bound", "retiring", "retired"] as const;
type ProcessorState = (typeof STATES)[number];

const entrySchema = z.object({
  id: z.int().positive(),
  /** Grows each time that the ID is added anew. */
  generation: z.number(),
  state: z.enum(STATES),
  /** Sorts by when the queue was bound. */
  order: z.number(),
});
const rosterSchema = z.object({ version: z.literal(FORMAT_VERSION), processors: z.array(entrySchema) });

export type RosterEntry = z.infer<typeof entrySchema>;
/** In binding order. */
export type Roster = readonly RosterEntry[];
/** Returns the entry to put in, or nothing to leave the roster as it is. */
export type RosterChange = (roster: Roster) => RosterEntry | undefined;

export function parseRoster(text: string | null, where = `${ROSTER_KEY} in Redis`): Roster {
  if (text === null) return [];
  try {
    return rosterSchema.parse(JSON.parse(text)).processors;
  } catch (cause) {
    throw new Failure(`${where} is damaged, or from a newer release: delete it, or upgrade SkyFollower`, {
      cause,
    });
  }
}

export function formatRoster(roster: Roster): string {
  const processors = roster.map(({ id, generation, state, order }) => ({ id, generation, state, order }));
  return JSON.stringify({ version: FORMAT_VERSION, processors });
}

/** For each ID, the entry that is furthest along. */
export function mergeRosters(...rosters: Roster[]): Roster {
  const oldestFirst = rosters.flat().sort((a, b) =>
    a.generation - b.generation || STATES.indexOf(a.state) - STATES.indexOf(b.state) || a.order - b.order
  );
  const latest = new Map(oldestFirst.map((entry) => [entry.id, entry]));
  return [...latest.values()].sort((a, b) => a.order - b.order || a.id - b.id);
}

export function applyChange(roster: Roster, change?: RosterChange): Roster {
  const entry = change?.(roster);
  return entry ? mergeRosters(roster, [entry]) : roster;
}

/** Atomically merges `copy` into the roster and applies `change`, which may throw to refuse. */
export async function updateRoster(
  state: SharedState,
  change?: RosterChange,
  copy: Roster = [],
): Promise<Roster> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const before = await state.get(ROSTER_KEY);
    const roster = applyChange(mergeRosters(parseRoster(before), copy), change);
    const after = roster.length > 0 ? formatRoster(roster) : before;
    if (after === before || await state.compareAndSet(ROSTER_KEY, before, after)) return roster;
  }
  throw new Failure(`${ROSTER_KEY} in Redis keeps changing: try again`);
}

export function entryOf(roster: Roster, id: number): RosterEntry | undefined {
  return roster.find((entry) => entry.id === id);
}

/** Those that have a queue. */
export function membersOf(roster: Roster): Roster {
  return roster.filter(({ state }) => state === "bound" || state === "retiring");
}

/** Those that get frames, in binding order. */
export function boundIds(roster: Roster): number[] {
  return roster.filter((entry) => entry.state === "bound").map((entry) => entry.id);
}

/** The clock orders what was done while Redis was away; the roster corrects a clock that is behind. */
function after(values: number[]): number {
  return Math.max(Date.now(), ...values.map((value) => value + 1));
}

function generationOnBinding(known: RosterEntry | undefined, newQueue: boolean): number {
  if (known && known.state !== "retired") return known.generation;
  if (known || newQueue) return after([known?.generation ?? 0]);
  // The queue was there already. Generation 0 yields to whatever another copy of the roster knows of that queue.
  return 0;
}

/** Records that a queue is bound. `newQueue` is false when the binding was there before. */
export function bound(id: number, newQueue: boolean): RosterChange {
  return (roster) => {
    const known = entryOf(roster, id);
    if (known?.state === "retiring" || (known?.state === "bound" && !newQueue)) return undefined;
    const order = after(roster.map((entry) => entry.order));
    return { id, generation: generationOnBinding(known, newQueue), state: "bound", order };
  };
}

/** Promises an ID to a new processor, whatever became of an earlier one with that ID. */
export function reserved(id: number): RosterChange {
  return (roster) => ({
    id,
    generation: after([entryOf(roster, id)?.generation ?? 0]),
    state: "reserved",
    order: 0,
  });
}

/** Moves an entry on to a later state. */
export function advanced(id: number, state: ProcessorState): RosterChange {
  return (roster) => {
    const known = entryOf(roster, id);
    return known && { ...known, state };
  };
}

export async function readRoster(state: SharedState): Promise<Roster> {
  return parseRoster(await state.get(ROSTER_KEY));
}

/** The processors that have a queue, in binding order. */
export async function listProcessors(state: SharedState): Promise<Roster> {
  return membersOf(await readRoster(state));
}

/** The ID after the highest in use. No two callers get the same one. */
export async function reserveNextId(state: SharedState): Promise<number> {
  let id = 0;
  await updateRoster(state, (roster) => {
    id = 1 + Math.max(0, ...roster.filter((entry) => entry.state !== "retired").map((entry) => entry.id));
    return reserved(id)(roster);
  });
  return id;
}

/** Gives back a reserved ID whose queue was never bound. */
export async function releaseId(state: SharedState, id: number): Promise<void> {
  await updateRoster(
    state,
    (roster) => entryOf(roster, id)?.state === "reserved" ? advanced(id, "retired")(roster) : undefined,
  );
}

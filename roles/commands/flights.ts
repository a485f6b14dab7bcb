import { join } from "node:path";
import { Option } from "commander";
import { z } from "zod";
import { type FlightIndex, openExistingIndex } from "../../lib/archive/flight_index.ts";
import { PASS_TABLE_HEADER, TABLE_HEADER, tableRow } from "../../lib/archive/table.ts";
import { UsageError } from "../../lib/base/errors.ts";
import { csvOf } from "../../lib/history/flights_csv.ts";
import { flightsInProgress, Inquiry, livePathQueryOf } from "../../lib/history/inquiry.ts";
import {
  BadQuestion,
  type Question,
  QUESTION_FIELDS,
  questionOf,
  type TypedQuestion,
} from "../../lib/history/question.ts";
import { surroundingsOf } from "../../lib/history/surroundings.ts";
import { livePathsIn } from "../../lib/processor/live_paths.ts";
import { amount } from "../../lib/protocol/phrases.ts";
import { RuleStore } from "../../lib/rules/store.ts";
import type { CommandSpec } from "../../lib/runtime/command.ts";
import { exists } from "../../lib/runtime/files.ts";
import { print } from "../../lib/runtime/output.ts";
import { integer } from "../../lib/runtime/settings/kinds.ts";
import { dataDirOf } from "../../lib/runtime/settings/load.ts";
import type { Settings } from "../../lib/runtime/settings/table.ts";
import { hasRedis, openSharedState } from "../../lib/state/open.ts";
import type { SharedState } from "../../lib/state/shared_state.ts";
import { INCOMPLETE_INDEX_ADVICE, noArchiveIn } from "./index_words.ts";

const FIELDS = {
  ...QUESTION_FIELDS,
  limit: integer(1).optional().describe("Stop after this many (default: all)"),
};

/** What each flag takes, where that is not a pattern. */
const VALUES: Record<string, string> = {
  from: "<time>",
  to: "<time>",
  near: "<place>",
  radius_m: "<metres>",
  area: "<identifier>",
  limit: "<count>",
  min_altitude: "<feet>",
  max_altitude: "<feet>",
  time_of_day: "<hours>",
  timezone: "<zone>",
  sort: "<order>",
};
/** These flags take true or false, and mean true when given alone. */
const SWITCHES = ["military", "emergency", "starred", "first_seen", "began", "on_ground"];

function flagOf(name: string, description?: string): Option {
  const value = SWITCHES.includes(name) ? "[true|false]" : VALUES[name] ?? "<pattern>";
  return new Option(`--${name.replaceAll("_", "-")} ${value}`, description);
}

const FLAGS = new Map(Object.entries(FIELDS).map(([name, field]) => [name, flagOf(name, field.description)]));

interface Options extends Record<string, string | boolean | undefined> {
  json?: boolean;
  csv?: boolean;
}

function refusal(field: string, problem: string): UsageError {
  return new UsageError(`${FLAGS.get(field)!.long} ${problem.replace('the time in "to"', "--to")}`);
}

/** Shared state is opened only for a filter that needs it, and is never created. */
async function questionFor(typed: TypedQuestion, settings: Settings, index: FlightIndex): Promise<Question> {
  const dataDir = dataDirOf(settings);
  let opened: Promise<SharedState> | undefined;
  const state = async (): Promise<SharedState | null> =>
    hasRedis(settings) || exists(join(dataDir, "shared_state.db"))
      ? await (opened ??= openSharedState(settings, dataDir))
      : null;
  const areas = async (): Promise<RuleStore["shapes"]> => {
    const shared = await state();
    if (!shared) return new Map();
    const store = new RuleStore(shared);
    await store.areas.refresh();
    return store.shapes;
  };
  try {
    return await questionOf(typed, surroundingsOf({ settings, index, state, areas }));
  } catch (error) {
    throw error instanceof BadQuestion ? refusal(error.field, error.problem) : error;
  } finally {
    await (await opened)?.close();
  }
}

async function printFlights(inquiry: Inquiry, { json, csv }: Options, limit?: number): Promise<void> {
  const { place, zone } = inquiry.question;
  if (csv) {
    for await (const text of csvOf(inquiry.all(limit), zone)) print(text);
    return;
  }
  let count = 0;
  for await (const flights of inquiry.all(limit)) {
    for (const flight of flights) {
      if (count === 0 && !json) print(place ? PASS_TABLE_HEADER : TABLE_HEADER);
      count++;
      print(json ? `${JSON.stringify(flight)}\n` : tableRow(flight));
    }
  }
  if (json) return;
  const total = count === limit ? (await inquiry.page({ limit: 1 })).total : count;
  const shown = total > count ? `${count} of ` : "";
  console.error(count === 0 ? "no flight matches" : shown + amount(total, "flights"));
}

export const command: CommandSpec<Options> = {
  usesSavedSettings: true,
  settings: ["DATA_DIR", "LATITUDE", "LONGITUDE", "REDIS_URL"],
  configure(command): void {
    for (const flag of FLAGS.values()) command.addOption(flag);
    command.option("--json", "Print one summary a line")
      .addOption(new Option("--csv", "Print a table for a spreadsheet").conflicts("json"))
      .addHelpText(
        "after",
        "\nThe newest flight comes first. Patterns ignore case, and * is a wildcard: --ident 'BAW*'\n" +
          "What flew low over a place: --near 51.47,-0.40 --radius-m 1000 --max-altitude 3000",
      );
  },
  async run({ options, settings }): Promise<void> {
    const typed = z.object(FIELDS).safeParse(
      Object.fromEntries([...FLAGS].map(([name, flag]) => [name, options[flag.attributeName()]?.toString()])),
    );
    if (!typed.success) throw refusal(String(typed.error.issues[0].path[0]), typed.error.issues[0].message);
    const dataDir = dataDirOf(settings);
    const index = openExistingIndex(dataDir);
    if (!index) return console.error("%s", noArchiveIn(dataDir));
    try {
      const question = await questionFor(typed.data, settings, index);
      const live = question.place ? livePathsIn(dataDir, livePathQueryOf(question)) : [];
      const inquiry = new Inquiry(index, question, flightsInProgress(index, live));
      const warning = index.doubt !== null
        ? INCOMPLETE_INDEX_ADVICE
        : inquiry.needsPaths && inquiry.pathWarning;
      if (warning) console.error("%s", warning);
      await printFlights(inquiry, options, typed.data.limit);
    } finally {
      index.close();
    }
  },
};

import { basename, resolve } from "node:path";
import { Failure, messageOf, UsageError } from "../base/errors.ts";
import { log } from "../runtime/log.ts";
import { type Chunks, peek } from "../runtime/reading/chunks.ts";
import { heapTrimmer } from "../runtime/small_heap.ts";
import { decodeChunks, excerptOf, grouped } from "../runtime/text.ts";
import { yieldToEventLoop } from "../runtime/wait.ts";
import type { SharedState } from "../state/shared_state.ts";
import { Allowance, MAX_SURPLUS_LINES } from "./allowance.ts";
import {
  type Dataset,
  isUrl,
  kindOf,
  type ReferenceKind,
  shownLocation,
  updateDatasets,
} from "./datasets.ts";
import { type Format, KINDS } from "./formats.ts";
import { removeUnusedGenerations, Staging } from "./generation.ts";
import { COMPRESSED_NAME, filesAt } from "./input.ts";
import { RegistrationBuckets } from "./registrations.ts";
import { csvRows, jsonRows, type Row } from "./rows.ts";
import type { Entry } from "./sorted_run.ts";
import { type InputFile, unpack } from "./unpack.ts";
import { noteNewData } from "./news.ts";

const SLICE_MS = 25;
/** Grouped rows wait in memory. The published list has 15,000 runways with coordinates. */
const MAX_GROUPED_ROWS = 200_000;
const SNIFF_CHARACTERS = 2_000;

export interface LoadRequest {
  kind: ReferenceKind;
  /** Files, folders, archives or URLs, which are loaded as one. */
  locations: readonly string[];
  /** The data set's name, in place of the source's name. */
  name?: string;
  signal?: AbortSignal;
  /** Gives the content of a URL, in place of a plain download. */
  fetch?(url: string): Chunks;
  onProgress?(rows: number): void;
  /** Gets the file, the line and the cause. */
  onSkipped?(report: string): void;
  /** The same, for a row that is used without one of its cells. */
  onFlawed?(report: string): void;
}

interface LoadResult {
  datasets: Dataset[];
  skipped: number;
  /** The rows that were of no use although nothing is wrong with them, in words. */
  leftOut?: string;
}

/** Rules name watch lists, so a name is a plain word. */
export function datasetName(typed: string): string {
  if (/^[a-z0-9][\w.-]{0,63}$/i.test(typed)) return typed.toLowerCase();
  throw new UsageError(
    `"${typed}" cannot be a name: use up to 64 letters, digits, dots, hyphens and underscores`,
  );
}

/** Streams reference data into a new generation, and switches to it only when all of it was read. */
export async function loadReference(state: SharedState, request: LoadRequest): Promise<LoadResult> {
  const load = new Load(request, await Staging.begin(state));
  try {
    for (const location of request.locations) await load.read(location);
    const datasets = await load.complete();
    const isReplaced = (old: Dataset): boolean =>
      datasets.some(({ kind, name }) => kind === old.kind && name === old.name);
    await updateDatasets(state, (before) => [...before.filter((old) => !isReplaced(old)), ...datasets]);
    await noteNewData(state);
    return { datasets, skipped: load.skipped, ...load.leftOut && { leftOut: load.leftOut } };
  } finally {
    await load.staging.release().then(() => removeUnusedGenerations(state)).catch((error) =>
      log.warn(`unused reference data stays until the next load: ${messageOf(error)}`)
    );
  }
}

export async function removeReference(state: SharedState, kind: ReferenceKind, name: string): Promise<void> {
  await updateDatasets(state, (datasets) => {
    const ofKind = datasets.filter((dataset) => kindOf(dataset) === kind);
    if (!ofKind.some((dataset) => dataset.name === name)) {
      const names = [...new Set(ofKind.map((dataset) => dataset.name))].join(", ") || "none";
      throw new Failure(`no ${kind} data is named ${name}; loaded: ${names}`);
    }
    return datasets.filter((dataset) => !ofKind.includes(dataset) || dataset.name !== name);
  });
  await removeUnusedGenerations(state);
}

export function describeLoad({ datasets, skipped, leftOut }: LoadResult): string {
  const parts = datasets.map(({ kind, name, rows }) =>
    kind === "watchlist" ? `${rows} aircraft as the watch list ${name}` : `${rows} ${kind} (${name})`
  );
  const loaded = `loaded ${parts.join(" and ")}; ${skipped} ${skipped === 1 ? "row" : "rows"} skipped`;
  return leftOut ? `${loaded}; ${leftOut}` : loaded;
}

interface Part {
  dataset: Dataset;
  skipped: number;
  firstSkip?: string;
  leftOut: number;
  registrations: RegistrationBuckets;
  /** For a format that is grouped: the values of each field. */
  groups: Map<string, Set<string>>;
}

class Load {
  skipped = 0;
  #rows = 0;
  #sliceEndMs = 0;
  readonly #allowance = new Allowance();
  readonly #trimHeap = heapTrimmer();
  readonly #parts = new Map<Format, Part>();
  readonly #formats: readonly Format[];

  constructor(private readonly request: LoadRequest, readonly staging: Staging) {
    this.#formats = KINDS[request.kind].formats;
  }

  get leftOut(): string | undefined {
    for (const [format, { leftOut }] of this.#parts) {
      if (leftOut > 0) return `${leftOut} left out as ${format.leavesOut}`;
    }
    return undefined;
  }

  async read(location: string): Promise<void> {
    const others: string[] = [];
    const hasUsualName = (path: string): boolean => {
      if (basename(path).startsWith(".")) return false;
      const isUsual = this.#formats.some(({ paths }) => paths.test(comparablePath(path)));
      if (!isUsual) others.push(path);
      return isUsual;
    };
    if (await this.#readWanted(location, hasUsualName)) return;
    // The only file of an archive may have any name. That it is the only one shows after a first reading, so a second
    // is needed.
    const isOnly = (path: string): boolean => path === others[0];
    const canReadAgain = isUrl(location) || (location !== "-" && Deno.statSync(location).isFile);
    if (others.length === 1 && canReadAgain && await this.#readWanted(location, isOnly)) return;
    const source = location === "-" ? "standard input" : shownLocation(location);
    throw new Failure(`${source} holds no such file: expected ${KINDS[this.request.kind].expected}`);
  }

  /** Whether there was a wanted file. */
  async #readWanted(location: string, wanted: (path: string) => boolean): Promise<boolean> {
    let current = shownLocation(location);
    let found = false;
    try {
      for await (const outer of filesAt(location, wanted, this.request.fetch)) {
        current = outer.name;
        for await (const file of unpack(outer, wanted, this.#allowance)) {
          found = true;
          await this.#readFile(file);
        }
      }
    } catch (cause) {
      throw cause instanceof Failure
        ? cause
        : new Failure(`cannot load ${current}: ${messageOf(cause)}`, { cause });
    }
    return found;
  }

  async complete(): Promise<Dataset[]> {
    for (const { dataset, skipped, firstSkip, leftOut } of this.#parts.values()) {
      // Mostly unusable rows mean the wrong file, which must not replace good data.
      if (dataset.rows > 0 && dataset.rows >= skipped) continue;
      const source = this.request.locations.map(shownLocation).join(", ");
      const rowCount = dataset.rows + skipped + leftOut;
      if (firstSkip) {
        throw new Failure(`${firstSkip}; ${skipped} of ${rowCount} rows are unusable, so nothing was loaded`);
      }
      const others = leftOut > 0 ? ` but ${this.leftOut}` : "";
      throw new Failure(`${source} has no rows${others}, so nothing was loaded`);
    }
    for (const { dataset, registrations, groups } of this.#parts.values()) {
      const lists = groups.entries().map(([field, values]): Entry => [field, `[${[...values].join(",")}]`]);
      for (const entries of [registrations.entries(), lists]) {
        for (const entry of entries) {
          this.staging.add(dataset.generation, [entry]);
          await this.staging.keepUp();
        }
      }
    }
    await this.staging.complete();
    return [...this.#parts.values()].map(({ dataset }) => dataset);
  }

  async #readFile({ name, chunks }: InputFile): Promise<void> {
    const [head, text] = await peek(decodeChunks(chunks), SNIFF_CHARACTERS);
    const format = this.#formatOf(name, head.join("").slice(0, SNIFF_CHARACTERS));
    const part = this.#partFor(format);
    const { expected } = KINDS[this.request.kind];
    const batches = format.syntax === "json"
      ? jsonRows(name, text, format, this.#allowance)
      : csvRows(name, text, format, expected, this.#allowance);
    for await (const rows of batches) {
      for (const row of rows) this.#addRow(name, format, part, row);
      this.#rows += rows.length;
      if (part.skipped > part.dataset.rows + MAX_SURPLUS_LINES) {
        const surplus = `over ${grouped(MAX_SURPLUS_LINES)} more rows are unusable than usable`;
        throw new Failure(`${part.firstSkip}; ${surplus}, so nothing was loaded`);
      }
      if (this.request.signal?.aborted) throw new Failure("the load was stopped; the old data stays in use");
      await this.staging.keepUp();
      this.request.onProgress?.(this.#rows);
      if (performance.now() < this.#sliceEndMs) continue;
      this.#trimHeap();
      await yieldToEventLoop();
      this.#sliceEndMs = performance.now() + SLICE_MS;
    }
  }

  #addRow(file: string, format: Format, part: Part, { at, cells, fault }: Row): void {
    const entries = fault ?? format.entriesOf(cells);
    if (typeof entries === "string") {
      const report = reportOf(file, at, entries);
      part.firstSkip ??= report;
      part.skipped++;
      this.skipped++;
      this.request.onSkipped?.(report);
      return;
    }
    if (entries.length === 0) {
      part.leftOut++;
      return;
    }
    if (format.isGrouped) addToGroups(part, entries, file);
    else this.staging.add(part.dataset.generation, entries);
    if (cells.registration) part.registrations.add(cells.registration, entries[0][0]);
    part.dataset.rows++;
    const flaw = format.flawOf?.(cells);
    if (flaw) this.request.onFlawed?.(reportOf(file, at, flaw));
  }

  /** The format follows from the content, so that a file may have any name. The name only tells two JSON formats apart. */
  #formatOf(name: string, head: string): Format {
    const syntax = /^\s*[{[]/.test(head) ? "json" : "csv";
    const formats = this.#formats.filter((format) => format.syntax === syntax);
    const format = formats.find(({ paths }) => paths.test(comparablePath(name))) ??
      formats.find(({ startsLike }) => startsLike?.test(head) ?? true);
    if (format) return format;
    throw new Failure(`${name} is JSON: expected ${KINDS[this.request.kind].expected}`);
  }

  #partFor(format: Format): Part {
    return this.#parts.getOrInsertComputed(format, () => ({
      skipped: 0,
      leftOut: 0,
      groups: new Map(),
      registrations: new RegistrationBuckets(),
      dataset: {
        kind: format.kind,
        name: this.#nameFor(format),
        generation: this.staging.newGeneration(),
        rows: 0,
        loaded_at: new Date().toISOString(),
        from: this.request.locations.map((location) =>
          isUrl(location) || location === "-" ? location : resolve(location)
        ),
      },
    }));
  }

  /** A watch list is named after its file. */
  #nameFor(format: Format): string {
    const { name, locations: [location] } = this.request;
    if (name !== undefined || format.kind !== "watchlist") return name ?? format.source;
    const stem = basename(shownLocation(location)).toLowerCase()
      .replace(/(\.(csv|txt|tsv|zip|tar|t?gz))+$/, "")
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[^a-z0-9]+|-+$/g, "")
      .slice(0, 64);
    return stem || "watchlist";
  }
}

function addToGroups({ groups, dataset }: Part, entries: readonly Entry[], file: string): void {
  if (dataset.rows >= MAX_GROUPED_ROWS) {
    throw new Failure(`${file} has over ${grouped(MAX_GROUPED_ROWS)} ${dataset.kind}, the limit of a load`);
  }
  for (const [field, value] of entries) groups.getOrInsertComputed(field, () => new Set()).add(value);
}

function reportOf(file: string, at: number | string, cause: string): string {
  const place = typeof at === "number" ? `line ${at}` : `entry ${JSON.stringify(excerptOf(at))}`;
  return `${file} ${place}: ${cause}`;
}

function comparablePath(path: string): string {
  return `/${path.replaceAll("\\", "/").replace(COMPRESSED_NAME, "")}`;
}

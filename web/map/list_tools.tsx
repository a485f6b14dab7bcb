/** Above the table of aircraft: the search, and the drawers with the filters and the columns. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { POSITION_SOURCES } from "../../lib/protocol/radio.ts";
import { useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { Checkbox, Field, Select, TextInput } from "../ui/form.tsx";
import type { Plane } from "./plane.ts";
import type { Columns } from "./plane_columns.ts";
import { ANY_WATCHLIST, NO_FILTERS, type PlaneFilters, queryOfFilters } from "./plane_filter.ts";
import { SOURCE_NAMES } from "./radio_words.ts";
import { ShapeIcon } from "./shape_icon.tsx";
import { CATEGORIES, type Category } from "./shapes.ts";

const SOURCES: [PlaneFilters["source"], string][] = [
  ["", "All"],
  ...POSITION_SOURCES.map((source): [PlaneFilters["source"], string] => [source, SOURCE_NAMES[source]]),
  ["none", "No position"],
];

interface FilterProps {
  /** All aircraft, unfiltered. */
  planes: Plane[];
  filters: PlaneFilters;
  onChange(filters: PlaneFilters): void;
}

interface AltitudeProps {
  label: string;
  feet: number | null;
  /** What is wrong with a number that could be read. */
  fault?: string | null;
  onChange(feet: number | null): void;
}

function AltitudeField({ label, feet, fault, onChange }: AltitudeProps): VNode {
  const feetOf = (text: string): number | null => {
    const read = Math.round(units().read("height", text));
    return Number.isFinite(read) ? read : null;
  };
  const [typed, setTyped] = useState("");
  // The typed text is shown for as long as it reads as the filter's value.
  const text = feetOf(typed) === feet ? typed : feet === null ? "" : units().figure("height", feet);
  const change = (next: string): void => {
    setTyped(next);
    onChange(feetOf(next));
  };
  const isUnread = feet === null && text.trim() !== "";
  return (
    <Field
      label={`${label} (${units().of("height").symbol})`}
      error={isUnread ? "type a height, such as 5,000" : fault}
    >
      <TextInput value={text} onChange={change} />
    </Field>
  );
}

/** The options for a list of names: every name that an aircraft has, and the chosen name even if no aircraft has it. */
function namesOf(lists: string[][], chosen: string): [string, string][] {
  const names = new Set([...lists.flat(), chosen]);
  return [...names].filter((name) => name !== "" && name !== ANY_WATCHLIST).sort().map((
    name,
  ) => [name, name]);
}

function FilterForm({ planes, filters, onChange }: FilterProps): VNode {
  const { is_viewer: isViewer } = useShared().site;
  const { minAltitudeFt, maxAltitudeFt, categories } = filters;
  const set = <Name extends keyof PlaneFilters>(name: Name) => (value: PlaneFilters[Name]): void =>
    onChange({ ...filters, [name]: value });
  const toggle = (name: Category): void =>
    set("categories")(
      categories.includes(name) ? categories.filter((one) => one !== name) : [...categories, name],
    );
  const isReversed = (minAltitudeFt ?? -Infinity) > (maxAltitudeFt ?? Infinity);
  const watchlists = namesOf(planes.map((plane) => plane.watchlists), filters.watchlist);
  const stations = namesOf(planes.map((plane) => plane.stations), filters.station);
  return (
    <div class="drawer" role="group" aria-label="Filters">
      <div class="toggles categories" role="group" aria-label="Category">
        {(Object.keys(CATEGORIES) as Category[]).map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={categories.includes(name)}
            onClick={() => toggle(name)}
          >
            <ShapeIcon name={name} />
            {CATEGORIES[name]}
          </button>
        ))}
      </div>
      <AltitudeField label="Lowest" feet={minAltitudeFt} onChange={set("minAltitudeFt")} />
      <AltitudeField
        label="Highest"
        feet={maxAltitudeFt}
        fault={isReversed ? "this is below the lowest" : null}
        onChange={set("maxAltitudeFt")}
      />
      <Field label="Source">
        <Select value={filters.source} onChange={set("source")} options={SOURCES} />
      </Field>
      <Field label="Watch list">
        <Select
          value={filters.watchlist}
          onChange={set("watchlist")}
          options={[["", "All aircraft"], [ANY_WATCHLIST, "On any list"], ...watchlists]}
        />
      </Field>
      {!isViewer && (
        <Field label="Station">
          <Select value={filters.station} onChange={set("station")} options={[["", "All"], ...stations]} />
        </Field>
      )}
      <Checkbox value={filters.isMilitary} onChange={set("isMilitary")}>Military only</Checkbox>
    </div>
  );
}

function ColumnForm({ offered, chosen, choose }: Columns): VNode {
  return (
    <div class="drawer" role="group" aria-label="Columns">
      {offered.map((column) => (
        <Checkbox
          key={column.id}
          value={chosen.includes(column)}
          onChange={(isChosen) => choose(column.id, isChosen)}
        >
          {column.label}
        </Checkbox>
      ))}
    </div>
  );
}

export function ListTools({ columns, ...props }: FilterProps & { columns: Columns }): VNode {
  const { filters, onChange } = props;
  const [open, setOpen] = useState<"Filters" | "Columns" | null>(null);
  const filtersSet = Object.values(queryOfFilters({ ...filters, text: "" })).filter(Boolean).length;
  const opener = (name: "Filters" | "Columns", badge = 0): VNode => (
    <button
      type="button"
      aria-expanded={open === name}
      onClick={() => setOpen(open === name ? null : name)}
    >
      {name} {badge > 0 && <span class="unread">{badge}</span>}
    </button>
  );
  return (
    <>
      <div class="list-tools toggles">
        <TextInput
          aria-label="Find an aircraft"
          placeholder="Callsign, type, squawk…"
          value={filters.text}
          onChange={(text) => onChange({ ...filters, text })}
        />
        {opener("Filters", filtersSet)}
        {filtersSet > 0 && (
          <button
            type="button"
            class="quiet"
            aria-label="Clear the filters"
            onClick={() => onChange(NO_FILTERS)}
          >
            Clear
          </button>
        )}
        {opener("Columns")}
      </div>
      {open === "Filters" && <FilterForm {...props} />}
      {open === "Columns" && <ColumnForm {...columns} />}
    </>
  );
}
